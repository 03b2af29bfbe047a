import { pace } from "../../../base/pace.js";
import type { Store } from "../../../base/store/store.js";
import { Interference } from "../interference.js";
import { type Chunks, type Content, SMALL_BYTES } from "./content.js";
import { type Contents, packBytes, type Packed } from "./contents.js";

const MOST_HELD_BYTES = 1024 * 1024;
const MOST_HELD_VERSIONS = 200;

/** Content on its way into the store. A little is held back, so that it can share the journal entry's transaction. */
export class Deposit {
  private readonly held = new Map<string, Packed>();
  private heldBytes = 0;

  constructor(
    private readonly store: Store,
    private readonly contents: Contents,
  ) {}

  async add(name: string, content: Content): Promise<void> {
    if (this.held.has(content.hash) || this.contents.has(content.hash)) return;
    const { hash, bytes, size } = content;
    if (bytes !== undefined && size <= SMALL_BYTES) return this.take(packBytes(bytes, hash));
    if ((await this.addUnknown(content.read(), size)).hash !== hash) throw new Interference(name);
  }

  /** For content whose hash is not known beforehand. */
  async addUnknown(source: Chunks, expectedSize: number): Promise<Packed> {
    const packed = await this.contents.pack(source, expectedSize);
    await this.take(packed);
    return packed;
  }

  commit(): void {
    if (this.held.size > 0) this.commitWith(() => {});
  }

  /** Inserts what is held, in one transaction with `work`. */
  commitWith<T>(work: () => T): T {
    const result = this.store.transaction(() => {
      for (const packed of this.held.values()) this.contents.insert(packed);
      return work();
    });
    this.held.clear();
    this.heldBytes = 0;
    return result;
  }

  /** Large content is committed at once, so that a call which runs out of time need not store it again. */
  private take(packed: Packed): Promise<void> {
    this.held.set(packed.hash, packed);
    this.heldBytes += packed.data?.length ?? Infinity;
    if (this.heldBytes > MOST_HELD_BYTES || this.held.size > MOST_HELD_VERSIONS) this.commit();
    return pace();
  }
}
