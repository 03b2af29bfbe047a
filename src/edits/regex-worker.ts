import { makeRoomFor } from "../process/large-loads.js";
import { serveJobs } from "../process/worker-jobs.js";
import { type PatternEdit, patternSplices } from "../text/replace-pattern.js";
import type { Splice } from "../text/splices.js";

export interface NamedText {
  readonly path: string;
  readonly text: string;
}

const jobs = {
  replace: ({ files, edit }: { files: readonly NamedText[]; edit: PatternEdit }): Splice[][] =>
    files.map(({ path, text }) => {
      makeRoomFor(text.length);
      return patternSplices(text, edit, path);
    }),
};

export type RegexJobs = typeof jobs;

serveJobs(jobs);
