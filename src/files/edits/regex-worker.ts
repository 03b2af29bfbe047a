import { serveJobs } from "../../base/process/worker-jobs.js";
import { type PatternEdit, patternSplices } from "../../base/text/replace-pattern.js";
import type { Splice } from "../../base/text/splices.js";

export interface NamedText {
  readonly path: string;
  readonly text: string;
}

const jobs = {
  replace: ({ files, edit }: { files: readonly NamedText[]; edit: PatternEdit }): Splice[][] =>
    files.map(({ path, text }) => patternSplices(text, edit, path)),
};

export type RegexJobs = typeof jobs;

serveJobs(jobs);
