import { serveJobs } from "../process/worker-jobs.js";
import { type PatternEdit, patternSplices } from "../text/replace-pattern.js";
import type { Splice } from "../text/splices.js";

const jobs = {
  replace: ({ text, edit, path }: { text: string; edit: PatternEdit; path: string }): Splice[] =>
    patternSplices(text, edit, path),
};

export type RegexJobs = typeof jobs;

serveJobs(jobs);
