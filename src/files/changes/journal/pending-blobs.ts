import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import type { Store } from "../../../base/store/store.js";
import { Interference } from "../interference.js";
import { type BlobStore, type PackedBlob, packBytes } from "./blobs.js";
import { type Chunks, type Content, SMALL_BYTES } from "./content.js";
import { makeDelta } from "./delta.js";

const MOST_HELD_BYTES = 1024 * 1024;
const MOST_HELD_VERSIONS = 200;
/** A delta is not compressed, so it pays only up to this share of its version. */
const LARGEST_DELTA_SHARE = 1 / 4;
/** What it costs to read one more delta, beyond its bytes, counted in bytes of a whole version. */
const DELTA_COST = 1024;
/** A chain of deltas may cost as much as its version is large, and this much in any case. */
const SMALL_CHAIN_COST = 64 * DELTA_COST;
/** An edit that cuts more bytes than this is no small one, though its delta is. */
const LARGEST_UNCHECKED_CUT = 1024;

/** Blobs on their way into the store. Small ones wait in memory, to share the transaction of their journal entry. */
export class PendingBlobs {
  private readonly held = new Map<string, PackedBlob>();
  private heldBytes = 0;

  constructor(
    private readonly store: Store,
    private readonly blobs: BlobStore,
  ) {}

  /** Adds a file's old and new version. Call it under the write lock, which keeps sweeps away from a delta's base. */
  async addSwap(name: string, before: Content | undefined, after: Content | undefined): Promise<void> {
    const wasStored = before !== undefined && this.blobs.has(before.hash);
    if (before !== undefined && !wasStored) await this.add(name, before);
    const delta = before && after && !this.has(after.hash) ? this.asDelta(after, before) : undefined;
    // The old version is about to leave the disk, and damage to it would spread to every delta that follows. Only a run
    // of small edits is spared reading it back.
    const isSmallEdit = before && delta && before.size - delta.size <= LARGEST_UNCHECKED_CUT;
    if (wasStored && !(isSmallEdit && this.blobs.wasJustStored(before.hash))) await this.blobs.mend(before);
    if (after !== undefined) await (delta ? this.take(delta) : this.add(name, after));
  }

  async add(name: string, content: Content): Promise<void> {
    const { hash, bytes, size } = content;
    if (this.has(hash)) return;
    if (bytes !== undefined && size <= SMALL_BYTES) return this.take(packBytes(bytes, hash));
    if ((await this.addUnknown(content.read(), size)).hash !== hash) throw new Interference(name);
  }

  /** For content whose hash is not known beforehand. */
  async addUnknown(source: Chunks, expectedSize: number): Promise<PackedBlob> {
    const packed = await this.blobs.pack(source, expectedSize);
    await this.take(packed);
    return packed;
  }

  commit(): void {
    if (this.held.size > 0) this.commitWith(() => {});
  }

  /** Inserts what is held, in one transaction with `work`. */
  commitWith<T>(work: () => T): T {
    const result = this.store.transaction(() => {
      for (const packed of this.held.values()) this.blobs.insert(packed);
      return work();
    });
    this.held.clear();
    this.heldBytes = 0;
    return result;
  }

  private has(hash: string): boolean {
    return this.held.has(hash) || this.blobs.has(hash);
  }

  /**
   * A version is stored whole again once its chain costs as much as that would. So reading takes time in proportion to
   * the file, and the journal grows in proportion to the changes.
   */
  private asDelta({ hash, size, bytes }: Content, base: Content): PackedBlob | undefined {
    if (bytes === undefined || base.bytes === undefined || Math.max(size, base.size) > LIMITS.editableBytes) return;
    const baseCost = this.held.get(base.hash)?.chainCost ?? this.blobs.chainCostOf(base.hash);
    if (baseCost === undefined || baseCost > Math.max(size, SMALL_CHAIN_COST)) return;
    const data = makeDelta(base.bytes, bytes, Math.min(size * LARGEST_DELTA_SHARE, SMALL_BYTES));
    // An empty file needs no base.
    if (data === undefined || data.length === 0) return;
    const chainCost = baseCost + DELTA_COST + data.length;
    return { hash, size, storedSize: data.length, data, base: base.hash, chainCost };
  }

  /** Large content is committed at once, so that a call which runs out of time need not store it again. */
  private take(packed: PackedBlob): Promise<void> {
    this.held.set(packed.hash, packed);
    this.heldBytes += packed.data?.length ?? Infinity;
    if (this.heldBytes > MOST_HELD_BYTES || this.held.size > MOST_HELD_VERSIONS) this.commit();
    return pace();
  }
}
