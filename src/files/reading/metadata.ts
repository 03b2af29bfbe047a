import { lstat } from "node:fs/promises";
import { BatonError } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { explainSystemError, isMissing } from "../../base/system-errors.js";
import { isGuess } from "../../base/text/detect-encoding.js";
import { adviceOnGuess } from "../../base/text/encoding.js";
import { countLines, lineEndsOf } from "../../base/text/lines.js";
import { formatBytes, showName } from "../../base/wording.js";
import { isDocument } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { notFound } from "../workspace/not-found.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Bytes, checksumOf, inMemory, withBytes } from "./bytes.js";
import { mediaOf } from "./media.js";
import { convertDocument } from "./read-binary.js";
import { isCheapToScan } from "./select.js";
import { BLOCK_BYTES, TextFile } from "./text-file.js";
import { countCharacters, countWords } from "./words.js";

export interface MetadataOptions {
  /** Makes the passes over a large file that are otherwise left out, and adds the full SHA-256. */
  readonly checksums: boolean;
  readonly signal: AbortSignal;
}

interface ContentMetadata {
  readonly hash?: string;
  readonly sha256?: string;
  readonly encoding?: string;
  readonly encodingGuessed?: true;
  readonly bom?: boolean;
  readonly lineEnds?: string;
  readonly lines?: number;
  readonly words?: number;
  readonly characters?: number;
  readonly document?: string;
  readonly binary?: true;
  readonly mimeType?: string;
  readonly note?: string;
}

export interface FileMetadata extends ContentMetadata {
  readonly path: string;
  readonly type: "file" | "folder" | "link" | "special";
  readonly size: number;
  readonly modified: string;
  readonly created?: string;
  readonly executable?: true;
  /** Where a link leads, when the caller may go there. */
  readonly target?: string;
}

async function documentMetadata(path: string, bytes: Bytes, signal: AbortSignal): Promise<ContentMetadata> {
  try {
    const { format, text } = await convertDocument(path, bytes, signal);
    const words = await countWords(text, signal);
    return { document: format, lines: countLines(text), words, characters: countCharacters(text) };
  } catch (error) {
    if (signal.aborted || !(error instanceof BatonError)) throw error;
    return { binary: true, note: error.message };
  }
}

async function textMetadata(file: TextFile, { checksums, signal }: MetadataOptions): Promise<ContentMetadata> {
  const { encoding } = file;
  const saved = { encoding: encoding.name, encodingGuessed: isGuess(encoding) || undefined, bom: encoding.bom };
  const guess = isGuess(encoding) ? `The encoding is a guess: ${encoding.name}. ${adviceOnGuess(encoding)}` : undefined;
  if (isCheapToScan(file.size)) {
    const text = await file.text();
    const words = await countWords(text, signal);
    const counts = { lines: await file.countLines(), words, characters: countCharacters(text) };
    return { ...saved, lineEnds: lineEndsOf(text), ...counts, note: guess };
  }
  const limit = formatBytes(LIMITS.editableBytes);
  return {
    ...saved,
    lineEnds: lineEndsOf(file.decode(await file.block(file.start))),
    lines: checksums ? await file.countLines() : undefined,
    note:
      `Above ${limit}, words and characters are not counted, and the encoding and line ends are those of the start.` +
      (checksums ? "" : " Set checksums for the hash and the number of lines.") +
      (guess === undefined ? "" : ` ${guess}`),
  };
}

async function contentMetadata(
  path: string,
  bytes: Bytes,
  options: MetadataOptions,
  fallback?: string,
): Promise<ContentMetadata> {
  const { checksums, signal } = options;
  const sha256 = checksums || isCheapToScan(bytes.size) ? await checksumOf(bytes, signal) : undefined;
  const hashes = { hash: sha256 && shortHash(sha256), sha256: checksums ? sha256 : undefined };
  if (isDocument(path)) return { ...hashes, ...(await documentMetadata(path, bytes, signal)) };
  // Only a file in memory has its encoding detected from all of it.
  const loaded = isCheapToScan(bytes.size) ? inMemory(bytes.whole ?? (await bytes.read(0, bytes.size))) : bytes;
  const file = await TextFile.open(loaded, { fallback }, signal);
  if (file) return { ...hashes, ...(await textMetadata(file, options)) };
  const { mimeType, pixels } = mediaOf(await bytes.read(0, BLOCK_BYTES));
  const note = sha256 === undefined ? "Set checksums for the hash of so large a file." : undefined;
  return { ...hashes, binary: true, mimeType, ...pixels, note };
}

/** Describes what a path itself is, so it takes one that was resolved without following a last link. */
export async function metadataOf(
  workspace: Workspace,
  path: CheckedPath,
  options: MetadataOptions,
  fallback?: string,
): Promise<FileMetadata> {
  const stats = await lstat(path.real).catch(async (error: unknown) => {
    if (isMissing(error)) throw await notFound(workspace, path);
    throw explainSystemError(error, `describe ${showName(path.relative)}`);
  });
  const times = {
    modified: stats.mtime.toISOString(),
    created: stats.birthtimeMs > 0 ? stats.birthtime.toISOString() : undefined,
  };
  if (stats.isSymbolicLink()) {
    const target = await workspace.resolve(path.relative, "read").catch(() => undefined);
    const note = target ? undefined : "It leads to a place that cannot be read.";
    return { path: path.relative, type: "link", size: 0, ...times, target: target?.realRelative, note };
  }
  if (!stats.isFile())
    return { path: path.relative, type: stats.isDirectory() ? "folder" : "special", size: 0, ...times };
  return withBytes(workspace, path, async (bytes) => ({
    path: path.relative,
    type: "file",
    size: bytes.size,
    ...times,
    executable: stats.mode & 0o100 ? true : undefined,
    ...(await contentMetadata(path.relative, bytes, options, fallback)),
  }));
}
