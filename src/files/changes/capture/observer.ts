import type { LRUCache } from "lru-cache";
import { BatonError } from "../../../base/errors.js";
import { fingerprintOf, isSettled } from "../../../base/fingerprint.js";
import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import { type Chunks, SMALL_BYTES } from "../journal/content.js";
import type { Contents } from "../journal/contents.js";
import type { Deposit } from "../journal/deposit.js";
import type { Entry } from "../journal/steps.js";
import { type Node, type Origin, streamOrigin } from "../planning/node.js";
import type { Tree } from "../planning/tree.js";
import type { Former } from "../types/capture.js";

/** A file's hash by its path, for as long as it looks the same. It spares each capture from reading every file. */
export type HashCache = LRUCache<string, { readonly fingerprint: string; readonly hash: string }>;

/** A file that is too large to keep, or cannot be read. Its fingerprint still tells whether it changes. */
export interface Unkept {
  readonly kind: "unkept";
  readonly fingerprint: string;
}

export type Observation = Entry | Unkept | undefined;

/** Puts what a path holds, or held, into a deposit. */
export class Observer {
  constructor(
    private readonly contents: Contents,
    private readonly deposit: Deposit,
    private readonly hashes: HashCache,
  ) {}

  /** The file or link at a path. Anything else counts as nothing. */
  async present(tree: Tree, path: string): Promise<Observation> {
    await pace();
    let node: Node | undefined;
    try {
      node = await tree.find(path);
      if (node?.kind === "link") return await tree.entryOf(path, node);
      if (node?.kind !== "file" || node.origin === undefined) return undefined;
      if (node.origin.stats.size <= LIMITS.capturedBytes) return await this.keepFile(tree, node, node.origin);
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
    }
    return { kind: "unkept", fingerprint: fingerprintOf(node?.origin?.stats) };
  }

  async past(former: Former): Promise<Entry> {
    if (former.kind === "link") return former;
    const { content, mode } = former;
    const [chunks, expectedSize] = content instanceof Uint8Array ? [[content], content.length] : await sized(content);
    const { hash, size } = await this.deposit.addUnknown(chunks, expectedSize);
    return { kind: "file", hash, size, mode: mode === undefined ? undefined : mode & 0o7777 };
  }

  private async keepFile(tree: Tree, node: Node, origin: Origin): Promise<Entry> {
    const { stats, name } = origin;
    const fingerprint = fingerprintOf(stats);
    const known = this.hashes.get(name);
    let { hash, size } =
      known?.fingerprint === fingerprint ? { hash: known.hash, size: stats.size } : await tree.contentOf(node);
    // A log may have grown since it was hashed, so what counts is what gets stored.
    if (!this.contents.hold(hash)) ({ hash, size } = await this.deposit.addUnknown(streamOrigin(origin), size));
    if (isSettled(stats)) this.hashes.set(name, { fingerprint, hash });
    return { kind: "file", hash, size, mode: node.mode, uid: node.uid, gid: node.gid };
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
