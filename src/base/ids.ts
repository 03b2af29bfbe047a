import { randomBytes } from "node:crypto";

/** 256 bits that cannot be guessed, safe in a URL or a header. */
export function secretId(): string {
  return randomBytes(32).toString("base64url");
}

/** A short id that a model can copy without mistakes. It is no secret. */
export function shortId(prefix: string): string {
  return `${prefix}-${randomBytes(5).toString("hex")}`;
}
