import * as z from "zod";
import { Budget } from "../../base/budget.js";
import type { GitContext } from "../context.js";
import { onlyInAnyCase } from "../respellings.js";
import type { CommitSummary, TrailedCommit } from "../types.js";
import { headOf, resolveRange, resolveRef } from "./refs.js";
import { walkLog, withTrailers } from "./walk.js";

/** A log's cursor. It keeps the hashes that the first page resolved, so that new commits do not shift the later pages. */
export const LOG_POSITION = z.object({
  revisions: z.string().regex(/^[0-9a-f]{40,64}(\.\.\.?[0-9a-f]{40,64})?$/),
  skip: z
    .number()
    .int()
    .min(0)
    .max(2 ** 31 - 1),
});
export type LogPosition = z.output<typeof LOG_POSITION>;

export interface LogRequest {
  /** A workspace name. */
  readonly path?: string | undefined;
  readonly ref?: string | undefined;
  readonly limit: number;
  readonly start?: LogPosition | undefined;
}

export interface LogPage {
  readonly commits: readonly CommitSummary[];
  readonly next?: LogPosition;
}

async function revisionsOf(git: GitContext, ref: string | undefined): Promise<string | null> {
  if (ref === undefined) return headOf(git);
  const range = await resolveRange(git, ref);
  return range === undefined ? resolveRef(git, ref) : `${range.from}${range.fromMergeBase ? "..." : ".."}${range.to}`;
}

/** Newest first. A credential with path limits sees only the commits that changed a file which it may read. */
export async function log(
  git: GitContext,
  { path = git.location.folder, ref, limit, start }: LogRequest,
): Promise<LogPage> {
  const revisions = start?.revisions ?? (await revisionsOf(git, ref));
  if (revisions === null) return { commits: [] };

  const { workspace } = git;
  const isLimited = workspace.principal.paths !== undefined;
  const isReadable = (gitPath: string): boolean => {
    const name = git.nameOf(gitPath);
    return name !== undefined && workspace.allows(name, "read");
  };
  let skip = start?.skip ?? 0;
  const extent = isLimited ? ["--name-only", "--no-renames", "--root"] : [`--max-count=${limit + 1}`];
  const commits: CommitSummary[] = [];
  const budget = new Budget();
  for await (const { summary, files } of walkLog(git, [
    ...extent,
    `--skip=${skip}`,
    revisions,
    ...onlyInAnyCase(git, path),
  ])) {
    if (!isLimited || files.some(isReadable)) {
      if (commits.length === limit || !budget.takeItem(summary)) return { commits, next: { revisions, skip } };
      commits.push(summary);
    }
    skip++;
  }
  return { commits };
}

export interface TrailerQuery {
  readonly value?: string;
  readonly limit?: number;
  /** Made of hashes and names of Baton's own. By default, all that is behind HEAD. */
  readonly range?: string | undefined;
  /** A time before which the search may end. */
  readonly since?: number | undefined;
}

/** The commits that carry a trailer, newest first. */
export async function findByTrailer(
  git: GitContext,
  key: string,
  { value, limit = Infinity, range = "HEAD", since }: TrailerQuery = {},
): Promise<TrailedCommit[]> {
  const found = [];
  const end = since === undefined ? [] : [`--since=${new Date(since).toISOString()}`];
  // --ignore-missing makes a branch with no commit yet an empty history.
  const args = ["--fixed-strings", `--grep=${key}: ${value ?? ""}`, "--ignore-missing", ...end, range, ...git.only()];
  for await (const record of walkLog(git, args)) {
    const commit = withTrailers(record);
    if (value === undefined ? key in commit.trailers : commit.trailers[key] === value) found.push(commit);
    if (found.length >= limit) break;
  }
  return found;
}
