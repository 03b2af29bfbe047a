import type { ErrorRequestHandler, RequestHandler } from "express";
import { BatonError, describeError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Log } from "../../base/log.js";
import { isDiskFull, stateDiskFull } from "../../base/store/sqlite.js";
import { formatBytes } from "../../base/wording.js";
import type { RefusedRequest } from "../audit/entries.js";
import { REQUEST_TOO_LARGE } from "../mcp/line-transport.js";

const PARSE_ERROR = -32_700;
const SERVER_ERROR = -32_000;
const SIGN_IN_STEP = /^\/(register|authorize|approve|token|revoke)(?:\/|$)/;

export interface RefusalExtras {
  readonly headers?: Readonly<Record<string, string>>;
  readonly rpcCode?: number;
  /** Replaces the message in the log, which must not quote a header. */
  readonly forLog?: string;
}

/** A request that is turned away before any tool runs. Throw it from a route or a guard. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly extras: RefusalExtras = {},
  ) {
    super(message);
  }
}

export function tooLarge(): Refusal {
  return new Refusal(413, REQUEST_TOO_LARGE);
}

export function tooMany(message: string, waitSeconds: number): Refusal {
  const headers = { "Retry-After": String(waitSeconds) };
  return new Refusal(429, `RATE_LIMITED: ${message} Try again in ${waitSeconds} seconds.`, { headers });
}

const STATUS_OF: Partial<Record<BatonError["code"], number>> = { FORBIDDEN: 403, UNAVAILABLE: 503, NOT_FOUND: 404 };

function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof BatonError) {
    return new Refusal(STATUS_OF[error.code] ?? 400, describeError(error));
  }
  if (isDiskFull(error)) return new Refusal(507, `IO_FAILED: ${stateDiskFull().message}`);
  // Express and its body parsers mark the faults of a request in this way.
  const { type, status = 500, limit = 0 } = error as { type?: string; status?: number; limit?: number };
  if (type === "entity.too.large")
    return limit === LIMITS.requestBytes
      ? tooLarge()
      : new Refusal(413, `TOO_LARGE: This request may have ${formatBytes(limit)}.`);
  if (type === "entity.parse.failed") return new Refusal(400, "Parse error: not JSON.", { rpcCode: PARSE_ERROR });
  return status < 500 ? new Refusal(status, `The request cannot be read (${type ?? "bad address"}).`) : undefined;
}

/** Records what the sign-in routes refuse. They answer with pages and OAuth's own errors, and throw no Refusal. */
export function recordFailedSignIns(onRefusal: (record: RefusedRequest) => void): RequestHandler {
  return (request, response, next) => {
    const { baseUrl: route, ip: address } = request;
    const reason = `A sign-in failed at ${SIGN_IN_STEP.exec(request.path)?.[1] ?? "an unknown step"}.`;
    response.locals.refusalReason = reason;
    response.on("finish", () => {
      const { statusCode: status, locals } = response;
      if (status < 400 || locals.isRecorded) return;
      onRefusal({ status, reason, route, address, principal: undefined });
    });
    next();
  };
}

/** Answers every failure as a JSON-RPC error, and never with a page, a stack or a path of the host. */
export function answerFailures(log: Log, onRefusal: (record: RefusedRequest) => void): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    const known = asRefusal(error);
    const { status, message, extras } = known ?? new Refusal(500, "INTERNAL: Baton failed. Its log has the cause.");
    // The request log writes its line when the response ends, which is already past if the client has left.
    if (known !== undefined) response.locals.refusalReason = extras.forLog ?? message;
    else if (response.closed) log.error({ err: error }, "A request failed unexpectedly");
    else response.err = error as Error;
    const { principal } = response.locals;
    onRefusal({ status, reason: message, route: request.path.slice(0, 200), address: request.ip, principal });
    response.locals.isRecorded = true;
    if (response.headersSent) return void response.destroy();
    response.status(status).set(extras.headers ?? {});
    response.json({ jsonrpc: "2.0", id: null, error: { code: extras.rpcCode ?? SERVER_ERROR, message } });
  };
}
