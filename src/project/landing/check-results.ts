// Where each check has passed and failed before, which tells a flaky check and a broken branch from broken work.

import type { Call } from "../../base/caller.js";
import { sha256, shortHash } from "../../base/hash.js";
import type { CheckTarget } from "../../execution/checks/checks.js";
import type { CommitWithFiles } from "../../git/history/commits.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import { oneLine, shortCommit } from "../wording.js";
import type { Check } from "./proposal.js";

/** The latest commits on which a command is known to have passed and failed. */
interface Results {
  readonly passed?: string;
  readonly failed?: string;
  /** The same for the branch itself. */
  readonly failedOnTip?: string;
}

const RESULTS = "checks.results";
const MOST_COMMANDS = 50;
export const MOST_SUSPECTS = 200;
export const FAILS_ON_TIP = "It already fails on the tip of the branch, without this work";

/** Tries the branch without the work, unless the result is known. */
export async function failureOnTip(project: Project, call: Call, check: Check, target: CheckTarget): Promise<string[]> {
  const { repository, tip } = target;
  if (tip === null) return [];
  const onTip = { ...target, commit: tip };
  const { passed, failedOnTip } = resultsOf(project, check);
  if (!(await hasSameCode(onTip, target.commit)) && !(await hasSameCode(onTip, failedOnTip))) {
    if (await hasSameCode(onTip, passed)) return [];
    const { failure, changed } = await (await project.services.checks()).run(call, [check], onTip);
    await changed();
    if (failure !== undefined && failure.script === undefined) return [];
    noteResults(project, check, failure ? { failedOnTip: tip } : { passed: tip });
    if (failure === undefined) return [];
  }

  // A candidate that passed is on no branch, but its parent is, and the commit that landed it has the same files.
  const range = passed === undefined ? tip : `${passed}..${tip}`;
  const suspects: CommitWithFiles[] = [];
  for (const commit of await repository.commitsIn(range, "--first-parent", `--max-count=${MOST_SUSPECTS}`)) {
    if (commit.files.every((path) => RECORD_FILES.includes(path))) continue;
    if (await hasSameCode({ ...target, ...commit }, passed)) break;
    if (suspects.unshift(commit) > 5 || passed === undefined) break;
  }
  const shown = suspects.map(({ commit, subject }) => `${shortCommit(commit)} (${oneLine(subject, 60)})`);
  const since =
    passed === undefined || suspects.length > 5
      ? `at least since ${shown.at(-1)}`
      : `since ${shown.length > 1 ? "one of " : ""}${shown.join(", ")}`;
  if (check.owner === "task" && passed === undefined)
    return [`${FAILS_ON_TIP}, at ${shown[0] ?? shortCommit(tip)}, as a check of new work would.`];
  return [`${FAILS_ON_TIP}${shown.length > 0 ? `, ${since}` : ""}. Work that mends it can land.`];
}

export async function hasSameCode(target: CheckTarget | undefined, commit: string | undefined): Promise<boolean> {
  if (target === undefined || commit === undefined) return false;
  // Git prunes a commit that never landed.
  return target.repository.matches(target.commit, { commit, except: RECORD_FILES }).catch(() => false);
}

const allResults = ({ store }: Project): [string, Results][] =>
  JSON.parse(store.metadata(RESULTS) ?? "[]") as [string, Results][];
const keyOf = ({ command }: Check): string => shortHash(sha256(command));

export function resultsOf(project: Project, check: Check): Results {
  return new Map(allResults(project)).get(keyOf(check)) ?? {};
}

export function noteResults(project: Project, check: Check, results: Results): void {
  const others = allResults(project).filter(([key]) => key !== keyOf(check));
  const all = [...others, [keyOf(check), { ...resultsOf(project, check), ...results }]].slice(-MOST_COMMANDS);
  project.store.setMetadata(RESULTS, JSON.stringify(all));
}
