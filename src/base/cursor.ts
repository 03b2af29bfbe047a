import type * as z from "zod";
import { BatonError } from "./errors.js";
import { sha256 } from "./hash.js";

const fingerprint = (query: unknown): string => sha256(JSON.stringify(query)).slice(0, 8);

/**
 * Packs a position for the next page. The cursor holds all that is needed, so it works after a restart and on another
 * process. It is tied to its query, since with other arguments the position would silently skip items.
 */
export function encodeCursor(query: unknown, position: unknown): string {
  return Buffer.from(JSON.stringify([fingerprint(query), position])).toString("base64url");
}

/** Callers can forge a cursor, so a position must never be trusted further than an argument would be. */
export function decodeCursor<T>(cursor: string, query: unknown, position: z.ZodType<T>): T {
  const [madeFor, packed] = unpack(cursor);
  const parsed = position.safeParse(packed);
  if (madeFor === fingerprint(query) && parsed.success) return parsed.data;
  throw new BatonError(
    "INVALID_ARGUMENT",
    "The cursor is damaged, or belongs to a call with other arguments.",
    "Pass nextCursor unchanged with the same arguments as before, or leave it out to start again.",
  );
}

function unpack(cursor: string): unknown[] {
  try {
    const value: unknown = JSON.parse(Buffer.from(cursor, "base64url").toString());
    return Array.isArray(value) ? value : [];
  } catch {
    return [];
  }
}
