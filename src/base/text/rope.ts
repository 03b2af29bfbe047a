import { findText } from "./find-text.js";
import { applySplices, growthOf, type Splice } from "./splices.js";

interface RopeBlock {
  text: string;
  /** A Bloom filter of the runs of GRAM characters in the block and in the REACH characters after it. */
  signature?: Uint8Array | undefined;
}

const BLOCK_LENGTH = 4_096;
const GRAM = 6;
/** How much of a needle's start is compared with signatures. */
const REACH = 256;
const SIGNATURE_BITS = 15;
/** Making signatures costs about as much as this many plain searches. */
const PLAIN_SEARCHES = 24;

function eachGram(text: string, visit: (bit: number) => void): void {
  // Each character is shifted out of the 30 bits after GRAM steps, so the value depends on the last GRAM only.
  for (let index = 0, rolling = 0; index < text.length; index++) {
    rolling = ((rolling << (30 / GRAM)) ^ text.charCodeAt(index)) & 0x3fffffff;
    if (index >= GRAM - 1) visit(Math.imul(rolling, 0x9e3779b1) >>> (32 - SIGNATURE_BITS));
  }
}

function blocksOf(text: string): RopeBlock[] {
  const count = Math.max(1, Math.ceil(text.length / BLOCK_LENGTH));
  return Array.from({ length: count }, (_, at) => ({ text: text.slice(at * BLOCK_LENGTH, (at + 1) * BLOCK_LENGTH) }));
}

/**
 * A text that takes thousands of searches and edits without copying or reading all of itself for each. An edit rewrites
 * only its blocks, and a search reads only the blocks whose signatures allow a match.
 */
export class Rope {
  length: number;
  private blocks: RopeBlock[] | undefined;
  /** The text in one piece, when that is up to date. */
  private whole: string | undefined;
  private searches = 0;
  private edits = 0;

  constructor(text: string) {
    this.whole = text;
    this.length = text.length;
  }

  toString(): string {
    return (this.whole ??= this.split()
      .map(({ text }) => text)
      .join(""));
  }

  slice(start: number, end: number): string {
    const from = Math.max(0, start);
    if (this.whole !== undefined) return this.whole.slice(from, Math.max(from, end));
    const [index, offset] = this.locate(from);
    return this.read(index, end - from + offset).slice(offset);
  }

  /** The first offsets at which a needle stands, also where they overlap. The needle is not empty. */
  find(needle: string, most: number): number[] {
    const isPlain = ++this.searches <= PLAIN_SEARCHES || needle.length > BLOCK_LENGTH * 4;
    if (isPlain || needle.length < GRAM) return findText(this.toString(), needle, most);
    const bits: number[] = [];
    eachGram(needle.slice(0, REACH), (bit) => bits.push(bit));
    const found: number[] = [];
    const blocks = this.split();
    for (let index = 0, start = 0; index < blocks.length && found.length < most; index++) {
      const length = blocks[index]?.text.length ?? 0;
      if (this.mayHold(index, bits)) {
        const stretch = this.read(index, length + needle.length - 1);
        for (const at of findText(stretch, needle, most - found.length)) found.push(start + at);
      }
      start += length;
    }
    return found;
  }

  /** The splices are in order and do not overlap. */
  splice(splices: readonly Splice[]): void {
    if (this.edits++ === 0 || splices.length * BLOCK_LENGTH > this.length) {
      this.whole = applySplices(this.toString(), splices);
      this.blocks = undefined;
      this.searches = 0;
    } else {
      for (const splice of splices.toReversed()) this.spliceBlocks(splice);
    }
    this.length += growthOf(splices);
  }

  private split(): RopeBlock[] {
    return (this.blocks ??= blocksOf(this.whole ?? ""));
  }

  /** The block that holds an offset, and the offset within it. */
  private locate(offset: number): [index: number, offset: number] {
    const blocks = this.split();
    let index = 0;
    let left = offset;
    for (; index < blocks.length - 1; index++) {
      const length = blocks[index]?.text.length ?? 0;
      if (left < length) break;
      left -= length;
    }
    return [index, left];
  }

  private read(first: number, length: number): string {
    const blocks = this.split();
    let text = "";
    for (let index = first; index < blocks.length && text.length < length; index++) {
      text += blocks[index]?.text.slice(0, length - text.length);
    }
    return text;
  }

  /** Moves the bit that ruled a block out to the front, since it will most likely rule out the next one too. */
  private mayHold(index: number, bits: number[]): boolean {
    const signature = this.blocks?.[index]?.signature ?? this.sign(index);
    for (let at = 0; at < bits.length; at++) {
      const bit = bits[at] ?? 0;
      if (((signature[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0) continue;
      bits[at] = bits[0] ?? 0;
      bits[0] = bit;
      return false;
    }
    return true;
  }

  private sign(index: number): Uint8Array {
    const block = this.split()[index] ?? { text: "" };
    const signature = new Uint8Array(1 << (SIGNATURE_BITS - 3));
    eachGram(this.read(index, block.text.length + REACH), (bit) => {
      signature[bit >> 3] = (signature[bit >> 3] ?? 0) | (1 << (bit & 7));
    });
    return (block.signature = signature);
  }

  private spliceBlocks({ start, end, text }: Splice): void {
    const blocks = this.split();
    const [first, from] = this.locate(start);
    const [last, to] = this.locate(end);
    const joined = (blocks[first]?.text.slice(0, from) ?? "") + text + (blocks[last]?.text.slice(to) ?? "");
    const fresh = joined.length > 2 * BLOCK_LENGTH ? blocksOf(joined) : [{ text: joined }];
    blocks.splice(first, last - first + 1, ...fresh);
    for (let index = first - 1, distance = from; distance < REACH; index--) {
      const block = blocks[index];
      if (block === undefined) break;
      block.signature = undefined;
      distance += block.text.length;
    }
    this.whole = undefined;
  }
}
