import type { Request, RequestHandler, Response } from "express";
import { OWNER, type Principal } from "../../../base/caller.js";
import type { Clock } from "../../../base/clock.js";
import { LIMITS } from "../../../base/limits.js";
import type { CredentialSource } from "../../auth/credentials.js";
import { RateLimiter } from "../../auth/rate-limiter.js";
import { Refusal, tooMany } from "../refusal.js";

declare global {
  namespace Express {
    interface Locals {
      principal?: Principal;
    }
  }
}

export interface AuthenticationParts {
  readonly credentials: CredentialSource;
  readonly clock: Clock;
  /** The parameters of the 401's challenge, which tell a client where to sign in. */
  readonly challenge: (request: Request) => Readonly<Record<string, string>>;
}

/** Never the URL, which ends up in logs and browser history. */
function secretOf({ headers }: Request): string | undefined {
  const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  return bearer ?? (headers["x-api-key"]?.toString() || undefined);
}

/** A good credential passes whatever came before it, because behind a tunnel all callers may share one address. */
export function authenticate({ credentials, clock, challenge }: AuthenticationParts): RequestHandler {
  const failures = new RateLimiter(clock, LIMITS.failedAttemptsPerMinute);
  const unauthorised = (request: Request, message: string, error?: string): Refusal => {
    const parameters = Object.entries({ realm: "baton", ...(error && { error }), ...challenge(request) });
    const header = `Bearer ${parameters.map(([name, value]) => `${name}="${value}"`).join(", ")}`;
    return new Refusal(401, message, { headers: { "WWW-Authenticate": header } });
  };

  return async (request, response, next) => {
    const secret = secretOf(request);
    if (secret === undefined) {
      throw unauthorised(request, "Sign in, or send a token in the header Authorization: Bearer or X-API-Key.");
    }
    const checked = await credentials.verify(secret);
    if (typeof checked === "object") {
      response.locals.principal = checked;
      return next();
    }
    const wait = checked === "lapsed" ? 0 : failures.take(request.ip ?? "");
    if (wait > 0) throw tooMany("Too many wrong tokens came from this address.", wait);
    throw unauthorised(request, "The token is unknown, expired or revoked.", "invalid_token");
  };
}

/** Stands in for `authenticate` under --no-auth. */
export const everyoneIsOwner: RequestHandler = (_request, response, next) => {
  response.locals.principal = OWNER;
  next();
};

export function principalOf({ locals }: Response): Principal {
  if (locals.principal === undefined) throw new Error("The route is not behind authentication");
  return locals.principal;
}
