import { promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import { LRUCache } from "lru-cache";
import { BatonError } from "../../base/errors.js";
import type { ConvertedDocument } from "./formats.js";

const MOST_BYTES = 8 * 1024 * 1024;
const ENTRY_OVERHEAD = 1_000;
const QUICK = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

/** Refusals are cached too, so that a search does not convert an unreadable file again. */
export type ConversionResult = ConvertedDocument | BatonError;
type PackedConversion = (Omit<ConvertedDocument, "text"> & { readonly packed: Uint8Array }) | BatonError;

const weightOf = (entry: PackedConversion): number =>
  ENTRY_OVERHEAD + (entry instanceof BatonError ? 0 : entry.packed.length);

async function pack({ text, ...rest }: ConvertedDocument): Promise<PackedConversion> {
  // The copy lets go of the larger buffer that zlib cut its result from.
  return { ...rest, packed: new Uint8Array(await promisify(brotliCompress)(text, QUICK)) };
}

/** The latest conversions. Their text is compressed and kept off the heap, since V8 allows garbage in proportion to the heap. */
export class ConversionCache {
  /** An oversized entry counts as the whole cache, so it stays while it is the newest: its next page is about to be read. */
  private readonly entries = new LRUCache<string, PackedConversion>({
    maxSize: MOST_BYTES,
    sizeCalculation: (entry) => Math.min(weightOf(entry), MOST_BYTES),
  });

  async get(key: string): Promise<ConversionResult | undefined> {
    const entry = this.entries.get(key);
    if (entry === undefined || entry instanceof BatonError) return entry;
    const { packed, ...rest } = entry;
    return { ...rest, text: (await promisify(brotliDecompress)(packed)).toString() };
  }

  async set(key: string, outcome: ConversionResult): Promise<void> {
    this.entries.set(key, outcome instanceof BatonError ? outcome : await pack(outcome));
  }
}
