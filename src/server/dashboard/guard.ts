import type { Request, RequestHandler, Response } from "express";
import * as z from "zod";
import { hasRole, type Principal } from "../../base/caller.js";
import { DAY } from "../../base/clock.js";
import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import type { ProjectAccess } from "../../tools/calls/router.js";
import { RateLimiter } from "../auth/rate-limiter.js";
import type { Token } from "../auth/tokens.js";
import { looksLikeJwt } from "../auth/jwt.js";
import type { DashboardParts } from "./parts.js";

export interface Visitor {
  /** As its credential proves it, for all projects. */
  readonly credential: Principal;
  /** The projects in which it is the owner. There is at least one. */
  readonly owned: readonly ProjectAccess[];
  readonly signInId?: string;
}

const KEY_HEADER = "X-Baton-Key";
const signInRequest = z.union([z.object({ token: z.string() }), z.object({ code: z.string() })]);
type SignInRequest = z.output<typeof signInRequest>;

function whyRefused(data: SignInRequest): string {
  if ("code" in data) return "That link has been used, or has run out.";
  if (!looksLikeJwt(data.token.trim())) return "That token is unknown, expired or revoked.";
  // A browser stays signed in for weeks, and Baton would not learn that the provider has withdrawn the role.
  return "An access token cannot sign in here. On the server, run `baton dashboard` for a link, or `baton token create NAME --role owner` for a token of your own.";
}

/** Servers on different ports of one host share their cookies, and must not replace each other's. */
const cookieName = (request: Request): string => `baton-${sha256(request.headers.host ?? "").slice(0, 8)}`;

/** Another server on this host may have set a cookie of the same name, so there can be several. */
function cookiesOf(request: Request): string[] {
  const prefix = `${cookieName(request)}=`;
  const pairs = request.headers.cookie?.split(/;\s*/) ?? [];
  return pairs.filter((pair) => pair.startsWith(prefix)).map((pair) => pair.slice(prefix.length));
}

/** Who may use the dashboard's API: an owner, from the dashboard's own page or from no page at all. */
export class DashboardGuard {
  private readonly failures: RateLimiter;

  constructor(private readonly parts: DashboardParts) {
    this.failures = new RateLimiter(parts.clock, LIMITS.failedAttemptsPerMinute);
  }

  /** The check against cross-site requests. It needs no credential, so it holds under --no-auth too. */
  readonly refuseOtherPages: RequestHandler = (request, _response, next) => {
    if (this.comesFromAnotherPage(request)) throw this.parts.refusal(403, "Only the dashboard's own page may call.");
    // A page cannot post JSON to another origin without a CORS preflight, which is never granted.
    if (request.method === "POST" && !request.is("application/json")) {
      throw this.parts.refusal(415, "Content-Type must be application/json.");
    }
    next();
  };

  readonly signIn: RequestHandler = (request, response) => {
    const { data } = signInRequest.safeParse(request.body);
    if (data === undefined) throw this.parts.refusal(400, "Send a token, or the code of a sign-in link.");
    const token = this.tokenFor(data, request);
    const { name: by } = this.demandOwner(token.principal).credential;
    const { cookie, key } = this.parts.signIns.open(token.id, request.get("User-Agent") ?? "");
    const proof = "token" in data ? "token" : "link";
    this.parts.audit.noteEvent({ event: "dashboard_sign_in", by, proof, address: request.ip });
    response.cookie(cookieName(request), cookie, {
      path: "/dashboard/api",
      httpOnly: true,
      sameSite: "strict",
      // Behind a tunnel the request itself arrives in the clear.
      secure: request.secure || request.get("Origin")?.startsWith("https:"),
      maxAge: LIMITS.dashboardSignInDays * DAY,
    });
    response.json({ key });
  };

  async admit(request: Request, response: Response): Promise<Visitor> {
    const { authorization, "x-api-key": apiKey } = request.headers;
    // A proxy in front may add Basic credentials of its own.
    const hasToken = /^bearer /i.test(authorization ?? "") || apiKey !== undefined;
    if (!hasToken && !this.parts.noAuth) return this.signedIn(request);
    await this.parts.authenticate(request, response, () => {});
    return this.demandOwner(response.locals.principal as Principal);
  }

  private signedIn(request: Request): Visitor {
    const { signIns, tokens, refusal } = this.parts;
    const key = request.get(KEY_HEADER) ?? "";
    for (const cookie of cookiesOf(request)) {
      const signIn = signIns.find({ cookie, key });
      const holder = signIn && tokens.holderOf(signIn.tokenId);
      if (signIn === undefined || holder === undefined) continue;
      return { ...this.demandOwner({ ...holder, latest: () => tokens.holderOf(signIn.tokenId) }), signInId: signIn.id };
    }
    throw refusal(401, "Sign in at /dashboard, or send an owner's token in the header Authorization: Bearer.");
  }

  private tokenFor(data: SignInRequest, request: Request): Token {
    const { tokens, signIns, refusal } = this.parts;
    const secret = "token" in data ? data.token.trim() : signIns.redeemLink(data.code) && tokens.ownerSecret();
    const token = secret ? tokens.identify(secret) : undefined;
    if (token !== undefined) return token;

    const wait = this.failures.take(request.ip ?? "");
    if (wait > 0) throw refusal(429, `Too many wrong tokens came from this address. Try again in ${wait} seconds.`);
    throw refusal(401, whyRefused(data));
  }

  private demandOwner(credential: Principal): Visitor {
    const accesses = this.parts.pipeline.router.accessOf(credential);
    const owned = accesses.filter(({ principal }) => hasRole(principal, "owner") && principal.paths === undefined);
    if (owned.length > 0) return { credential, owned };
    const { name, role } = credential;
    throw this.parts.refusal(403, `The dashboard is for the owner, and ${name} has the role ${role}.`);
  }

  private comesFromAnotherPage(request: Request): boolean {
    // Browsers send this to HTTPS and loopback. It stays true behind a proxy that rewrites Host.
    const site = request.get("Sec-Fetch-Site");
    if (site !== undefined) return site !== "same-origin" && site !== "none";
    const origin = request.get("Origin");
    if (origin === undefined || origin === this.parts.address.origin) return false;
    return !URL.canParse(origin) || new URL(origin).host !== request.headers.host;
  }
}
