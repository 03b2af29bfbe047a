import { DAY, SECOND } from "../../base/clock.js";
import { addTo } from "../../base/collections.js";
import { pace } from "../../base/pace.js";
import { lineage } from "../../base/paths.js";
import type { Moment, Timeline } from "../../files/changes/changes.js";
import { RAW_LOG } from "../authorship/recent-commits.js";
import type { GitContext } from "../context.js";
import type { CommitSummary } from "../types.js";

export type NamedCommit = Pick<CommitSummary, "commit" | "subject">;

/** A commit's version of one file. */
interface Committed {
  readonly commit: string;
  readonly time: number;
  /** Empty where the commit deleted the file. */
  readonly id: string;
}

/** The commits of the current branch that brought in a marked step of these timelines, newest first. */
export async function commitsHolding(git: GitContext, timelines: readonly Timeline[]): Promise<NamedCommit[]> {
  const byPath = new Map(timelines.map(({ path, moments }) => [path, moments]));
  const start = timelines.reduce((least, { moments }) => Math.min(least, moments[0]?.time ?? least), Date.now());
  // A commit that is checked out, and so journaled, is older than its step.
  const since = `--since=${new Date(start - DAY).toISOString()}`;
  const commits: NamedCommit[] = [];
  const versions = new Map<string, Committed[]>();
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
  newestFirst: readonly Committed[],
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
  const hash = git.objectHash("blob", content.size);
  for await (const chunk of content.read()) hash.update(chunk);
  return hash.digest("hex");
}
