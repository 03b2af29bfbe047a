import type { Call } from "../base/caller.js";

export type CheckOutcome =
  | { readonly state: "passed" }
  /** `output` goes to the caller as it is, so it is already cut to fit a reply. */
  | { readonly state: "failed"; readonly exitCode: number | null; readonly output: string }
  /** The call's time ran out first. The check carries on, and the same request awaits it again. */
  | { readonly state: "running"; readonly output?: string }
  /** It could not run, or not for this caller. `reason` completes "unverified, because …" and goes into the plan. */
  | { readonly state: "unverified"; readonly reason: string };

/**
 * Runs a task's `check`. It is called outside the write lock, and must answer early enough to leave the call some
 * seconds for its commits. A repeat for the same task and command joins the run that answered `running`.
 */
export type CheckRunner = (
  check: { readonly taskId: string; readonly command: string },
  call: Call,
) => Promise<CheckOutcome>;
