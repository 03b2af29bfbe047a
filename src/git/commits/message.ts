import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { CommitMessage } from "../types.js";

const TRAILER = /^([A-Za-z][\w-]*): (.*)$/;

/** The `Key: value` lines of a message's last paragraph, unless that is its subject. */
export function trailerLines(message: string): [key: string, value: string][] {
  const [, ...paragraphs] = message.trim().split(/\n\s*\n/);
  const matches = (paragraphs.at(-1) ?? "").split("\n").map((line) => TRAILER.exec(line.trimEnd()));
  return matches.flatMap((match) => (match === null ? [] : [[String(match[1]), String(match[2])]]));
}

/** Of a key that is repeated, the last value. */
export function trailersOf(message: string): Record<string, string> {
  return Object.fromEntries(trailerLines(message));
}

/** The text that is committed. Trailers get the last paragraph. With none, git looks for them in the message's own. */
export function composeMessage({ message, trailers = {} }: CommitMessage): string {
  const text = message.replaceAll(/\r\n?/g, "\n").trim();
  if (text === "") throw badMessage("is empty");
  if (text.includes("\0")) throw badMessage("holds a NUL character");
  if (text.length > LIMITS.commitMessageCharacters) {
    throw badMessage(`is longer than ${LIMITS.commitMessageCharacters} characters`);
  }
  const lines = Object.entries(trailers).flatMap(([key, values = []]) =>
    [values].flat().map((value) => `${key}: ${value.replaceAll(/[\s\0]+/g, " ")}\n`),
  );
  return lines.length === 0 ? `${text}\n` : `${text}\n\n${lines.join("")}`;
}

function badMessage(problem: string): BatonError {
  return invalid(`The commit message ${problem}.`, "Say in a line what changed, and below it why.");
}
