import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { JobWorker } from "../../base/process/worker.js";
import type { Splice } from "../../base/text/splices.js";
import type { Edit, RegexEdit } from "./operations.js";
import type { NamedText, RegexJobs } from "./regex-worker.js";

const regexWorker = new JobWorker<RegexJobs>({
  script: "files/edits/regex-worker.js",
  activity: "The regular expression",
  suggestion: "Simplify it. A repeat within a repeat, as in (a+)+, is the usual cause.",
  seconds: LIMITS.regexSeconds,
  memoryBytes: 8 * LIMITS.editableBytes,
});

export function isSlow(edit: Edit): boolean {
  return ["regex", "section", "symbol"].includes(edit.op) || ("glob" in edit && edit.glob !== undefined);
}

/**
 * The results of one call's slow work, by edit and by the text that it was done on. A plan that has any runs once
 * before the write lock, so under the lock it finds them here, unless a file changed in between.
 */
export class SlowWork {
  private readonly results = new Map<Edit, Map<string, Promise<unknown>>>();

  constructor(readonly signal: AbortSignal) {}

  once<T>(edit: Edit, path: string, text: string, work: () => Promise<T>): Promise<T> {
    const ofEdit = this.results.get(edit) ?? new Map<string, Promise<unknown>>();
    const key = `${sha256(text)} ${path}`;
    const result = (ofEdit.get(key) as Promise<T> | undefined) ?? work();
    this.results.set(edit, ofEdit.set(key, result));
    return result;
  }

  patternSplices(edit: RegexEdit, path: string, text: string): Promise<Splice[]> {
    const run = (): Promise<Splice[][]> => regexWorker.run("replace", { files: [{ path, text }], edit }, this.signal);
    return this.once(edit, path, text, async () => (await run()).flat());
  }

  /** The files that have a match. For small ones a trip to the worker costs more than the search, so they share one. */
  async filterByPattern<File extends NamedText>(edit: RegexEdit, files: readonly File[]): Promise<File[]> {
    const texts = files.map(({ path, text }) => ({ path, text }));
    const found = await regexWorker.run("replace", { files: texts, edit }, this.signal);
    return files.filter(({ path, text }, index) => {
      const splices = found[index] ?? [];
      if (splices.length > 0) void this.once(edit, path, text, () => Promise.resolve(splices));
      return splices.length > 0;
    });
  }
}
