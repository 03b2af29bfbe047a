import { Pause } from "../../server/dashboard/pause.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";
import type { Services } from "../../tools/services.js";
import type { Core } from "./core.js";

export function wirePause({ store }: Core, pipeline: Pipeline, { changes }: Services): void {
  const pause = new Pause(store);
  pipeline.addGate(({ tool }, caller) => {
    // `process` can only watch and stop, and is how an agent learns what became of its command.
    if (!tool.hints.readOnly && tool.name !== "process") pause.check(caller);
  });
  // Once more under the lock, for a write that was already waiting for it.
  changes.addGate(({ caller }) => pause.check(caller));
}
