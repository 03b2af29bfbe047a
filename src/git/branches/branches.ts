import { cutToLength } from "../../base/budget.js";
import { BatonError, invalid } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { isWithin } from "../../base/paths.js";
import { showName } from "../../base/wording.js";
import type { GitContext } from "../context.js";
import { resolveRef } from "../history/refs.js";

export interface Branch {
  /** For a remote's branch, such as `origin/main`. */
  readonly name: string;
  readonly commit: string;
  readonly current?: boolean;
  readonly remote?: boolean;
  readonly upstream?: string;
}

const FORMAT = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(upstream:short)%00%(symref)";
/** What git forbids in a branch's name, and names that would be read as an option or as another kind of ref. */
const NOT_A_BRANCH =
  /^[-+]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(^|\/)(\.|\/|$)|\.lock(\/|$)|\.$|^(@|(\w+_)?HEAD|[0-9a-f]{40,})$|^refs\//u;
const LONGEST_NAME = 200;

/** Local branches first. */
export async function listBranches(git: GitContext): Promise<Branch[]> {
  const listing = await git.run(["for-each-ref", FORMAT, "refs/heads", "refs/remotes"]);
  return listing.split("\n").flatMap((line) => {
    const [ref = "", commit, head, upstream, pointsTo] = line.split("\0");
    if (commit === undefined || pointsTo) return [];
    const name = ref.replace(/^refs\/\w+\//, "");
    const marks = { ...(head === "*" && { current: true }), ...(ref.startsWith("refs/remotes/") && { remote: true }) };
    return { name, commit, ...marks, ...(upstream && { upstream }) };
  });
}

export function noSuchBranch(name: string, branches: readonly Branch[]): BatonError {
  const near = nearest(
    name,
    branches.filter(({ remote }) => !remote).map((branch) => branch.name),
  );
  return new BatonError(
    "NOT_FOUND",
    `There is no local branch ${showName(cutToLength(name, LONGEST_NAME))}.`,
    near === undefined ? 'Make one with action "create", or see action "list".' : `Did you mean ${showName(near)}?`,
  );
}

/** @param reserved Names that the caller gives another meaning in refs. */
export async function checkNewBranch(git: GitContext, name: string, reserved: RegExp): Promise<void> {
  if (name.length > LONGEST_NAME || NOT_A_BRANCH.test(name) || reserved.test(name)) {
    throw invalid(
      `${JSON.stringify(cutToLength(name, 80))} cannot be the name of a branch.`,
      "Use letters, digits, - and /, as in feature/login.",
    );
  }
  const isInTheWay = (other: string): boolean => isWithin(name, other) || isWithin(other, name);
  const taken = (await listBranches(git)).find((branch) => !branch.remote && isInTheWay(branch.name));
  if (taken !== undefined) {
    throw new BatonError(
      "ALREADY_EXISTS",
      `There is already a branch ${showName(taken.name)}.`,
      "Switch to it, or choose another name.",
    );
  }
}

/** Gives the commit that the new branch points to. */
export async function createBranch(git: GitContext, name: string, reserved: RegExp, from = "HEAD"): Promise<string> {
  await checkNewBranch(git, name, reserved);
  const commit = await resolveRef(git, from);
  await git.run(["update-ref", "-m", `branch: Created from ${from}`, `refs/heads/${name}`, commit, ""]);
  return commit;
}

/** Gives the commit that the branch pointed to. */
export async function deleteBranch(git: GitContext, name: string): Promise<string> {
  checkWholeRepository(git, "delete a branch");
  const branches = await listBranches(git);
  const branch = branches.find((candidate) => !candidate.remote && candidate.name === name);
  if (branch === undefined) throw noSuchBranch(name, branches);
  const args = ["branch", "--delete", "--", name];
  const completed = await git.attempt(args);
  if (completed.exitCode === 0) return branch.commit;
  if (/not fully merged/.test(completed.stderr)) {
    const message = `${showName(name)} has commits that are not merged, which deleting it would discard.`;
    throw new BatonError("CONFLICT", message, "Merge it first, or leave it.");
  }
  if (!/checked out at|used by worktree/.test(completed.stderr)) throw git.failure(args, completed);
  const where = branch.current ? "here" : "in another worktree";
  throw new BatonError(
    "CONFLICT",
    `${showName(name)} is checked out ${where}.`,
    "It can be deleted once that has switched to another branch.",
  );
}

/**
 * Refuses an action that would reach beyond the root, or beyond the caller's paths.
 * @param action Such as `switch branches`.
 */
export function checkWholeRepository(git: GitContext, action: string): void {
  if (git.location.kind === "subfolder") {
    const message = `Cannot ${action}: the root is only a subfolder of its repository, and this would reach beyond it.`;
    throw new BatonError("FORBIDDEN", message, "Ask the owner to do it.");
  }
  checkNoPathLimits(git, action);
}

export function checkNoPathLimits({ workspace }: GitContext, action: string): void {
  if (workspace.principal.paths !== undefined) {
    const message = `Cannot ${action}: this credential is limited to some paths, and this would reach beyond them.`;
    throw new BatonError("FORBIDDEN", message, "Ask the owner, or an agent without path limits, to do it.");
  }
}
