import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import {
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  createBrotliCompress,
  createBrotliDecompress,
} from "node:zlib";
import { LRUCache } from "lru-cache";
import { type Clock, DAY, MINUTE } from "../../../base/clock.js";
import { BatonError, unlessNotFound } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { shortId } from "../../../base/ids.js";
import { pace } from "../../../base/pace.js";
import type { Store } from "../../../base/store/store.js";
import { isMissing, unlessMissing } from "../../../base/system-errors.js";
import { disk } from "../disk.js";
import { bytesOf, type Chunks, type Content, contentOfBytes, contentOfStream, SMALL_BYTES } from "./content.js";
import { applyDeltas } from "./delta.js";

/** In the state folder, for the versions that are too large for the database. */
export const CONTENTS_FOLDER = "contents";

const QUICK = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };
const STREAMING = { ...QUICK, chunkSize: SMALL_BYTES };
/** How long content that no change uses is kept, since a running command's capture may be about to use it. */
const GRACE_MS = DAY;

const UNUSED = "uses = 0 AND abs(time - ?1) >= ?2";
/** The deltas that stay, though their base is to go. */
const DEPENDENTS = `
  SELECT hash FROM contents WHERE NOT (${UNUSED}) AND base IN (SELECT hash FROM contents WHERE ${UNUSED})`;
/** Each delta comes before its base, so that a sweep which is cut off leaves every row readable. */
const REMOVABLE = `
  WITH RECURSIVE needed(hash) AS (
    ${DEPENDENTS} UNION SELECT base FROM needed JOIN contents USING (hash) WHERE base NOT NULL)
  SELECT hash FROM contents WHERE ${UNUSED} AND hash NOT IN needed ORDER BY chain_cost DESC`;
/** A version, its base, and so on up to one that is stored whole. It is one statement, since a sweep may cut the chain. */
const CHAIN = `
  WITH RECURSIVE chain AS (
    SELECT hash, size, base, data_id FROM contents WHERE hash = ?
    UNION ALL SELECT c.hash, c.size, c.base, c.data_id FROM chain JOIN contents c ON c.hash = chain.base)
  SELECT hash, size, base, data FROM chain LEFT JOIN content_data ON id = data_id`;

interface ChainLink {
  readonly hash: string;
  readonly size: number;
  readonly base: string | null;
  readonly data: Uint8Array | null;
}

/** Content that has no row yet: a delta if it has a `base`, and else compressed. Without `data`, it is a file. */
export interface PackedBlob {
  readonly hash: string;
  readonly size: number;
  readonly storedSize: number;
  readonly data?: Buffer;
  readonly base?: string;
  /** What reading the deltas since the last whole version costs. */
  readonly chainCost: number;
}

export function packBytes(bytes: Buffer, hash = sha256(bytes)): PackedBlob {
  const data = brotliCompressSync(bytes, { ...QUICK, chunkSize: bytes.length + 64 });
  return { hash, size: bytes.length, storedSize: data.length, data, chainCost: 0 };
}

/**
 * The content of every version that the journal keeps: stored once per hash, either compressed or as a delta against
 * another version, and reference counted.
 */
