import cors from "cors";
import type { RequestHandler } from "express";
import { isLoopback, type PublicAddress } from "../address.js";
import { Refusal } from "../refusal.js";

/** These may call only while authentication is on, since they show pages and text that strangers wrote. */
export const HOSTED_CLIENTS = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];

const allowAcrossOrigins = cors({
  origin: true,
  methods: ["POST", "DELETE"],
  exposedHeaders: ["Mcp-Session-Id", "WWW-Authenticate", "Retry-After"],
  maxAge: 600,
});

const unknownOrigin = (origin: string): string =>
  `FORBIDDEN: Pages from ${origin} may not call. Add it to ALLOWED_ORIGINS.`;

/** Refuses web pages that are not allowed, and answers CORS for those that are. Other clients send no Origin. */
export function checkOrigin(allowedOrigins: readonly string[], address: PublicAddress): RequestHandler {
  const isAllowed = (origin: string): boolean =>
    allowedOrigins.includes(origin) ||
    origin === address.outside ||
    (URL.canParse(origin) && isLoopback(new URL(origin).hostname));
  return (request, response, next) => {
    const { origin } = request.headers;
    if (origin === undefined) return next();
    if (isAllowed(origin)) return allowAcrossOrigins(request, response, next);
    throw new Refusal(403, unknownOrigin(origin.slice(0, 200)), { forLog: unknownOrigin("that origin") });
  };
}
