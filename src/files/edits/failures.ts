import { cutToLength } from "../../base/budget.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";

const LONGEST_OF_MANY = 700;

/** Which edit of a call failed: its number from 1, and its name in messages, such as "Edit 3 (replace)". */
export interface EditLabel {
  readonly edit: number;
  readonly label?: string;
}

/** Collects the failures of a call's edits, so that the caller can mend all of them before the next try. */
export class Failures {
  private readonly found: (EditLabel & { readonly error: BatonError })[] = [];

  constructor(private readonly signal: AbortSignal) {}

  get count(): number {
    return this.found.length;
  }

  async attempt(step: EditLabel, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.signal.throwIfAborted();
      if (!(error instanceof BatonError) || this.isFull) throw error;
      this.found.push({ ...step, error });
    }
    // Each further edit could take as long, and the call's own time would run out.
    if (this.isFull || this.found.at(-1)?.error.code === "TIMEOUT") this.throwIfAny("Later edits were not tried. ");
  }

  /** The error has the code of the first failure, and `details.failures` lists them all. */
  throwIfAny(remark = ""): void {
    const [first] = this.found;
    if (first === undefined) return;
    const { code, message, suggestion, details } = first.error;
    const retryable = this.found.every(({ error }) => error.retryable);
    const failures = this.found.map(({ edit, error }) => ({ edit, code: error.code }));
    const extras = { retryable, details: { ...details, failures } };
    if (this.found.length === 1) {
      if (first.label === undefined) throw first.error;
      throw new BatonError(code, `${first.label}: ${message}`, `${suggestion} ${remark}No file was changed.`, extras);
    }
    const entries = this.found.map(({ label, error }) => {
      const shown = cutToLength(error.message, this.found.length > 5 ? LONGEST_OF_MANY : Infinity);
      const cut = shown.length < error.message.length ? "…" : "";
      return `${label === undefined ? "" : `${label}: `}${error.code}: ${shown}${cut}\n${error.suggestion}`;
    });
    const summary = `${this.found.length} edits failed, so no file was changed.\n\n${entries.join("\n\n")}`;
    throw new BatonError(code, summary, `${remark}Correct these, and send the whole call again.`, extras);
  }

  private get isFull(): boolean {
    return this.found.length >= LIMITS.reportedFailures;
  }
}
