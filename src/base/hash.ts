import { hash } from "node:crypto";

export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content, "hex");
}

/** Cuts a SHA-256 to the form that callers know as a file's `hash`. */
export function shortHash(fullHash: string): string {
  return fullHash.slice(0, 16);
}

/** A short hash of anything that JSON can hold, to tell whether it has changed. */
export function digestOf(value: unknown): string {
  return shortHash(sha256(JSON.stringify(value ?? null)));
}
