import type { Caller } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { revoked, whileRevoked } from "../../base/revocation.js";

const timedOut = (): BatonError =>
  new BatonError(
    "TIMEOUT",
    `The call took longer than ${LIMITS.callSeconds} seconds and was stopped.`,
    "Ask for less at a time, for example with a narrower path or glob.",
  );

const cancelled = (): BatonError =>
  new BatonError("CANCELLED", "The call was cancelled.", "Call again if you still need it.", { retryable: true });

/** Tells one call that its caller has left. It stands in for an AbortController, which is slow to make and to collect. */
export class Cancellation {
  aborted = false;
  readonly reason = undefined;
  private listener: (() => void) | undefined;

  abort(): void {
    this.aborted = true;
    this.listener?.();
  }

  addEventListener(_type: "abort", listener: () => void): void {
    this.listener = listener;
  }

  removeEventListener(_type: "abort", _listener: () => void): void {
    this.listener = undefined;
  }
}

export type StopCall = (reason: BatonError) => void;

/**
 * Runs work with a signal that aborts when the caller leaves, its credential is revoked or the time is up.
 * @param mayAbandon Whether to reject as soon as the signal aborts. Work that writes is always awaited instead, since
 * it may yet succeed, and must not be reported as stopped.
 */
export async function withDeadline<T>(
  { caller, signal: callerSignal }: { readonly caller: Caller; readonly signal?: AbortSignal | Cancellation },
  mayAbandon: boolean,
  work: (signal: AbortSignal, stop: StopCall) => Promise<T>,
): Promise<T> {
  if (callerSignal?.aborted) throw cancelled();
  const controller = new AbortController();
  let abandon: ((reason: BatonError) => void) | undefined;
  const stop: StopCall = (reason) => {
    controller.abort(reason);
    if (mayAbandon) abandon?.(reason);
  };
  const onCancel = (): void => stop(callerSignal?.reason instanceof BatonError ? callerSignal.reason : cancelled());
  const timer = setTimeout(() => stop(timedOut()), LIMITS.callSeconds * SECOND);
  // Hundreds of calls may be waiting for news, so one that changes nothing is watched less closely.
  const unwatch = whileRevoked(caller, () => stop(revoked()), mayAbandon ? SECOND : undefined);
  callerSignal?.addEventListener("abort", onCancel);
  try {
    return await new Promise<T>((resolve, reject) => {
      abandon = reject;
      work(controller.signal, stop).then(resolve, reject);
    });
  } catch (error) {
    // Node's own functions throw a generic AbortError in place of the reason.
    throw controller.signal.aborted && !(error instanceof BatonError) ? controller.signal.reason : error;
  } finally {
    clearTimeout(timer);
    unwatch();
    callerSignal?.removeEventListener("abort", onCancel);
  }
}
