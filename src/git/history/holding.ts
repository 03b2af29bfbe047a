// Which commits hold the versions of files that the journal has.
import { DAY, SECOND } from "../../base/clock.js";
import { addTo } from "../../base/collections.js";
import { pace } from "../../base/pace.js";
import { lineage } from "../../base/paths.js";
import type { Moment, Timeline, Version } from "../../files/changes/changes.js";
import type { Content } from "../../files/changes/journal/content.js";
import { RAW_LOG } from "../authorship/recent-commits.js";
import type { GitContext } from "../context.js";
import { batchesOf } from "../running/batches.js";
import type { CommitSummary } from "../types.js";

export type NamedCommit = Pick<CommitSummary, "commit" | "subject">;

/** A commit's version of one file. */
interface CommittedVersion {
  readonly commit: string;
  readonly time: number;
  /** Empty where the commit deleted the file. */
  readonly id: string;
}

/** Those versions whose exact bytes a commit on some branch or tag holds. A loose object would not do: git prunes it. */
export async function committedAmong(git: GitContext, versions: readonly Version[]): Promise<Version[]> {
  const committed: Version[] = [];
  for (const batch of batchesOf(versions)) {
    const paths = git.only(...batch.map(({ path }) => path));
    const listing = await git.run(["rev-list", "--objects", "--no-object-names", "--branches", "--tags", ...paths]);
    const reachable = new Set(listing.split("\n"));
    for (const version of batch) if (reachable.has(await idOfContent(git, version))) committed.push(version);
  }
  return committed;
}

/** The commits of the current branch that brought in a marked step of these timelines, newest first. */
export async function commitsHolding(git: GitContext, timelines: readonly Timeline[]): Promise<NamedCommit[]> {
  const byPath = new Map(timelines.map(({ path, moments }) => [path, moments]));
  const start = timelines.reduce((least, { moments }) => Math.min(least, moments[0]?.time ?? least), Date.now());
  // A commit that is checked out, and so journaled, is older than its step.
  const since = `--since=${new Date(start - DAY).toISOString()}`;
  const commits: NamedCommit[] = [];
  const versions = new Map<string, CommittedVersion[]>();
  let header = { commit: "", time: 0 };
  let id: string | undefined;
  for await (const field of git.stream([...RAW_LOG, "--format=%H %ct %s", since, "HEAD", ...git.only()])) {
    const [first = "", time, ...rest] = field.trim().split(" ");
    if (id !== undefined) {
      const path = git.nameOf(field) ?? "";
      if (lineage(path).some((name) => byPath.has(name))) addTo(versions, path, { ...header, id });
      id = undefined;
    } else if (first.startsWith(":")) id = rest[1]?.replace(/^0+$/, "");
    else {
      header = { commit: first, time: Number(time) * SECOND };
      commits.push({ commit: first, subject: rest.join(" ") });
    }
  }

  const holding = new Set<string>();
  for (const [path, committed] of versions) {
    // A moved folder has one timeline for all that it holds.
    for (const moments of lineage(path).map((name) => byPath.get(name) ?? []))
      for (const commit of await holdersAmong(git, committed, moments)) holding.add(commit);
  }
  return commits.filter(({ commit }) => holding.has(commit));
}

/** Places each commit on the timeline by its content. One that a person or a git filter had a hand in goes by its time. */
async function holdersAmong(
  git: GitContext,
  newestFirst: readonly CommittedVersion[],
  moments: readonly Moment[],
): Promise<string[]> {
  const firstWith = new Map<string | undefined, number>();
  for (const [index, moment] of [...moments.entries()].toReversed()) firstWith.set(await idOf(git, moment), index);
  let last = Infinity;
  const places = newestFirst.map(({ id, time }) => {
    last = Math.min(last, firstWith.get(id) ?? moments.findLastIndex((moment) => moment.time < time));
    return last;
  });
  const holders = newestFirst.filter((_, at) =>
    moments.slice((places[at + 1] ?? -1) + 1, (places[at] ?? -1) + 1).some(({ isMarked }) => isMarked),
  );
  return holders.map(({ commit }) => commit);
}

async function idOf(git: GitContext, moment: Moment): Promise<string | undefined> {
  await pace(git.call.signal);
  const content = moment.content();
  if (!content) return content === null ? "" : undefined;
  return idOfContent(git, content);
}

async function idOfContent(git: GitContext, content: Pick<Content, "size" | "read">): Promise<string> {
  const hash = git.objectHash("blob", content.size);
  for await (const chunk of content.read()) hash.update(chunk);
  return hash.digest("hex");
}
