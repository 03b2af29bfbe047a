import type { Pipeline } from "../../tools/calls/pipeline.js";
import type { Services } from "../../tools/services.js";
import type { Core } from "./core.js";

export function wirePause(_core: Core, _pipeline: Pipeline, _services: Services): void {}
