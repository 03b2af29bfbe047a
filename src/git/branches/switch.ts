import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { ChangeResult, Exclusive } from "../../files/changes/changes.js";
import type { GitContext } from "../context.js";
import { checkRef } from "../history/refs.js";
import { hookNotes } from "../skipped.js";
import { type Branch, listBranches, noSuchBranch } from "./branches.js";
import { moveHead, prepareToMove } from "./move-head.js";

export interface BranchUpdate {
  readonly outcome: "switched" | "up to date" | "fast-forward" | "merged";
  readonly branch: string | null;
  readonly commit: string;
  /** Absent when HEAD stayed where it was, and when too many files changed to journal. */
  readonly change?: ChangeResult;
  readonly notes: readonly string[];
}

/** A name that only one remote has gets a local branch that follows it, as with git itself. */
export async function switchBranch(git: GitContext, name: string, held: Exclusive): Promise<BranchUpdate> {
  checkRef(name);
  const action = `switch to ${showName(name)}`;
  const status = await prepareToMove(git, action);
  const branch = choose(await listBranches(git), name);
  if (branch.current) return { outcome: "up to date", branch: name, commit: branch.commit, notes: [] };
  if (status.branch === null) await checkOnSomeBranch(git, action);

  const switchArguments = branch.remote ? ["--create", name, "--track", `refs/remotes/${branch.name}`] : [name];
  const { change, notes } = await moveHead(git, held, { action, status, target: branch.commit, switchArguments });
  const skipped = await hookNotes(git, ["post-checkout"]);
  return { outcome: "switched", branch: name, commit: branch.commit, change, notes: [...notes, ...skipped] };
}

function choose(branches: readonly Branch[], name: string): Branch {
  const local = branches.find((branch) => !branch.remote && branch.name === name);
  const [only, another] = branches.filter((branch) => branch.remote && branch.name.replace(/^[^/]+\//, "") === name);
  const chosen = local ?? (another === undefined ? only : undefined);
  if (chosen === undefined) throw noSuchBranch(name, branches);
  return chosen;
}

async function checkOnSomeBranch(git: GitContext, action: string): Promise<void> {
  const stranded = await git.run([
    "rev-list",
    "--max-count=1",
    "HEAD",
    "--not",
    "--branches",
    "--tags",
    "--remotes",
    "--",
  ]);
  if (stranded === "") return;
  throw new BatonError(
    "CONFLICT",
    `Cannot ${action}: HEAD is detached, and has commits on no branch that would be lost.`,
    'Keep them first, with action "create" and a name.',
  );
}
