import { cutToSize, pageBytes, replySize } from "../../base/budget.js";
import { isObject } from "../../base/collections.js";
import { BatonError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { LIMITS } from "../../base/limits.js";
import type { Log } from "../../base/log.js";
import { isBusy, isDiskFull, stateDiskFull } from "../../base/store/sqlite.js";
import { explainSystemError } from "../../base/system-errors.js";
import type { Reply } from "../tool.js";

type ContentBlock = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** A tool's result as MCP carries it. */
export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: Record<string, unknown>;
  isError?: true;
};

export interface Rendered {
  readonly result: ToolResult;
  /** The size of the structured form. */
  readonly bytes: number;
}

const NOTES_ROOM = LIMITS.replyBytes - LIMITS.pageBytes;
const replyBytes = (): number => pageBytes() + NOTES_ROOM;
const cutNote = (): string => `The reply was cut to ${replyBytes()} bytes. Ask for less at a time to get the rest.`;
const roomIfCut = (): number => replyBytes() - 2 * cutNote().length;

const linesOf = (label: string, texts: readonly string[]): string =>
  texts.map((text) => `\n${label}: ${text}`).join("");

/** What a result carries besides the tool's own answer. */
export interface Additions {
  readonly news?: readonly string[];
  /** Whether the news comes first, in both forms. */
  readonly leads?: boolean;
  /** For a caller that has several. */
  readonly project?: string | undefined;
}

const projectLine = (project: string | undefined): string => linesOf("Project", project ? [project] : []);

export function renderReply(
  { data, text, notes = [], images = [] }: Reply,
  { news = [], leads = false, project }: Additions = {},
): Rendered {
  const heard = linesOf("News", news);
  const header = leads && heard !== "" ? `${heard.trimStart()}\n\n` : "";
  const footer = cutToSize(projectLine(project) + (leads ? "" : heard) + linesOf("Note", notes), NOTES_ROOM);
  const { structuredContent, bytes } = boundData({
    ...(header !== "" && { news }),
    ...(project && { project }),
    ...data,
    ...(news.length > 0 && { news }),
    ...(notes.length > 0 && { notes }),
  });
  const content: ContentBlock[] = [
    { type: "text", text: boundText(header + text, footer) },
    ...images.map(({ base64, mimeType }): ContentBlock => ({ type: "image", data: base64, mimeType })),
  ];
  return { result: { content, structuredContent }, bytes };
}

export function renderError(
  { code, message, suggestion, retryable, details }: BatonError,
  { news = [], project }: Additions = {},
): Rendered {
  const error = { code, message, suggestion, retryable, ...(details && { details }) };
  const { structuredContent, bytes } = boundData({
    error,
    ...(project && { project }),
    ...(news.length > 0 && { news }),
  });
  const text = boundText(
    `${code}: ${message}`,
    `${message.includes("\n") ? "\n" : " "}${suggestion}${projectLine(project)}${linesOf("News", news)}`,
  );
  return { result: { content: [{ type: "text", text }], structuredContent, isError: true }, bytes };
}

// Tools page their own results. What follows is a last resort, so that no reply can flood a model.

function boundText(body: string, footer: string): string {
  const footerBytes = Buffer.byteLength(footer);
  if (Buffer.byteLength(body) + footerBytes <= replyBytes()) return body + footer;
  const tail = cutToSize(footer, NOTES_ROOM);
  return `${cutToSize(body, roomIfCut() - Buffer.byteLength(tail))}\n[${cutNote()}]${tail}`;
}

function boundData(data: Record<string, unknown>): { structuredContent: Record<string, unknown>; bytes: number } {
  const bytes = replySize(data);
  if (bytes <= replyBytes()) return { structuredContent: data, bytes };
  const kept = shrinkRecord(data, roomIfCut());
  const notes: unknown[] = Array.isArray(kept.notes) ? kept.notes : [];
  const structuredContent = { ...kept, truncated: true, notes: [...notes, cutNote()] };
  return { structuredContent, bytes: replySize(structuredContent) };
}

function shrink(value: unknown, room: number): unknown {
  if (replySize(value) <= room) return value;
  if (typeof value === "string") return cutToSize(value, room);
  if (isObject(value)) return shrinkRecord(value, room);
  if (!Array.isArray(value)) return value;
  let left = room - 2;
  const fitting = value.findIndex((item) => (left -= replySize(item) + 1) < 0);
  return fitting === 0 ? [shrink(value[0], room - 2)] : value.slice(0, fitting);
}

/** Small fields stay whole, and the large ones share what is left. */
function shrinkRecord(record: Record<string, unknown>, room: number): Record<string, unknown> {
  const fields = Object.entries(record).toSorted(([, a], [, b]) => replySize(a) - replySize(b));
  const kept = { ...record };
  let left = room - 2;
  for (const [index, [key, value]] of fields.entries()) {
    const overhead = replySize(key) + 2;
    kept[key] = shrink(value, Math.floor(left / (fields.length - index)) - overhead);
    left -= overhead + replySize(kept[key]);
  }
  return kept;
}

/** Turns whatever a tool threw into an error that is fit to show. What is not understood goes only to the log. */
export function explainFailure(thrown: unknown, tool: string, log: Log): BatonError {
  if (thrown instanceof BatonError) return thrown;
  if (isDiskFull(thrown)) return stateDiskFull();
  const reference = shortId("error");
  log.error({ err: thrown, tool, reference }, "A call failed unexpectedly");

  const explained = explainSystemError(thrown, `finish ${tool}`);
  if (explained instanceof BatonError) return explained;
  if (isBusy(thrown)) {
    return new BatonError("UNAVAILABLE", "Another process is holding Baton's store.", "Try again in a moment.", {
      retryable: true,
    });
  }
  return new BatonError(
    "INTERNAL",
    `${tool} failed because of a fault in Baton.`,
    `Tell the owner, who will find ${reference} in the server's log.`,
  );
}
