import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { requireEncoding } from "../../base/text/codecs.js";
import { type Encoding, SNIFF_BYTES, UTF8 } from "../../base/text/detect-encoding.js";
import {
  type DecodedText,
  decodeText,
  describeEncoding,
  encodeText,
  notText,
  unknownEncoding,
} from "../../base/text/encoding.js";
import { fitLineEnds, lineEndsOf, usualLineEnd } from "../../base/text/lines.js";
import { keepingUnchangedLines } from "../../base/text/loose-match.js";
import { showName } from "../../base/wording.js";
import type { Expectation } from "../changes/changes.js";
import { alreadyExists } from "../changes/planning/refusals.js";
import { documentEditRefusal, isDocument } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { EditContext } from "./edits.js";
import { guardPlaceholder, guardSize, guardUnseenLines } from "./guards.js";
import { checkNewText } from "./misnamed.js";
import { noteGuess } from "./open-texts.js";
import { demandFileName, type WriteEdit } from "./operations.js";

/** The file being written over. `text` is only its start when the file is large or is being appended to. */
interface ExistingText extends DecodedText {
  readonly hash: string | undefined;
}

const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

/** Node's own decoder skips what it does not understand, which would write a damaged file without a word. */
function fromBase64(content: string): Buffer {
  const digits = content.replaceAll(/\s+/g, "").replace(/={1,2}$/, "");
  if (!/[^\w+/-]/.test(digits) && digits.length % 4 !== 1) return Buffer.from(digits, "base64");
  throw invalid("content is not base64.", "Send base64 alone, or leave encoding out for text.");
}

/** UTF-16 is hardly recognised without its BOM, and a name such as `utf-8-bom` asks for one. */
function newEncoding(label: string | undefined): Encoding {
  if (label === undefined) return UTF8;
  const name = requireEncoding(label);
  return { name, bom: /^utf-(16|32)/.test(name) || /(bom|sig)$/i.test(label.trim()) };
}

async function readExisting(
  edit: WriteEdit,
  path: CheckedPath,
  size: number,
  context: EditContext,
): Promise<ExistingText> {
  const { draft, settings } = context;
  if (isDocument(path.realRelative)) throw documentEditRefusal(path.relative);
  const isAppend = edit.mode === "append";
  const whole = isAppend || size > LIMITS.editableBytes ? undefined : await draft.read(path);
  // ASCII is the same in every encoding that a file's start could hide, so only other text calls for a longer look.
  const bytes = whole?.bytes ?? (await draft.peek(path, isAscii(edit.content) ? SNIFF_BYTES : LIMITS.editableBytes));
  const options = {
    requested: isAppend ? edit.encoding : undefined,
    fallback: settings.defaultEncoding,
    partial: bytes.length < size,
  };
  const decoded = decodeText(bytes, options);
  if (decoded === undefined) throw notText(path.relative);
  return { ...decoded, hash: whole?.hash };
}

function encodingFor(edit: WriteEdit, name: string, { encoding }: ExistingText, { report }: EditContext): Encoding {
  if (edit.encoding !== undefined && edit.mode !== "append") {
    const wanted = newEncoding(edit.encoding);
    if (wanted.name === encoding.name && (encoding.bom || !/(bom|sig)$/i.test(edit.encoding))) return encoding;
    report.note(`${showName(name)} is now in ${describeEncoding(wanted)}.`);
    return wanted;
  }
  if (encoding.basis === "unsure") {
    // The caller read each stray byte as U+FFFD, and writing that back would lose the byte.
    const isHarmless =
      encoding.name === "utf-8" ? !edit.content.includes("\ufffd") : edit.mode === "append" && isAscii(edit.content);
    if (!isHarmless) throw unknownEncoding(name);
  }
  noteGuess(report, name, encoding);
  return encoding;
}

/** The content with the line ends of the file, unless the caller spelled out its own. */
function textFor({ content, mode }: WriteEdit, { text }: ExistingText): string {
  if (content.includes("\r\n")) return content;
  const lineEnd = usualLineEnd(text);
  if (mode === "append" || lineEndsOf(text) !== "mixed") return fitLineEnds(content, lineEnd);
  return keepingUnchangedLines(text, text, content, lineEnd);
}

async function bytesOverExisting(
  edit: WriteEdit,
  path: CheckedPath,
  size: number,
  context: EditContext,
): Promise<Buffer> {
  const { draft, report } = context;
  const existing = await readExisting(edit, path, size, context);
  const encoding = encodingFor(edit, path.relative, existing, context);
  const fitted = textFor(edit, existing);
  const isAppend = edit.mode === "append";
  const text = encoding.bom ? fitted.replace(/^\ufeff/, "") : fitted;
  const bytes = encodeText(text, isAppend ? { ...encoding, bom: false } : encoding, path.relative);

  const isKept = encoding === existing.encoding;
  const kept = [
    fitted !== edit.content && "CRLF line ends",
    isKept && encoding.name !== "utf-8" && `${encoding.name} encoding`,
    isKept && encoding.bom && !isAppend && "BOM",
  ].filter(Boolean);
  if (kept.length > 0) report.note(`${showName(path.relative)} keeps its ${kept.join(" and ")}.`);
  if (isAppend) return bytes;
  if (!draft.force) {
    const seen = draft.readVersionOf(path);
    if (seen?.lines && seen.hash === existing.hash) guardUnseenLines(path.relative, existing.text, text, seen.lines);
    guardPlaceholder(path.relative, existing.text, text);
    guardSize(path.relative, { size, text: existing.text }, bytes.length);
  }
  report.changed(path, existing.text, text);
  return bytes;
}

async function bytesFor(edit: WriteEdit, path: CheckedPath, size: number, context: EditContext): Promise<Buffer> {
  if (edit.encoding?.trim().toLowerCase() === "base64") {
    const bytes = fromBase64(edit.content);
    if (edit.mode !== "append" && !context.draft.force) guardSize(path.relative, { size }, bytes.length);
    return bytes;
  }
  if (size > 0) return bytesOverExisting(edit, path, size, context);
  checkNewText(path, edit.content, context);
  const encoding = newEncoding(edit.encoding);
  return encodeText(encoding.bom ? edit.content.replace(/^\ufeff/, "") : edit.content, encoding, path.relative);
}

/** Writes or appends. A file that is there keeps its encoding, BOM and line ends. */
export async function writeContent(edit: WriteEdit, number: number, context: EditContext): Promise<void> {
  const { draft, texts, report } = context;
  const isAppend = edit.mode === "append";
  demandFileName("path", edit.path);
  const path = await draft.resolve(edit.path, "write");
  await texts.replacing(path, async () => {
    const entry = await draft.stat(path);
    if (entry?.kind === "folder") {
      throw invalid(`${showName(path.relative)} is a folder.`, "Name a file within it.");
    }
    if (entry !== undefined && edit.mode === "create") throw alreadyExists(path);
    const expectation: Expectation = { expectedHash: edit.expectedHash, basis: isAppend ? "context" : "whole" };
    await draft.expect(path, expectation);
    const bytes = await bytesFor(edit, path, entry?.size ?? 0, context);
    await (isAppend ? draft.append(path, bytes, expectation) : draft.write(path, bytes, expectation));
  });
  texts.rewritten(path, number);
  report.touched.add(path.realRelative);
  context.arrivals.files.add(path);
}
