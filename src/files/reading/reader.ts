import type { CheckedPath } from "../workspace/checked-path.js";
import type { Workspace } from "../workspace/workspace.js";
import { checksumOf, inMemory, withBytes } from "./bytes.js";
import { type FileMetadata, metadataOf, type MetadataOptions } from "./metadata.js";
import { read } from "./read.js";
import type { Reading, ReadOptions } from "./reading.js";

/** Reads parts of files of any size and encoding. Each method takes the workspace with the caller's rights. */
export interface Reader {
  read(workspace: Workspace, path: CheckedPath, options: ReadOptions): Promise<Reading>;
  /** The same for content from elsewhere, such as a commit. */
  readVersion(path: CheckedPath, content: Buffer, options: ReadOptions): Promise<Reading>;
  metadata(workspace: Workspace, path: CheckedPath, options: MetadataOptions): Promise<FileMetadata>;
  checksum(workspace: Workspace, path: CheckedPath, signal: AbortSignal): Promise<{ size: number; sha256: string }>;
}

export interface ReaderParts {
  readonly settings: { readonly defaultEncoding?: string | undefined };
}

export async function openReader({ settings: { defaultEncoding } }: ReaderParts): Promise<Reader> {
  return {
    read: (workspace, path, options) =>
      withBytes(workspace, path, (bytes) => read(path.relative, bytes, options, defaultEncoding)),
    readVersion: (path, content, options) => read(path.relative, inMemory(content), options, defaultEncoding),
    metadata: (workspace, path, options) => metadataOf(workspace, path, options, defaultEncoding),
    checksum: (workspace, path, signal) =>
      withBytes(workspace, path, async (bytes) => ({ size: bytes.size, sha256: await checksumOf(bytes, signal) })),
  };
}
