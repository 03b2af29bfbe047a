import express, { type Request, type RequestHandler, type Response } from "express";
import { SECOND } from "../../../base/clock.js";
import { isObject } from "../../../base/collections.js";
import { LIMITS } from "../../../base/limits.js";
import { Semaphore } from "../../../base/semaphore.js";
import { verifyBody } from "../../request-body.js";
import { Refusal, tooLarge, tooMany } from "../refusal.js";

export function jsonBodyReader(): RequestHandler {
  const options = { limit: LIMITS.requestBytes, type: () => true, strict: false, verify: verifyBody };
  const parse = queueIfLarge(express.json(options));
  return (request, response, next) => {
    // The parser would refuse this too, but only after the last byte had come.
    if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw tooLarge();
    if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
      throw new Refusal(415, "Content-Type must be application/json.");
    }
    return parse(request, response, (error?: unknown) => {
      if (!isObject(error) || error.type !== "charset.unsupported") return next(error);
      next(new Refusal(415, "The charset in Content-Type is not supported. Send the request as UTF-8."));
    });
  };
}

/** The largest size that the body can have. A compressed or chunked body declares none, and so counts as the limit. */
function weightOf({ headers }: Request): number {
  const declared = headers["content-encoding"] === undefined ? Number(headers["content-length"]) : NaN;
  return Number.isNaN(declared) ? LIMITS.requestBytes : declared;
}

/**
 * A body takes several times its size in memory until it is answered, so large ones share a semaphore, weighted by
 * size. A request joins the queue only once it has really sent a large amount. While it waits, its socket is paused.
 */
function queueIfLarge(read: RequestHandler): RequestHandler {
  const bodies = new Semaphore(LIMITS.requestBytes);

  async function acquireRoom(weight: number, response: Response): Promise<void> {
    const waiting = new AbortController();
    const giveUp = (): void => waiting.abort(tooMany("Other large requests are being served.", 5));
    const timer = setTimeout(giveUp, LIMITS.largeRequestWaitSeconds * SECOND);
    response.once("close", giveUp);
    const release = await bodies.acquire(waiting.signal, weight).finally(() => clearTimeout(timer));
    if (response.closed) release();
    else response.once("close", release);
  }

  return (request, response, next) => {
    const weight = weightOf(request);
    if (weight <= LIMITS.largeRequestBytes) return read(request, response, next);
    if (request.headers["content-encoding"] !== undefined) {
      return acquireRoom(weight, response).then(() => read(request, response, next));
    }

    const pauseUntilRoom = async (): Promise<void> => {
      request.off("data", count).pause();
      try {
        await acquireRoom(weight, response);
      } catch (refusal) {
        // Without its listeners the parser never ends, and what it has read is dropped.
        request.removeAllListeners("data").removeAllListeners("end").removeAllListeners("aborted");
        if (!response.closed) next(refusal);
      }
      request.resume();
    };
    let received = 0;
    const count = (chunk: Buffer): void => {
      if ((received += chunk.length) > LIMITS.largeRequestBytes) void pauseUntilRoom();
    };
    request.on("data", count);
    return read(request, response, next);
  };
}
