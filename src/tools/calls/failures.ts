import { BatonError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import type { Log } from "../../base/log.js";
import { isBusy, isDiskFull } from "../../base/store/sqlite.js";
import { explainSystemError } from "../../base/system-errors.js";

/** Turns whatever a tool threw into an error that is fit to show. What is not understood goes only to the log. */
export function explainFailure(thrown: unknown, tool: string, log: Log): BatonError {
  if (thrown instanceof BatonError) return thrown;
  const reference = shortId("error");
  log.error({ err: thrown, tool, reference }, "A call failed unexpectedly");

  const explained = explainSystemError(thrown, `finish ${tool}`);
  if (explained instanceof BatonError) return explained;
  if (isDiskFull(thrown)) {
    return new BatonError("IO_FAILED", "The disk that holds Baton's state is full.", "Ask the owner to free space.");
  }
  if (isBusy(thrown)) {
    return new BatonError("UNAVAILABLE", "Another process is holding Baton's store.", "Try again in a moment.", {
      retryable: true,
    });
  }
  return new BatonError(
    "INTERNAL",
    `${tool} failed because of a fault in Baton.`,
    `Tell the owner, who will find ${reference} in the server's log.`,
  );
}
