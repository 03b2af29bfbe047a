import { setImmediate } from "node:timers/promises";
import { unlessAborted } from "../../base/waiting.js";

const MOST_IN_BATCH = 64;

/**
 * Lets the checks that are asked for in one turn of the event loop share a trip to the worker. Edits that queued together
 * are applied together, and for a small file the trip costs more than the check.
 */
export class CheckBatcher<Input> {
  private open: { readonly inputs: Input[]; readonly results: Promise<readonly boolean[]> } | undefined;

  constructor(private readonly checkAll: (inputs: readonly Input[]) => Promise<readonly boolean[]>) {}

  /** Also false when the whole batch failed, perhaps for another input's sake, so the caller then checks its own alone. */
  passes(input: Input, signal?: AbortSignal): Promise<boolean> {
    signal?.throwIfAborted();
    if (this.open === undefined || this.open.inputs.length === MOST_IN_BATCH) {
      const inputs: Input[] = [];
      this.open = { inputs, results: this.send(inputs) };
    }
    const { inputs, results } = this.open;
    const index = inputs.push(input) - 1;
    return unlessAborted(results, signal).then((all) => all[index] === true);
  }

  private async send(inputs: readonly Input[]): Promise<readonly boolean[]> {
    await setImmediate();
    if (this.open?.inputs === inputs) this.open = undefined;
    return this.checkAll(inputs).catch(() => []);
  }
}
