import type { LRUCache } from "lru-cache";
import { BatonError } from "../../../base/errors.js";
import { fingerprintOf, isSettled } from "../../../base/fingerprint.js";
import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import type { BlobStore } from "../journal/blobs.js";
import { type Chunks, type Content, loadedContent, SMALL_BYTES } from "../journal/content.js";
import type { PendingBlobs } from "../journal/pending-blobs.js";
import type { PathState } from "../journal/steps.js";
import { Tree } from "../planning/tree.js";
import { type DiskEntry, streamEntry, type TreeNode } from "../planning/tree-node.js";
import type { FormerContent } from "../types.js";

/** A file's hash by its path, valid while its fingerprint is the same. It spares a capture from reading every file. */
export type HashCache = LRUCache<string, { readonly fingerprint: string; readonly hash: string }>;

/** A file that is too large to keep, or cannot be read. Its fingerprint still tells whether it changes. */
interface Unkept {
  readonly kind: "unkept";
  readonly fingerprint: string;
}

export type Observation = PathState | Unkept | undefined;

/** Finds what paths hold, and stores their content for a capture. */
export class Observer {
  constructor(
    private readonly parts: { readonly blobs: BlobStore; readonly hashes: HashCache },
    private readonly pending: PendingBlobs,
  ) {}

  /**
   * The file or link at a path. Anything else counts as nothing.
   * @param before Under the lock, what the path held at the start. A changed file is then stored as a delta.
   */
  async observe(tree: Tree, path: string, before?: Observation): Promise<Observation> {
    await pace();
    let node: TreeNode | undefined;
    try {
      node = await tree.find(path);
      if (node?.kind === "link") return await tree.stateOf(path, node);
      if (node?.kind !== "file" || node.onDisk === undefined) return undefined;
      if (node.onDisk.stats.size <= LIMITS.capturedBytes) return await this.keepFile(tree, node, node.onDisk, before);
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
    }
    return { kind: "unkept", fingerprint: fingerprintOf(node?.onDisk?.stats) };
  }

  async storeFormer(former: FormerContent): Promise<PathState> {
    if (former.kind === "link") return former;
    const { content, mode } = former;
    const [chunks, expectedSize] = content instanceof Uint8Array ? [[content], content.length] : await sized(content);
    const { hash, size } = await this.pending.addUnknown(chunks, expectedSize);
    return { kind: "file", hash, size, mode: mode === undefined ? undefined : mode & 0o7777 };
  }

  private async keepFile(tree: Tree, node: TreeNode, onDisk: DiskEntry, before: Observation): Promise<PathState> {
    const { stats, name } = onDisk;
    const fingerprint = fingerprintOf(stats);
    const known = this.parts.hashes.get(name);
    let { hash, size } =
      known?.fingerprint === fingerprint ? { hash: known.hash, size: stats.size } : await this.hashAndMend(tree, node);
    // A log may have grown since it was hashed, so what counts is what gets stored.
    if (!this.parts.blobs.retain(hash)) ({ hash, size } = await this.store(onDisk, size, before));
    if (isSettled(stats)) this.parts.hashes.set(name, { fingerprint, hash });
    return { kind: "file", hash, size, mode: node.mode, uid: node.uid, gid: node.gid };
  }

  /** A command may leave the journal with the only copy, so one that is stored already is read back. */
  private async hashAndMend(tree: Tree, node: TreeNode): Promise<Content> {
    const content = await tree.contentOf(node);
    await this.parts.blobs.mend(content);
    return content;
  }

  private async store(onDisk: DiskEntry, size: number, before: Observation): Promise<Pick<Content, "hash" | "size">> {
    const isLoadable = before?.kind === "file" && Math.max(size, before.size) <= LIMITS.editableBytes;
    const stored = isLoadable ? this.parts.blobs.find(before.hash) : undefined;
    // The new version must be kept even if the old one cannot be read.
    const previous = stored && (await loadedContent(stored.read(), stored.size).catch(() => undefined));
    if (previous === undefined) return this.pending.addUnknown(streamEntry(onDisk), size);
    const content = await loadedContent(streamEntry(onDisk), size);
    await this.pending.addSwap(onDisk.name, previous, content);
    return content;
  }
}

/** Reads just far enough into a stream to tell whether it is small. */
async function sized(stream: AsyncIterable<Uint8Array>): Promise<[Chunks, atLeast: number]> {
  const rest = stream[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  let size = 0;
  while (size <= SMALL_BYTES) {
    const next = await rest.next();
    if (next.done) return [head, size];
    head.push(next.value);
    size += next.value.length;
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield* head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [whole(), size];
}