export class BlobStore {
  private readonly folder: string;
  private readonly justStored = new LRUCache<string, true>({ max: 256 });

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    this.folder = join(store.folder, CONTENTS_FOLDER);
  }

  has(hash: string): boolean {
    return this.chainCostOf(hash) !== undefined;
  }

  chainCostOf(hash: string): number | undefined {
    return this.store.sql<{ cost: number }>("SELECT chain_cost AS cost FROM contents WHERE hash = ?").get(hash)?.cost;
  }

  /** Finds content by its hash or the start of it. */
  find(hash: string): Content | undefined {
    const row = this.store
      .sql<{ hash: string; size: number }>("SELECT hash, size FROM contents WHERE hash >= ? AND hash < ? LIMIT 1")
      .get(hash, `${hash}g`);
    return row && { hash: row.hash, size: row.size, read: () => this.read(row.hash, row.size) };
  }

  open(hash: string): Content {
    const content = this.find(hash);
    if (content === undefined) throw gone();
    return content;
  }

  async pack(source: Chunks, expectedSize: number): Promise<PackedBlob> {
    if (expectedSize > SMALL_BYTES) return this.packToFile(source);
    return packBytes(await bytesOf({ read: () => source }));
  }

  /** Call it within a transaction. */
  insert({ hash, size, storedSize, data, base, chainCost }: PackedBlob): void {
    if (this.retain(hash)) return;
    this.store
      .sql("INSERT INTO contents (hash, size, stored_size, data_id, time, base, chain_cost) VALUES (?,?,?,?,?,?,?)")
      .run(hash, size, storedSize, this.insertData(data), this.clock.now(), base ?? null, chainCost);
    this.justStored.set(hash, true);
  }

  /** Whether this is among the last versions that this process stored. */
  wasJustStored(hash: string): boolean {
    return this.justStored.has(hash);
  }

  /** Stores a version afresh if its row is there but cannot be read back. The deltas that build on it then can be, too. */
  async mend(content: Content): Promise<void> {
    const stored = this.find(content.hash);
    if (stored === undefined || (await unlessNotFound(contentOfStream(() => stored.read())))) return;
    const packed = await this.pack(content.read(), content.size);
    // A file on disk may have changed since it was hashed.
    if (packed.hash === content.hash) this.replaceData(content.hash, packed);
  }

  /** Like `has`, but also renews the blob's grace period, so that no sweep removes it soon. */
  retain(hash: string): boolean {
    const now = this.clock.now();
    const row = this.store.sql<{ time: number }>("SELECT time FROM contents WHERE hash = ?").get(hash);
    if (row !== undefined && row.time < now - GRACE_MS / 4)
      this.store.sql("UPDATE contents SET time = ? WHERE hash = ?").run(now, hash);
    return row !== undefined;
  }

  /**
   * Adds a reference. A blob first seen as someone else's never counts as `written`, even if Baton writes the same
   * bytes.
   */
  use(hash: string, written: boolean): void {
    const sql = "UPDATE contents SET uses = uses + 1, written = written OR (? AND uses = 0) WHERE hash = ?";
    if (this.store.sql(sql).run(Number(written), hash).changes === 0) throw gone();
  }

  release(hash: string): void {
    this.store.sql("UPDATE contents SET uses = uses - 1 WHERE hash = ?").run(hash);
  }

  wasWritten(hash: string): boolean {
    return this.store.sql("SELECT 1 FROM contents WHERE hash = ? AND written").get(hash) !== undefined;
  }

  storedBytes(): number {
    return this.store.sql<{ bytes: number }>("SELECT total(stored_size) AS bytes FROM contents").get()?.bytes ?? 0;
  }

  /** Removes content that no change uses, once its grace period is over. Call it under the write lock. */
  async sweep(grace = GRACE_MS): Promise<void> {
    const now = this.clock.now();
    // First, so that a full disk has room for the next step.
    await this.removeUnused(now, grace);
    const dependents = this.store.sql<{ hash: string }>(DEPENDENTS).all(now, grace);
    for (const { hash } of dependents) await this.detach(hash);
    if (dependents.length > 0) await this.removeUnused(now, grace);
  }

  private async removeUnused(now: number, grace: number): Promise<void> {
    const unused = this.store.sql<{ hash: string }>(REMOVABLE).all(now, grace);
    for (let start = 0; start < unused.length; start += 200) {
      this.store.transaction(() => {
        for (const { hash } of unused.slice(start, start + 200)) {
          this.removeData(hash);
          this.store.sql("DELETE FROM contents WHERE hash = ?").run(hash);
        }
      });
      await pace();
    }
    // A power cut must not bring back a row whose file is gone.
    await this.store.flush();
    const removed = new Set(unused.map(({ hash }) => hash));
    for (const name of (await unlessMissing(readdir(this.folder))) ?? []) {
      if (this.store.sql("SELECT 1 FROM contents WHERE hash = ? AND data_id IS NULL").get(name)) continue;
      // A file with no row was left by a crash or a purge that was cut off, unless a capture is writing it right now.
      const age = Date.now() - ((await unlessMissing(stat(join(this.folder, name))))?.mtimeMs ?? 0);
      if (removed.has(name) || age > Math.max(grace, MINUTE)) await rm(join(this.folder, name), { force: true });
    }
  }

  /** Stores a delta's version whole, so that its base can go. One that is damaged stays so, and holds up no purge. */
  private async detach(hash: string): Promise<void> {
    const content = this.open(hash);
    this.replaceData(hash, (await unlessNotFound(this.pack(content.read(), content.size))) ?? { storedSize: 0 });
    await pace();
  }

  private replaceData(hash: string, { storedSize, data }: Pick<PackedBlob, "storedSize" | "data">): void {
    this.store.transaction(() => {
      this.removeData(hash);
      this.store
        .sql("UPDATE contents SET stored_size = ?, data_id = ?, base = NULL, chain_cost = 0 WHERE hash = ?")
        .run(storedSize, this.insertData(data), hash);
    });
  }

  private insertData(data: Buffer | undefined): number | null {
    return data ? this.store.sql("INSERT INTO content_data (data) VALUES (?)").run(data).lastInsertRowid : null;
  }

  private removeData(hash: string): void {
    this.store.sql("DELETE FROM content_data WHERE id = (SELECT data_id FROM contents WHERE hash = ?)").run(hash);
  }

  private async *read(hash: string, size: number): AsyncGenerator<Uint8Array, void> {
    try {
      const [whole, ...later] = this.store.sql<ChainLink>(CHAIN).all(hash).toReversed();
      if (whole === undefined || whole.base !== null) throw gone();
      const deltas = later.flatMap(({ data }) => data ?? []);
      const read = (): Chunks => this.unpack(whole);
      if (later.length === 0 && whole.data === null) return yield* verified(read(), hash);
      const base = await bytesOf({ read });
      const content = contentOfBytes(later.length === 0 ? base : await applyDeltas(base, deltas, size));
      if (content.hash !== hash) throw gone();
      yield* content.read();
    } catch (error) {
      throw isLost(error) ? gone() : error;
    }
  }

  private unpack({ hash, size, data }: ChainLink): Chunks {
    if (data !== null) return [brotliDecompressSync(data, { chunkSize: size + 64 })];
    const plain = createBrotliDecompress({ chunkSize: SMALL_BYTES });
    pipeline(createReadStream(join(this.folder, hash)), plain).catch(() => {
      // Reading `plain` throws the same error.
    });
    return plain;
  }

  private async packToFile(source: Chunks): Promise<PackedBlob> {
    if (await this.store.makeFolder(CONTENTS_FOLDER)) await disk.flush(this.store.folder);
    const partial = join(this.folder, shortId("partial"));
    const digest = createHash("sha256");
    let size = 0;
    async function* measured(): AsyncGenerator<Uint8Array> {
      for await (const chunk of source) {
        digest.update(chunk);
        size += chunk.length;
        yield chunk;
      }
    }
    try {
      const output = createWriteStream(partial, { mode: 0o600, flush: true });
      await pipeline(measured, createBrotliCompress(STREAMING), output);
      const hash = digest.digest("hex");
      await disk.rename(partial, join(this.folder, hash));
      await disk.flush(this.folder);
      return { hash, size, storedSize: output.bytesWritten, chainCost: 0 };
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    }
  }
}

async function* verified(chunks: Chunks, hash: string): AsyncGenerator<Uint8Array, void> {
  const check = createHash("sha256");
  for await (const chunk of chunks) {
    check.update(chunk);
    yield chunk;
  }
  if (check.digest("hex") !== hash) throw gone();
}

function gone(): BatonError {
  return new BatonError("NOT_FOUND", "A version that this needs was purged or is damaged.", "Look for it in git_log.");
}

/** Tells content that is missing or malformed from a fault that may pass, such as a lack of descriptors. */
function isLost(error: unknown): boolean {
  const isBrotliError = error instanceof Error && "errno" in error && !("syscall" in error);
  return isMissing(error) || isBrotliError || error instanceof RangeError;
}
