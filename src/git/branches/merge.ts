import { BatonError } from "../../base/errors.js";
import { listSome, showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { Checkout } from "../checkout.js";
import { makeCommit } from "../commits/commit.js";
import { mergeBase, resolveRef } from "../history/refs.js";
import { gitUnavailable } from "../running/installation.js";
import { hookNotes, signingNotes } from "../skipped.js";
import { moveHead, prepareToMove } from "./move-head.js";
import { settleRecord } from "./record-clash.js";
import type { Arrival } from "./switch.js";

/**
 * Merges in memory, and only then moves to the result. So a conflict changes nothing, where git's own merge would leave
 * markers in files that other agents are using, and block their commits.
 * @param label How to name `ref` to people.
 */
export async function merge(checkout: Checkout, held: Exclusive, ref: string, label = ref): Promise<Arrival> {
  const action = `merge ${showName(label)}`;
  const status = await prepareToMove(checkout, action);
  const { branch, commit: ours } = status;
  const theirs = await resolveRef(checkout, ref);
  const base = ours === null ? null : await mergeBase(checkout, ours, theirs);
  if (ours !== null && base === theirs) return { outcome: "up to date", branch, commit: ours, notes: [] };
  if (checkout.site.config.isOn("merge.verifysignatures")) {
    const message = `Cannot ${action}: merge.verifySignatures is set, and signatures are not checked here.`;
    throw new BatonError("GIT_FAILED", message, "Ask the owner to merge with git.");
  }

  const isFastForward = ours === null || base === ours;
  const message = `Merge ${label}${branch === null ? "" : ` into ${branch}`}\n`;
  const target = isFastForward
    ? theirs
    : await makeCommit(checkout, await mergeTrees(checkout, ours, theirs, action), [ours, theirs], message);
  const switchArguments = branch === null ? ["--detach", target] : ["--no-track", "--force-create", branch, target];
  const { change, notes } = await moveHead(checkout, held, { action, status, target, switchArguments });

  const hooks = isFastForward ? ["post-merge"] : ["pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge"];
  const skipped = [...(await hookNotes(checkout, hooks)), ...(isFastForward ? [] : signingNotes(checkout))];
  return {
    outcome: isFastForward ? "fast-forward" : "merged",
    branch,
    commit: target,
    change,
    notes: [...notes, ...skipped],
  };
}

async function mergeTrees(checkout: Checkout, ours: string, theirs: string, action: string): Promise<string> {
  const args = ["merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs];
  const completed = await checkout.attempt(args);
  const [tree = "", ...records] = completed.stdout.toString().split("\0").filter(Boolean);
  if (completed.exitCode === 0) return tree;
  if (/usage: git merge-tree|unknown rev --write-tree/.test(completed.stderr)) {
    throw gitUnavailable("Merging branches that have diverged needs git 2.38 or later.");
  }
  if (completed.exitCode !== 1 || tree === "") throw checkout.failure(args, completed);

  const stages = records.map((record) => {
    const [, mode = "", id = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(record) ?? [];
    return { mode, id, stage, path };
  });
  const { tree: withRecord, settled } = await settleRecord(checkout, tree, stages);
  const conflicted = [...new Set(stages.map(({ path }) => path))].filter((path) => !settled.includes(path));
  if (settled.length > 0 && conflicted.length === 0) return withRecord;

  const conflicts = conflicted
    .flatMap((path) => checkout.nameOf(path) ?? [])
    .filter((name) => checkout.workspace.allows(name, "read"));
  const { skippedMergeDrivers } = checkout.site.safeguards;
  const drivers = listSome(skippedMergeDrivers.map(showName));
  throw new BatonError(
    "CONFLICT",
    `Cannot ${action}: both sides changed ${listSome(conflicts.map(showName), 20) || "files that are closed to agents"}. Nothing was changed.` +
      (drivers === "" ? "" : ` Merge drivers not listed in GIT_FILTERS did not run: ${drivers}.`),
    `See the other side with git_diff from "HEAD...${theirs.slice(0, 12)}". Commit its version of the clashing lines here, merge again, and then put back what you need.`,
    { details: { conflicts: conflicts.slice(0, 100) } },
  );
}
