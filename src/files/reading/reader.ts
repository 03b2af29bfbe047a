import { extend } from "../../base/collections.js";
import { invalid } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import { requireEncoding } from "../../base/text/codecs.js";
import { SNIFF_BYTES } from "../../base/text/detect-encoding.js";
import { formatBytes, showName } from "../../base/wording.js";
import { isDocument, isNotebook } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Bytes, checksumOf, inMemory, withBytes } from "./bytes.js";
import { mediaOf, UNKNOWN_MEDIA } from "./media.js";
import { type FileMetadata, metadataOf, type MetadataOptions } from "./metadata.js";
import { convertDocument, readBase64, readBinary } from "./read-binary.js";
import { readText } from "./read-text.js";
import type { ReadOptions, ReadResult } from "./reading.js";
import { isCheapToScan } from "./select.js";
import { TextFile } from "./text-file.js";

const ABOUT_CELLS = 'This is a notebook. read_file with view "cells" gives its cells as text, without the base64.';

/** Reads parts of files of any size and encoding. Each method takes the workspace with the caller's rights. */
export class Reader {
  constructor(private readonly defaultEncoding: string | undefined) {}

  read(workspace: Workspace, path: CheckedPath, options: ReadOptions): Promise<ReadResult> {
    return withBytes(workspace, path, (bytes) => this.readBytes(path.relative, bytes, options));
  }

  /** Reads content from elsewhere, such as a commit, as if it were the file's. */
  readBuffer(path: CheckedPath, content: Buffer, options: ReadOptions): Promise<ReadResult> {
    return this.readBytes(path.relative, inMemory(content), options);
  }

  metadata(workspace: Workspace, path: CheckedPath, options: MetadataOptions): Promise<FileMetadata> {
    return metadataOf(workspace, path, options, this.defaultEncoding);
  }

  checksum(workspace: Workspace, path: CheckedPath, signal: AbortSignal): Promise<{ size: number; sha256: string }> {
    return withBytes(workspace, path, async (bytes) => ({ size: bytes.size, sha256: await checksumOf(bytes, signal) }));
  }

  /** Reads content in the way that suits it: as text, as a document, as an image or as a description. */
  private async readBytes(path: string, bytes: Bytes, options: ReadOptions): Promise<ReadResult> {
    const hash = isCheapToScan(bytes.size) ? shortHash(await checksumOf(bytes, options.signal)) : undefined;
    if (hash !== undefined && hash === shortHash(options.knownHash?.trim().toLowerCase() ?? "")) {
      return { fields: { hash, unchanged: true }, notes: [], shown: [], bytes: bytes.whole };
    }

    const reading = await this.readContent(path, bytes, options);
    if (hash !== undefined) return extend(reading, { fields: extend(reading.fields, { hash }), bytes: bytes.whole });
    const note =
      `The file is ${formatBytes(bytes.size)}, so its hash and any line numbers that would take a pass over all of it ` +
      "are left out. file_info with checksums gives the hash and the number of lines.";
    return { ...reading, fields: { ...reading.fields, size: bytes.size }, notes: [...reading.notes, note] };
  }

  private async readContent(path: string, bytes: Bytes, options: ReadOptions): Promise<ReadResult> {
    const { view, encoding: requested, signal } = options;
    if (view === "base64") return readBase64(bytes, showName(path), options.offset ?? 0);

    if (view === "cells" && !isNotebook(path)) {
      throw invalid(`View "cells" is for notebooks, and ${showName(path)} is no .ipynb file.`, "Leave out view.");
    }

    // A named encoding forces a read as text, except of a known format, since some callers name one for every file.
    const forcesText = requested !== undefined && mediaOf(await bytes.read(0, SNIFF_BYTES)) === UNKNOWN_MEDIA;
    if (view === "cells" || (isDocument(path) && !forcesText)) {
      const { format, text, notes } = await convertDocument(path, bytes, signal);
      const read = await readText({ file: TextFile.of(text, signal), path, isConverted: true }, options);
      const fields = { ...read.fields, encoding: "utf-8", document: format };
      // The cells are not all of a notebook, so writing it back from them would lose the rest.
      return { fields, notes: [...notes, ...read.notes], shown: read.shown === "all" && view !== "cells" ? "all" : [] };
    }

    const detected = await TextFile.open(bytes, { requested, fallback: this.defaultEncoding }, signal);
    const file = detected ?? (forcesText ? TextFile.as(requireEncoding(requested), bytes, signal) : undefined);
    if (file === undefined) return readBinary(bytes, showName(path), options.room === undefined);
    const read = await readText({ file, path, isConverted: false }, options);
    const notes = isNotebook(path) && options.symbol === undefined ? [ABOUT_CELLS, ...read.notes] : read.notes;
    return { ...read, notes, fields: extend(read.fields, { encoding: file.encoding.name }) };
  }
}
