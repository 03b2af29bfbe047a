import type { Request, RequestHandler, Response } from "express";
import { SECOND } from "../../../base/clock.js";
import { LIMITS } from "../../../base/limits.js";
import { Semaphore } from "../../../base/semaphore.js";
import { tooMany } from "../refusal.js";

/** The most that a body can come to. A compressed or chunked one does not say. */
function weightOf({ headers }: Request): number {
  const declared = headers["content-encoding"] === undefined ? Number(headers["content-length"]) : NaN;
  return Number.isNaN(declared) ? LIMITS.requestBytes : declared;
}

/**
 * A body takes several times its size in memory until it is answered, so large ones are read in turn. A request takes
 * its place in the line only once it has really sent a large amount, and the network holds back the rest meanwhile.
 */
export function inTurnIfLarge(read: RequestHandler): RequestHandler {
  const bodies = new Semaphore(LIMITS.requestBytes);

  async function awaitTurn(weight: number, response: Response): Promise<void> {
    const waiting = new AbortController();
    const giveUp = (): void => waiting.abort(tooMany("Other large requests are being served.", 5));
    const timer = setTimeout(giveUp, LIMITS.largeRequestWaitSeconds * SECOND);
    response.once("close", giveUp);
    const end = await bodies.acquire(waiting.signal, weight).finally(() => clearTimeout(timer));
    if (response.closed) end();
    else response.once("close", end);
  }

  return (request, response, next) => {
    const weight = weightOf(request);
    if (weight <= LIMITS.largeRequestBytes) return read(request, response, next);
    if (request.headers["content-encoding"] !== undefined) {
      return awaitTurn(weight, response).then(() => read(request, response, next));
    }

    const pauseForTurn = async (): Promise<void> => {
      request.off("data", count).pause();
      try {
        await awaitTurn(weight, response);
      } catch (refusal) {
        // Without its listeners the parser never ends, and what it has read is dropped.
        request.removeAllListeners("data").removeAllListeners("end").removeAllListeners("aborted");
        if (!response.closed) next(refusal);
      }
      request.resume();
    };
    let received = 0;
    const count = (chunk: Buffer): void => {
      if ((received += chunk.length) > LIMITS.largeRequestBytes) void pauseForTurn();
    };
    request.on("data", count);
    return read(request, response, next);
  };
}
