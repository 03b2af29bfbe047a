import { isUtf8 } from "node:buffer";
import type { FileHandle } from "node:fs/promises";
import { BatonError } from "../../../base/errors.js";
import { decodeBytes, encodeLoosely } from "../../../base/text/codecs.js";
import { bomOf, detectEncoding, isBinary, isGuess, SNIFF_BYTES } from "../../../base/text/detect-encoding.js";
import { checkDocumentSize, isDocument, readDocument } from "../../documents/documents.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import { openFile } from "../../workspace/open-file.js";
import type { ScopeRequest } from "../tree/scope.js";

const CHUNK_BYTES = 1024 * 1024;

const notText = (): BatonError => new BatonError("NOT_TEXT", "It is binary.", "Search another file.");

async function readChunk(handle: FileHandle, position: number, size: number): Promise<Buffer> {
  if (position >= size) return Buffer.alloc(0);
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position));
  return buffer.subarray(0, (await handle.read(buffer, 0, buffer.length, position)).bytesRead);
}

/** The length of the whole lines at the start of a chunk, so that no character is decoded in halves. */
function wholeLines(chunk: Buffer, encoding: string): number {
  const lineFeed = encodeLoosely("\n", encoding);
  let at = chunk.lastIndexOf(lineFeed);
  while (at > 0 && at % lineFeed.length !== 0) at = chunk.lastIndexOf(lineFeed, at - 1);
  return at === -1 ? chunk.length : at + lineFeed.length;
}

/** Looks only at the file's start. Like a read, it throws for a pipe or a device. */
export async function isUtf8File(path: CheckedPath): Promise<boolean> {
  const { handle, stats } = await openFile(path);
  const head = await readChunk(handle, 0, stats.size).finally(() => handle.close());
  return detectEncoding(head, { partial: head.length < stats.size })?.name === "utf-8";
}

/** What limits a search of some files, by their names. */
export interface Caveats {
  /** The encoding, where it was guessed. */
  readonly guesses: Map<string, string>;
  /** What the conversion of a document said, such as that it left out a scanned page. */
  readonly conversions: Map<string, readonly string[]>;
}

/** A file's text as `read_file` shows it, in pieces of UTF-8. Throws NOT_TEXT for a binary file. */
export async function* fileText(
  { workspace, signal }: ScopeRequest,
  name: string,
  defaultEncoding: string | undefined,
  { guesses, conversions }: Caveats,
): AsyncGenerator<Buffer> {
  const { handle, stats } = await openFile(await workspace.resolve(name, "read"));
  try {
    if (isDocument(name)) {
      checkDocumentSize(name, stats.size);
      const { text, notes } = await readDocument(name, await handle.readFile(), signal);
      if (notes.length > 0) conversions.set(name, notes);
      yield Buffer.from(text);
      return;
    }
    // Most files that are opened for their NUL bytes are binary, and their first bytes show it.
    if (stats.size > SNIFF_BYTES && isBinary(await readChunk(handle, 0, SNIFF_BYTES))) throw notText();
    const head = await readChunk(handle, 0, stats.size);
    const detected = detectEncoding(head, { fallback: defaultEncoding, partial: head.length < stats.size });
    if (detected === undefined) throw notText();

    let encoding = detected.name;
    if (isGuess(detected)) guesses.set(name, encoding);
    let position = bomOf(detected).length;
    for (let chunk = head.subarray(position); chunk.length > 0; chunk = await readChunk(handle, position, stats.size)) {
      const partial = position + chunk.length < stats.size;
      if (partial) chunk = chunk.subarray(0, wholeLines(chunk, encoding));
      // The head may have been plain ASCII, which says nothing about the rest.
      if (encoding === "utf-8" && !detected.bom && !isUtf8(chunk)) {
        const later = detectEncoding(chunk, { fallback: defaultEncoding, partial });
        if (later && !later.name.startsWith("utf-")) encoding = later.name;
        if (later && isGuess(later)) guesses.set(name, encoding);
      }
      yield encoding === "utf-8" ? chunk : Buffer.from(decodeBytes(chunk, encoding));
      position += chunk.length;
    }
  } finally {
    await handle.close();
  }
}
