import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { identityOf, mayBeSameAgent } from "../../base/identity.js";
import { timestamp } from "../artifacts/format.js";
import { type Claim, isHolder } from "./claim-table.js";

/** Whether the caller is known to be someone other than the holder. */
export function blocks(claim: Claim, caller: Caller): boolean {
  return !mayBeSameAgent(claim, identityOf(caller));
}

export function describeClaim({ taskId, agent, expires }: Claim): string {
  return `${taskId}, which ${agent} holds until ${timestamp(expires)}`;
}

/** @param subject Starts the sentence that the claim completes, such as `src/a.ts belongs to`. */
export function claimed(subject: string, claim: Claim, caller: Caller): BatonError {
  const { taskId, agent, principal, expires } = claim;
  const takeOver = `If ${agent} is you in an earlier chat, or has stopped, call claim_task with taskId ${taskId} and takeOver.`;
  const wait = "Work on something else, or call wait_for_handoff.";
  return new BatonError(
    "CLAIMED",
    `${subject} ${describeClaim(claim)}.`,
    principal === caller.principal.name ? `${wait} ${takeOver}` : wait,
    { retryable: true, details: { taskId, holder: agent, principal, expires: timestamp(expires) } },
  );
}

/** Refuses a caller whom a live claim blocks, and warns one who may or may not be its holder. */
export function passClaim(subject: string, claim: Claim | undefined, caller: Caller): string[] {
  if (claim === undefined || isHolder(claim, caller)) return [];
  if (blocks(claim, caller)) throw claimed(subject, claim, caller);
  return [`${subject} ${describeClaim(claim)}. If that is you, send agent "${claim.agent}" with every call.`];
}
