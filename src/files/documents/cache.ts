import { promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import { LRUCache } from "lru-cache";
import { BatonError } from "../../base/errors.js";
import type { ConvertedDocument } from "./formats.js";

const MOST_BYTES = 8 * 1024 * 1024;
const ENTRY_OVERHEAD = 1_000;
const QUICK = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

/** Refusals are kept too, so that each search does not meet them anew. */
export type Outcome = ConvertedDocument | BatonError;
type Entry = (Omit<ConvertedDocument, "text"> & { readonly packed: Uint8Array }) | BatonError;

const weightOf = (entry: Entry): number => ENTRY_OVERHEAD + (entry instanceof BatonError ? 0 : entry.packed.length);

async function pack({ text, ...rest }: ConvertedDocument): Promise<Entry> {
  // The copy lets go of the larger buffer that zlib cut its result from.
  return { ...rest, packed: new Uint8Array(await promisify(brotliCompress)(text, QUICK)) };
}

/** The latest conversions. Their text is compressed and off the heap, where it would also raise the room for garbage. */
export class ConversionCache {
  /** An entry that is too large counts as the whole cache, and so stays while it is the newest: its next page is about to be read. */
  private readonly entries = new LRUCache<string, Entry>({
    maxSize: MOST_BYTES,
    sizeCalculation: (entry) => Math.min(weightOf(entry), MOST_BYTES),
  });

  async get(key: string): Promise<Outcome | undefined> {
    const entry = this.entries.get(key);
    if (entry === undefined || entry instanceof BatonError) return entry;
    const { packed, ...rest } = entry;
    return { ...rest, text: (await promisify(brotliDecompress)(packed)).toString() };
  }

  async set(key: string, outcome: Outcome): Promise<void> {
    this.entries.set(key, outcome instanceof BatonError ? outcome : await pack(outcome));
  }
}
