import { isAscii } from "node:buffer";
import { continuesCharacter } from "../../base/budget.js";
import { decodeBytes, encodeLoosely } from "../../base/text/codecs.js";
import { bomOf, type DetectedEncoding, detectEncoding, type DetectOptions } from "../../base/text/detect-encoding.js";
import { withLineEnds } from "../../base/text/lines.js";
import { type Bytes, inMemory, scan } from "./bytes.js";

/** Holds a full page in any encoding. */
export const BLOCK_BYTES = 256 * 1024;
const HEAD_BYTES = 64 * 1024;
const LINE_FEED = 0x0a;

/** Finds lines and text among a file's bytes without decoding them. Every offset counts bytes of the file. */
export class TextFile {
  /** The offset after the BOM. */
  readonly start: number;
  /** The bytes in one code unit. */
  readonly unit: number;
  private readonly lineFeed: Buffer;

  private constructor(
    readonly bytes: Bytes,
    public encoding: DetectedEncoding,
    private readonly options: DetectOptions,
    private readonly signal: AbortSignal,
  ) {
    this.start = encoding.bom ? bomOf(encoding).length : 0;
    this.lineFeed = encodeLoosely("\n", encoding.name);
    this.unit = this.lineFeed.length;
  }

  /** Undefined for a binary file. */
  static async open(bytes: Bytes, options: DetectOptions, signal: AbortSignal): Promise<TextFile | undefined> {
    const head = bytes.whole ?? (await bytes.read(0, HEAD_BYTES));
    const encoding = detectEncoding(head, { partial: head.length < bytes.size, ...options });
    return encoding && new TextFile(bytes, encoding, options, signal);
  }

  /** Treats the bytes as text in this encoding, even if they look binary. */
  static as(encoding: string, bytes: Bytes, signal: AbortSignal): TextFile {
    return new TextFile(bytes, { name: encoding, bom: false, basis: "requested" }, {}, signal);
  }

  /** For text that is no file's own, such as an outline or a converted document. */
  static of(text: string, signal: AbortSignal): TextFile {
    return new TextFile(inMemory(Buffer.from(text)), { name: "utf-8", bom: false, basis: "certain" }, {}, signal);
  }

  get size(): number {
    return this.bytes.size;
  }

  private get isEncodingProvisional(): boolean {
    const { name, basis, bom } = this.encoding;
    return !this.bytes.whole && name === "utf-8" && basis === "certain" && !bom;
  }

  decode(bytes: Buffer): string {
    return decodeBytes(bytes, this.encoding.name);
  }

  async text(): Promise<string> {
    return this.decode(await this.bytes.read(this.start, this.size));
  }

  /** The bytes for one page. A large file's head may have been plain ASCII, so its encoding is detected again here. */
  async block(offset: number): Promise<Buffer> {
    if (this.bytes.whole) return this.bytes.whole.subarray(offset);
    const block = await this.bytes.read(offset, BLOCK_BYTES);
    if (this.isEncodingProvisional) {
      const found = detectEncoding(block, { ...this.options, partial: true });
      if (found && !found.name.startsWith("utf-")) this.encoding = found;
    }
    return block;
  }

  /** The index after the next line feed in bytes that start at a whole unit, or -1. */
  afterBreak(bytes: Buffer, from: number): number {
    const at = this.unit === 1 ? bytes.indexOf(LINE_FEED, from) : this.alignedIndex(bytes, this.lineFeed, from);
    return at === -1 ? -1 : at + this.unit;
  }

  /** Where a line starts, counted from 1, or undefined when the file ends before it. */
  async offsetOfLine(line: number): Promise<number | undefined> {
    if (line === 1) return this.start;
    let reached = 1;
    const found = await scan(this.bytes, { from: this.start, signal: this.signal }, (chunk, offset) => {
      for (let at = this.afterBreak(chunk, 0); at !== -1; at = this.afterBreak(chunk, at)) {
        if (++reached === line) return offset + at;
      }
      return undefined;
    });
    return found === this.size ? undefined : found;
  }

