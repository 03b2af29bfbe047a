import { isUtf8 } from "node:buffer";
import { matchingLength } from "./bisect.js";
import { bomOf, isBinary, SNIFF_BYTES } from "./detect-encoding.js";
import { decodeText } from "./encoding.js";
import { countBreaks } from "./lines.js";

const LF = 0x0a;
const PIECE_BYTES = 64 * 1024;
/** The unchanged lines that are kept on each side, which is enough for a diff's context. */
const MARGIN_LINES = 8;

/** Two versions of a file as text, perhaps without lines that both start and end with. */
export interface ChangedPart {
  readonly before: string;
  readonly after: string;
  /** The lines left out at the start. */
  readonly linesAbove: number;
}

/** UTF-16 with no BOM can be well-formed UTF-8 too, but then it has zero bytes. */
const isPlainUtf8 = (bytes: Buffer): boolean =>
  isUtf8(bytes) && !bytes.subarray(0, SNIFF_BYTES).includes(0) && !isBinary(bytes);

function withoutBom(bytes: Buffer): Buffer {
  const bom = bomOf({ name: "utf-8", bom: true });
  return bom.equals(bytes.subarray(0, bom.length)) ? bytes.subarray(bom.length) : bytes;
}

function breaksBefore(bytes: Buffer, end: number): number {
  let breaks = 0;
  for (let start = 0; start < end; start += PIECE_BYTES) {
    breaks += countBreaks(bytes.toString("latin1", start, Math.min(end, start + PIECE_BYTES)));
  }
  return breaks;
}

function cutToChange(a: Buffer, b: Buffer): ChangedPart {
  const most = Math.min(a.length, b.length);
  const prefix = matchingLength(most, (from, to) => a.compare(b, from, to, from, to) === 0);
  const suffix = matchingLength(
    most - prefix,
    (from, to) => a.compare(b, b.length - to, b.length - from, a.length - to, a.length - from) === 0,
  );
  let [start, end] = [prefix, a.length - suffix];
  for (let line = 0; line <= MARGIN_LINES; line++) {
    start = start < 2 ? 0 : a.lastIndexOf(LF, start - 2) + 1;
    end = a.indexOf(LF, end) + 1 || a.length;
  }
  return {
    before: a.toString("utf8", start, end),
    after: b.toString("utf8", start, end + b.length - a.length),
    linesAbove: breaksBefore(a, start),
  };
}

/** Spares a small edit of a large UTF-8 file the decoding of all of it, twice. Undefined if either version is binary. */
export function changedPart(before: Buffer, after: Buffer, fallback?: string): ChangedPart | undefined {
  if (Math.min(before.length, after.length) > PIECE_BYTES && isPlainUtf8(before) && isPlainUtf8(after)) {
    return cutToChange(withoutBom(before), withoutBom(after));
  }
  const [old, fresh] = [before, after].map((bytes) => decodeText(bytes, { fallback })?.text);
  return old === undefined || fresh === undefined ? undefined : { before: old, after: fresh, linesAbove: 0 };
}
