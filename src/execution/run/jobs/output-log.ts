import { stripVTControlCharacters } from "node:util";
import { continuesCharacter, replySize } from "../../../base/budget.js";
import { LIMITS } from "../../../base/limits.js";
import { formatBytes } from "../../../base/wording.js";

export interface Excerpt {
  readonly text: string;
  /** The position of the first byte that it left out, if any. */
  readonly resumeAt?: number;
}

const HEAD_BYTES = LIMITS.commandKeptBytes / 8;
const TAIL_BYTES = LIMITS.commandKeptBytes - HEAD_BYTES;

function readable(bytes: Buffer): string {
  return stripVTControlCharacters(bytes.toString()).replaceAll("\r\n", "\n");
}

/** What a command printed: its start, and a ring buffer that holds its end. Positions count all bytes ever printed. */
export class OutputLog {
  /** How many bytes were printed. */
  size = 0;
  private kept = Buffer.alloc(0);

  append(chunk: Buffer): void {
    const needed = Math.min(this.size + chunk.length, LIMITS.commandKeptBytes);
    if (needed > this.kept.length) {
      this.kept = Buffer.concat([this.kept], Math.min(2 * needed, LIMITS.commandKeptBytes));
    }
    for (let copied = 0; copied < chunk.length;) {
      const length = chunk.copy(this.kept, this.slotOf(this.size), copied);
      copied += length;
      this.size += length;
    }
  }

  /** Whether the text was printed at or after a position, as far as that is still kept. */
  includes(text: string, from: number): boolean {
    return this.keptRanges(from).some(([start, end]) => readable(this.bytes(start, end)).includes(text));
  }

  /** All that is kept from a position on. */
  textFrom(from: number): string {
    return this.keptRanges(from)
      .map(([start, end]) => readable(this.bytes(start, end)))
      .join("\n");
  }

  /** As much as fits in `room` from a position on. */
  page(from: number, room: number): Excerpt {
    const [[start, limit] = [this.size, this.size]] = this.keptRanges(from);
    const dropped = start > from ? `[${formatBytes(start - from)} of output are no longer kept]\n` : "";
    for (let length = room; ; length = Math.floor(length * 0.7)) {
      const end = start + length >= limit ? limit : this.boundaryNear(start + length, -1);
      const text = dropped + readable(this.bytes(start, end));
      if (replySize(text) <= room) return { text, resumeAt: end < this.size ? end : undefined };
    }
  }

  /** From a position to the end, cut in the middle to fit in `room`. The end gets the most, since results are there. */
  overview(from: number, room: number): Excerpt {
    const whole = this.page(from, room);
    if (whole.resumeAt === undefined) return whole;
    const { text: head, resumeAt = this.size } = this.page(from, Math.floor(room / 4));
    for (let length = room; ; length = Math.floor(length * 0.85)) {
      const start = Math.max(resumeAt, this.boundaryNear(this.size - length, 1));
      const cut = `[${formatBytes(start - resumeAt)} left out]`;
      const text = `${head}${head.endsWith("\n") ? "" : "\n"}${cut}\n${readable(this.bytes(start, this.size))}`;
      if (replySize(text) <= room) return { text, resumeAt };
    }
  }

  lastLine(): string {
    const end = readable(this.bytes(Math.max(0, this.size - 200), this.size));
    const lines = end.trimEnd().split(/[\r\n]/);
    return lines.at(-1) ?? "";
  }

  private slotOf(position: number): number {
    return position < HEAD_BYTES ? position : HEAD_BYTES + ((position - HEAD_BYTES) % TAIL_BYTES);
  }

  private keptRanges(from: number): [start: number, end: number][] {
    const start = Math.min(from, this.size);
    if (this.size <= LIMITS.commandKeptBytes) return [[start, this.size]];
    const tail: [number, number] = [Math.max(start, this.size - TAIL_BYTES), this.size];
    return start < HEAD_BYTES ? [[start, HEAD_BYTES], tail] : [tail];
  }

  private bytes(start: number, end: number): Buffer {
    const slot = this.slotOf(start);
    const first = this.kept.subarray(slot, slot + end - start);
    const wrapped = end - start - first.length;
    return wrapped === 0 ? first : Buffer.concat([first, this.kept.subarray(HEAD_BYTES, HEAD_BYTES + wrapped)]);
  }

  /** The start of a line close by in one direction, or else of a character. */
  private boundaryNear(position: number, direction: 1 | -1): number {
    const at = Math.max(0, position);
    const byteAt = (where: number): number | undefined => this.kept[this.slotOf(where)];
    for (let step = 0, where = at; step < 200 && where > 0 && where < this.size; step++, where += direction) {
      if (byteAt(where - 1) === 0x0a) return where;
    }
    let where = at;
    for (let step = 0; step < 3 && where < this.size && continuesCharacter(byteAt(where)); step++) where += direction;
    return where;
  }
}
