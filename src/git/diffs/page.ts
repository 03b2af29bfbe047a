import * as z from "zod";
import { cutToLength, pageBytes, replySize } from "../../base/budget.js";
import { sha256, shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import type { FileStatus } from "../types.js";

/** Where the next page starts. It names a file, not a number, so that changes to other files do not shift it. */
export const DIFF_POSITION = z.object({
  /** In a series, the commit. */
  section: z.string(),
  path: z.string(),
  /** How much of that file's patch was shown. `hash` tells whether the patch has changed since. */
  offset: z.number().int().min(0),
  hash: z.string(),
});
export type DiffPosition = z.output<typeof DIFF_POSITION>;

export interface DiffFile extends Omit<FileStatus, "staged"> {
  /** In a series, the commit that made this change. */
  readonly commit?: string;
  /** Lines. Absent for a binary file. */
  readonly added?: number;
  readonly removed?: number;
}

/** The JSON quotes that `replySize` counts for each line, although a page's text has only one pair. */
const QUOTES = 2;

function countLines(patch: string): Pick<DiffFile, "added" | "removed"> {
  const counts = { added: 0, removed: 0 };
  let isInHunk = false;
  for (let start = 0; start < patch.length; start = patch.indexOf("\n", start) + 1 || patch.length) {
    const sign = patch[start];
    if (!isInHunk && patch.startsWith("Binary files ", start)) return {};
    if (sign === "@" || sign === "d") isInHunk = sign === "@";
    else if (isInHunk && sign === "+") counts.added++;
    else if (isInHunk && sign === "-") counts.removed++;
  }
  return counts;
}

/** One reply's worth of a diff. */
export class DiffPage {
  text = "";
  readonly files: DiffFile[] = [];
  next: DiffPosition | undefined;
  private room: number = pageBytes();
  private readonly remarks = new Set<string>();
  private cutLines = 0;

  /** @param isStat Whether to list files without their patches. */
  constructor(
    readonly start: DiffPosition | undefined,
    private readonly isStat: boolean,
  ) {}

  get notes(): string[] {
    const cut = `${count(this.cutLines, "line")} cut at ${LIMITS.lineCharacters} characters, marked […]. read_file has the rest.`;
    return [...this.remarks, ...(this.cutLines > 0 ? [cut] : [])];
  }

  note(notes: readonly string[]): void {
    for (const note of notes) this.remarks.add(note);
  }

  /**
   * Adds what is left of a file's patch, as far as it fits. Once `next` is set, the page is full.
   * @param heading A line to put above the patch.
   */
  add(section: string, file: DiffFile, patch: string, heading = ""): void {
    const { path } = file;
    const stopAt = (offset: number): void => {
      this.next = { section, path, offset, hash: offset === 0 ? "" : shortHash(sha256(patch)) };
    };
    const text = this.isStat ? "" : heading + patch;
    let offset = this.offsetIn(section, path, patch);
    const listed = { ...file, ...countLines(patch) };
    // A small patch reads better whole on the next page than torn in two.
    const wouldTear = this.files.length > 0 && text.length < pageBytes() / 4 && text.length * 1.2 > this.room;
    if (wouldTear || !this.take(replySize(listed) + 1)) return stopAt(offset);

    this.files.push(listed);
    while (offset < text.length) {
      const end = text.indexOf("\n", offset) + 1 || text.length;
      const isLong = end - offset > LIMITS.lineCharacters + 2;
      const whole = text.slice(offset, end);
      const line = isLong ? `${cutToLength(whole, LIMITS.lineCharacters + 1)}[…]\n` : whole;
      if (!this.take(replySize(line) - QUOTES) && this.text !== "") {
        if (offset === 0) this.files.pop();
        return stopAt(offset);
      }
      this.cutLines += Number(isLong);
      this.text += line;
      offset = end;
    }
  }

  private take(bytes: number): boolean {
    if (bytes > this.room) return false;
    this.room -= bytes;
    return true;
  }

  private offsetIn(section: string, path: string, patch: string): number {
    const { start } = this;
    if (start?.section !== section || start.path !== path || start.offset === 0) return 0;
    if (start.hash === shortHash(sha256(patch))) return start.offset;
    this.note([`${showName(path)} changed since the last page, so its diff starts again.`]);
    return 0;
  }
}