  /** The number of the line that holds an offset. */
  async lineAt(offset: number): Promise<number> {
    let line = 1;
    await scan(this.bytes, { from: this.start, to: offset, signal: this.signal }, (chunk) => {
      for (let at = this.afterBreak(chunk, 0); at !== -1; at = this.afterBreak(chunk, at)) line++;
    });
    return line;
  }

  async countLines(): Promise<number> {
    return this.size === this.start ? 0 : this.lineAt(this.size - 1);
  }

  /** The starts of up to `most` lines, last first, from the line that holds an offset. It looks back by one block. */
  async lineStartsBefore(offset: number, most: number): Promise<number[]> {
    const end = offset - (offset % this.unit);
    const from = Math.max(this.start, end - BLOCK_BYTES);
    const block = await this.bytes.read(from, end - from);
    const starts: number[] = [];
    for (let at = block.length; starts.length < most && at > 0;) {
      at = block.lastIndexOf(this.lineFeed, at - 1);
      if (at !== -1 && at % this.unit === 0) starts.push(from + at + this.unit);
    }
    return starts.length < most && from === this.start ? [...starts, from] : starts;
  }

  /** Moves an offset back to the start of its character, where the encoding shows that. */
  async startOfCharacter(offset: number): Promise<number> {
    const aligned = Math.max(this.start, offset - (offset % this.unit));
    const from = Math.max(this.start, aligned - 3);
    const near = await this.bytes.read(from, aligned - from + this.unit);
    let at = aligned - from;
    if (this.encoding.name === "utf-8") while (at > 0 && continuesCharacter(near[at])) at--;
    else if (this.unit === 2 && at >= 2 && /^[\udc00-\udfff]/.test(this.decode(near.subarray(at)))) at -= 2;
    return from + at;
  }

  /** The first place, from an offset on, of a text with either kind of line end and either form of accent. */
  async find(text: string, from: number): Promise<{ start: number; end: number } | undefined> {
    const found = await this.findAsEncoded(text, from);
    if (found || !this.isEncodingProvisional || isAscii(Buffer.from(text))) return found;
    const firstNonAscii = await scan(this.bytes, { from, signal: this.signal }, (chunk, offset) =>
      isAscii(chunk) ? undefined : offset + chunk.findIndex((byte) => byte > 0x7f),
    );
    if (firstNonAscii !== undefined) await this.block(firstNonAscii);
    return this.isEncodingProvisional ? undefined : this.findAsEncoded(text, from);
  }

  private async findAsEncoded(text: string, from: number): Promise<{ start: number; end: number } | undefined> {
    const spellings = [text, text.normalize("NFC"), text.normalize("NFD")].flatMap((form) => [
      withLineEnds(form, "\n"),
      withLineEnds(form, "\r\n"),
    ]);
    const needles = [...new Set(spellings)].flatMap((spelling) => {
      const needle = encodeLoosely(spelling, this.encoding.name);
      return this.decode(needle) === spelling ? [needle] : [];
    });
    const overlap = Math.max(0, ...needles.map(({ length }) => length));
    return scan(this.bytes, { from, overlap, signal: this.signal }, (chunk, offset) =>
      needles
        .map((needle) => ({ at: this.alignedIndex(chunk, needle, 0), length: needle.length }))
        .filter(({ at }) => at !== -1)
        .map(({ at, length }) => ({ start: offset + at, end: offset + at + length }))
        .sort((a, b) => a.start - b.start)
        .at(0),
    );
  }

  private alignedIndex(bytes: Buffer, needle: Buffer, from: number): number {
    let at = bytes.indexOf(needle, from);
    while (at > 0 && at % this.unit !== 0) at = bytes.indexOf(needle, at + 1);
    return at;
  }
}
