// A PDF has no lines or words, only pieces of text at positions. Raised text shows in nothing but its position.
import { inScript, markScripts, type ScriptPosition } from "../superscripts.js";

/** A piece of text as the PDF library gives it. */
interface TextItem {
  readonly str: string;
  readonly dir: string;
  readonly transform: readonly number[];
  readonly width: number;
  readonly hasEOL: boolean;
}

/** Positions are in points from the bottom left of the page, and `y` is the baseline. */
export interface Piece {
  readonly text: string;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly endsLine: boolean;
  readonly script?: ScriptPosition | undefined;
}

const MOST_MARK_CHARACTERS = 3;

const sizeOf = ({ transform: [, , upX = 0, upY = 0] }: TextItem): number => Math.hypot(upX, upY);

/** How far an item stands above another's baseline, in units of the other's size, however the text is turned. */
function riseOver({ transform: [, , , , x = 0, y = 0] }: TextItem, base: TextItem): number {
  const [, , upX = 0, upY = 0, baseX = 0, baseY = 0] = base.transform;
  return ((x - baseX) * upX + (y - baseY) * upY) / sizeOf(base) ** 2;
}

const isSmaller = (item: TextItem, base: TextItem): boolean => sizeOf(item) < sizeOf(base) * 0.9;

function scriptBeside(item: TextItem, base: TextItem): ScriptPosition | undefined {
  const rise = riseOver(item, base);
  if (isSmaller(item, base))
    return rise > 0.2 && rise < 0.9 ? "raised" : rise < -0.05 && rise > -0.6 ? "lowered" : undefined;
  const isMark = item.str.length <= MOST_MARK_CHARACTERS && !isSmaller(base, item);
  return isMark && rise > 0.25 && rise < 0.9 ? "raised" : undefined;
}

const touch = (first: TextItem | undefined, second: TextItem | undefined): boolean =>
  first?.hasEOL === false && /\S$/.test(first.str) && /^\S/.test(second?.str ?? "");

/** The library puts no gap between separate drawings, such as the values of a form that was flattened. */
function gapBetween(item: TextItem, next: TextItem | undefined): "line" | "space" | undefined {
  if (next === undefined || !touch(item, next)) return undefined;
  const size = Math.max(sizeOf(item), sizeOf(next));
  if (Math.abs(riseOver(next, item)) * sizeOf(item) > size) return "line";
  const [[, , , , x = 0, y = 0], [, , , , nextX = 0, nextY = 0]] = [item.transform, next.transform];
  return Math.hypot(nextX - x, nextY - y) > Math.max(item.width, next.width) + size ? "space" : undefined;
}

export function piecesOf(items: readonly TextItem[]): Piece[] {
  // The last item that stood on the baseline.
  let base: TextItem | undefined;
  return items.map((item, index) => {
    const next = items[index + 1];
    let script = base && touch(items[index - 1], item) ? scriptBeside(item, base) : undefined;
    // A mark may also come first, as at the start of its footnote.
    if (next && touch(item, next) && isSmaller(item, next)) script ??= scriptBeside(item, next);
    if (script === undefined) base = item;
    const [, , , , x = 0, y = 0] = item.transform;
    // In vertical writing each piece stands below the last.
    const gap = item.dir === "ttb" ? undefined : gapBetween(item, next);
    const text = gap === "space" ? `${item.str} ` : item.str;
    return { text, x, y, width: item.width, endsLine: item.hasEOL || gap === "line", script };
  });
}

export function joinPieces(pieces: readonly Piece[]): string {
  return markScripts(
    pieces.map(({ text, script, endsLine }) => inScript(text, script) + (endsLine ? "\n" : "")).join(""),
  );
}
