// A delta makes one version of a file from another, its base. It is a list of instructions, each of three 32-bit
// numbers and some bytes: insert these bytes, then copy so many from that offset of the base.
import { pace } from "../../../base/pace.js";
import { largestPassing, matchingLength } from "../../../base/text/bisect.js";

const HEADER_BYTES = 12;
/** So many bytes must agree for the versions to count as lined up again. Fewer would recur all through a list. */
const ANCHOR_BYTES = 512;
const FIRST_SKIP = 32;
/** An anchor is sought within this many times its distance from the last copy, which keeps the whole search linear. */
const REACH = 64;
const MOST_INSTRUCTIONS = 5_000;

/** A stretch of a version, which starts at `at`. Its bytes come from `start` in `source`, or else in the base. */
interface Piece {
  readonly at: number;
  readonly length: number;
  readonly start: number;
  readonly source?: Uint8Array;
}

/** Undefined if the versions differ so much that the delta would exceed `mostBytes`. */
export function makeDelta(base: Buffer, target: Buffer, mostBytes: number): Buffer | undefined {
  const parts: Buffer[] = [];
  let room = mostBytes;
  for (let done = 0, baseOffset = 0; done < target.length;) {
    const { at, start, length } = nextCopy(base, baseOffset, target, done, room);
    room -= HEADER_BYTES + at - done;
    if (room < 0 || parts.length === 2 * MOST_INSTRUCTIONS) return undefined;
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    [at - done, start, length].forEach((number, index) => header.writeUInt32LE(number, 4 * index));
    parts.push(header, target.subarray(done, at));
    [done, baseOffset] = [at + length, start + length];
  }
  return Buffer.concat(parts);
}

/** The next stretch of the target that the base has too. The last is the end that they share, which may be empty. */
function nextCopy(base: Buffer, baseOffset: number, target: Buffer, done: number, mostSkipped: number): Piece {
  const around = (at: number, start: number): Piece => {
    const agree = (from: number, to: number): boolean =>
      base.compare(target, at + from, at + to, start + from, start + to) === 0;
    const behind = matchingLength(Math.min(at - done, start), (from, to) => agree(-to, -from));
    const ahead = matchingLength(Math.min(target.length - at, base.length - start), agree);
    return { at: at - behind, start: start - behind, length: behind + ahead };
  };
  if (done === 0 && base[0] === target[0]) return around(0, 0);
  const last = Math.min(target.length - ANCHOR_BYTES, done + mostSkipped);
  for (let skipped = FIRST_SKIP; done + skipped <= last; skipped *= 2) {
    const at = done + skipped;
    const start = findNear(base, target.subarray(at, at + ANCHOR_BYTES), baseOffset, REACH * skipped);
    if (start !== -1) return around(at, start);
  }
  return around(target.length, base.length);
}

function findNear(base: Buffer, anchor: Buffer, offset: number, reach: number): number {
  const ahead = base.subarray(0, offset + reach).indexOf(anchor, offset);
  if (ahead !== -1) return ahead;
  const first = Math.max(0, offset - reach);
  const behind = base.subarray(first, offset + anchor.length).lastIndexOf(anchor);
  return behind === -1 ? -1 : first + behind;
}

/**
 * Applies a chain of deltas, the oldest first. They are combined beforehand, so no version in between is built.
 * Damaged ones give wrong bytes or a RangeError.
 */
export async function applyDeltas(base: Buffer, deltas: readonly Uint8Array[], size: number): Promise<Buffer> {
  const target = Buffer.alloc(size);
  for (const { at, length, start, source = base } of await combine(deltas)) {
    target.set(source.subarray(start, start + length), at);
  }
  return target;
}

/** By halves, since adding one delta at a time would go through all the pieces for each. */
async function combine(deltas: readonly Uint8Array[]): Promise<Piece[]> {
  if (deltas.length <= 1) return deltas.flatMap(piecesOf);
  const middle = deltas.length >> 1;
  const [older, newer] = [await combine(deltas.slice(0, middle)), await combine(deltas.slice(middle))];
  await pace();
  return newer.flatMap((piece) => (piece.source === undefined ? copiedPieces(older, piece) : piece));
}

function piecesOf(delta: Uint8Array): Piece[] {
  const view = new DataView(delta.buffer, delta.byteOffset, delta.length);
  const pieces: Piece[] = [];
  for (let offset = 0, at = 0; offset < delta.length;) {
    const field = (index: number): number => view.getUint32(offset + 4 * index, true);
    const [inserted, start, length] = [field(0), field(1), field(2)];
    if (inserted > 0) pieces.push({ at, length: inserted, start: offset + HEADER_BYTES, source: delta });
    if (length > 0) pieces.push({ at: at + inserted, length, start });
    at += inserted + length;
    offset += HEADER_BYTES + inserted;
  }
  return pieces;
}

/** What a copy takes from a version that is itself made of pieces. */
function copiedPieces(pieces: readonly Piece[], copy: Piece): Piece[] {
  const indexAt = (offset: number): number =>
    largestPassing(pieces.length - 1, (index) => (pieces[index]?.at ?? 0) <= offset);
  const end = copy.start + copy.length;
  return pieces.slice(indexAt(copy.start), indexAt(end - 1) + 1).map(({ at, length, start, source }) => {
    const from = Math.max(at, copy.start);
    return {
      at: copy.at + from - copy.start,
      length: Math.min(at + length, end) - from,
      start: start + from - at,
      source,
    };
  });
}
