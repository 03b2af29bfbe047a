import type { Store } from "../../store/store.js";
import { Interference } from "../interference.js";
import { pace } from "../pace.js";
import type { Chunks, Content } from "./content.js";
import type { Contents, Packed } from "./contents.js";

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
    const { hash } = await this.addUnknown(content.read(), content.size);
    if (hash !== content.hash) throw new Interference(name);
  }

  /** For content whose hash is not known beforehand. */
  async addUnknown(source: Chunks, expectedSize: number): Promise<Packed> {
    const packed = await this.contents.pack(source, expectedSize);
    this.held.set(packed.hash, packed);
    this.heldBytes += packed.data?.length ?? 0;
    if (this.heldBytes > MOST_HELD_BYTES || this.held.size > MOST_HELD_VERSIONS) this.commit(() => {});
    await pace();
    return packed;
  }

  /** Inserts what is held, in one transaction with `work`. */
  commit<T>(work: () => T): T {
    const result = this.store.transaction(() => {
      for (const packed of this.held.values()) this.contents.insert(packed);
      return work();
    });
    this.held.clear();
    this.heldBytes = 0;
    return result;
  }
}
