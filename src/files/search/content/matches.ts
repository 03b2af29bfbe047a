import { continuesCharacter, cutToLength } from "../../../base/budget.js";
import { LIMITS } from "../../../base/limits.js";
import type { FoundLine } from "./match-texts.js";

export interface Match {
  readonly path: string;
  readonly line: number;
  /** The line, or with `…` the part of it around the hit. */
  readonly text: string;
  readonly before?: string[];
  readonly after?: string[];
}

/** The last thing that a page held. A search by file or name has no use for `line`. */
export interface SearchPosition {
  readonly path: string;
  readonly line: number;
}

const LEAD_BYTES = 100;

function excerpt({ bytes, hit = 0 }: FoundLine): string {
  const most = LIMITS.matchCharacters;
  const textFrom = (start: number): string => bytes.toString("utf8", start, start + 4 * most + 4);
  const opening = textFrom(0);
  if (opening.length <= most) return opening;
  let start = hit < 2 * LEAD_BYTES || hit >= bytes.length ? 0 : hit - LEAD_BYTES;
  while (start < hit && continuesCharacter(bytes[start])) start++;
  const text = textFrom(start);
  return `${start > 0 ? "…" : ""}${cutToLength(text, most)}${text.length > most ? "…" : ""}`;
}

/** Gathers the first matches after a position from lines that come in order, each with its context. */
export class MatchCollector {
  readonly found: Match[] = [];
  /** Whether a match came for which there was no room. */
  overflowed = false;
  private recent: FoundLine[] = [];

  constructor(
    private readonly most: number,
    private readonly context: number,
    private readonly after: SearchPosition | undefined,
  ) {}

  /** Says whether more lines are wanted. */
  add(next: FoundLine): boolean {
    const { path, line } = next;
    const isNear = (other: SearchPosition): boolean => other.path === path && line - other.line <= this.context;
    const waiting = this.context === 0 ? [] : this.found.slice(-this.context).filter(isNear);
    for (const match of waiting) match.after?.push(excerpt(next));
    this.recent = this.recent.filter(isNear);

    if (next.hit !== undefined && (path !== this.after?.path || line > this.after.line)) {
      const context = this.context > 0 && { before: this.recent.map(excerpt), after: [] };
      if (this.found.length < this.most) this.found.push({ path, line, text: excerpt(next), ...context });
      else this.overflowed = true;
    }
    if (this.context > 0) this.recent.push(next);
    return !this.overflowed || waiting.some((match) => line - match.line < this.context);
  }
}
