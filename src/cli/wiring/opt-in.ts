import type { Services } from "../../tools/services.js";
import type { Toolset } from "../../tools/tool.js";
import type { Core } from "./core.js";

export type OptInParts = Core & Services;

/** What the wiring of an opt-in feature gives back. */
export interface OptIn {
  readonly toolsets: readonly Toolset[];
  /** What the operator should be told at every start. */
  readonly warnings?: readonly string[];
  close(): Promise<void>;
}
