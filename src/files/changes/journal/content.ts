import { createHash } from "node:crypto";
import { sha256 } from "../../../base/hash.js";

/** Content up to this size is handled whole and synchronously. Anything larger streams. */
export const SMALL_BYTES = 256 * 1024;

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** The bytes of one version of a file, wherever they are. */
export interface Content {
  /** The whole SHA-256. */
  readonly hash: string;
  readonly size: number;
  readonly bytes?: Buffer;
  /** Set when this is `base` with `tail` added or cut off, so that a large file need not be journaled whole. */
  readonly splice?: { readonly base: Content; readonly tail: Content };
  read(): Chunks;
}

export function contentOfBytes(data: Uint8Array): Content {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return { hash: sha256(bytes), size: bytes.length, bytes, read: () => slicesOf(bytes) };
}

/** So that hashing or compressing a large file lets other calls run in between. */
function* slicesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += SMALL_BYTES) yield bytes.subarray(start, start + SMALL_BYTES);
}

/** Reads a source of about this size straight into one buffer, and hashes it on the way. */
export async function loadedContent(chunks: Chunks, expectedSize: number): Promise<Content & { bytes: Buffer }> {
  const hash = createHash("sha256");
  let room = Buffer.allocUnsafe(expectedSize);
  let size = 0;
  for await (const chunk of chunks) {
    if (size + chunk.length > room.length) room = Buffer.concat([room], 2 * (size + chunk.length));
    room.set(chunk, size);
    hash.update(chunk);
    size += chunk.length;
  }
  const bytes = room.subarray(0, size);
  return { hash: hash.digest("hex"), size, bytes, read: () => slicesOf(bytes) };
}

/** Reads a source once for its hash, and holds none of it. */
export async function contentOfStream(read: () => Chunks, signal?: AbortSignal): Promise<Content> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of read()) {
    signal?.throwIfAborted();
    hash.update(chunk);
    size += chunk.length;
  }
  return { hash: hash.digest("hex"), size, read };
}

export async function bytesOf(content: Pick<Content, "bytes" | "read">): Promise<Buffer> {
  if (content.bytes !== undefined) return content.bytes;
  const chunks: Uint8Array[] = [];
  for await (const chunk of content.read()) chunks.push(chunk);
  return chunks.length === 1 && Buffer.isBuffer(chunks[0]) ? chunks[0] : Buffer.concat(chunks);
}

export async function appended(base: Content, bytes: Uint8Array): Promise<Content> {
  if (base.size <= SMALL_BYTES) return contentOfBytes(Buffer.concat([await bytesOf(base), bytes]));
  const tail = contentOfBytes(bytes);
  return { ...(await contentOfStream(() => joined(base, tail))), splice: { base, tail } };
}

export async function* joined(first: Content, second: Content): AsyncGenerator<Uint8Array> {
  yield* first.read();
  yield* second.read();
}

export async function* firstBytes(chunks: Chunks, length: number): AsyncGenerator<Uint8Array> {
  let offset = 0;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, length - offset);
    offset += chunk.length;
    if (offset >= length) return;
  }
}
