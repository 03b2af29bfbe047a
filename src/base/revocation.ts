import type { Caller } from "./caller.js";
import { BatonError } from "./errors.js";
import { whenever } from "./waiting.js";

export function revoked(): BatonError {
  return new BatonError(
    "FORBIDDEN",
    "The credential of this call has been revoked, or has run out.",
    "Stop and tell the user, who can sign you in again or give you another token.",
    { details: { revoked: true } },
  );
}

/** Calls `act` again and again once the caller's credential has ended, in whichever process. Returns what stops it. */
export function whileRevoked({ principal: { isRevoked } }: Caller, act: () => void, everyMs?: number): () => void {
  return isRevoked === undefined ? () => {} : whenever(isRevoked, act, everyMs);
}
