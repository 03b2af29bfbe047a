import type { CheckedPath } from "../workspace/checked-path.js";
import type { Workspace } from "../workspace/workspace.js";
import { checksumOf, inMemory, withBytes } from "./bytes.js";
import { type FileMetadata, metadataOf, type MetadataOptions } from "./metadata.js";
import { read } from "./read.js";
import type { ReadOptions, ReadResult } from "./reading.js";

/** Reads parts of files of any size and encoding. Each method takes the workspace with the caller's rights. */
export class Reader {
  constructor(private readonly defaultEncoding: string | undefined) {}

  read(workspace: Workspace, path: CheckedPath, options: ReadOptions): Promise<ReadResult> {
    return withBytes(workspace, path, (bytes) => read(path.relative, bytes, options, this.defaultEncoding));
  }

  /** Reads content from elsewhere, such as a commit, as if it were the file's. */
  readVersion(path: CheckedPath, content: Buffer, options: ReadOptions): Promise<ReadResult> {
    return read(path.relative, inMemory(content), options, this.defaultEncoding);
  }

  metadata(workspace: Workspace, path: CheckedPath, options: MetadataOptions): Promise<FileMetadata> {
    return metadataOf(workspace, path, options, this.defaultEncoding);
  }

  checksum(workspace: Workspace, path: CheckedPath, signal: AbortSignal): Promise<{ size: number; sha256: string }> {
    return withBytes(workspace, path, async (bytes) => ({ size: bytes.size, sha256: await checksumOf(bytes, signal) }));
  }
}
