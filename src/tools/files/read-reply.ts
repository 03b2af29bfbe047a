import { BatonError, describeError } from "../../base/errors.js";
import { count, showName } from "../../base/wording.js";
import type { ReadFields, ReadResult } from "../../files/reading/reading.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { ToolContext } from "../tool.js";

/** Records the read version, so that a later write can tell whether the file changed and how much the caller saw. */
export function noteRead({ changes, call }: ToolContext, path: CheckedPath, reading: ReadResult): void {
  const { fields, shown, bytes } = reading;
  if (fields.hash === undefined) return;
  changes.noteRead(call.caller, path, { hash: fields.hash, lines: shown === "all" ? undefined : shown }, bytes);
}

function extentOf({ unchanged, startLine, endLine, totalLines, offset }: ReadFields): string | undefined {
  if (unchanged) return "unchanged";
  if (offset !== undefined) return `from byte ${offset}`;
  if (startLine === undefined) return undefined;
  if (totalLines === 0 || (startLine === 1 && endLine === totalLines)) return count(totalLines ?? 0, "line");
  return `lines ${startLine}-${endLine}${totalLines === undefined ? "" : ` of ${totalLines}`}`;
}

function continuationHint({ truncated, nextLine, nextOffset, cutLines }: ReadFields): string {
  if (!truncated) return "";
  const isInLine = cutLines?.at(-1)?.offset === nextOffset;
  if (nextOffset !== undefined && (nextLine === undefined || !isInLine)) {
    return `[Truncated. Read on with offset ${nextOffset}.]`;
  }
  return nextLine === undefined ? "[Truncated within long lines.]" : `[Truncated. Read on with startLine ${nextLine}.]`;
}

/** One line about the read, the content exactly as it is, and the way to read on. */
export function textOfRead(name: string, fields: ReadFields): string {
  const { content = "", hash, encoding, document } = fields;
  const form = document ? `converted from ${document}` : encoding !== "utf-8" && encoding;
  const labels = [fields.outline && "outline", extentOf(fields), form, hash && `hash ${hash}`]
    .filter(Boolean)
    .join(", ");
  const footer = continuationHint(fields);
  const gap = footer === "" || content.endsWith("\n") ? "" : "\n";
  return `${showName(name)}${labels && ` (${labels})`}${content && "\n"}${content}${gap}${footer}`;
}

export interface PathFailure {
  readonly path: string;
  readonly error: Pick<BatonError, "code" | "message" | "suggestion" | "retryable">;
}

/** In a call about several paths, what is wrong with one is part of the answer. */
export function asFailure(path: string, thrown: unknown, signal: AbortSignal): PathFailure {
  if (signal.aborted || !(thrown instanceof BatonError)) throw thrown;
  const { code, message, suggestion, retryable } = thrown;
  return { path: path.slice(0, 300).toWellFormed(), error: { code, message, suggestion, retryable } };
}

export function textOfFailure({ path, error }: PathFailure): string {
  return `${showName(path)}\n${describeError(error)}`;
}
