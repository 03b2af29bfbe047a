import { shortHash } from "../../../base/hash.js";
import { listSome, showName } from "../../../base/wording.js";
import { hashOf, holdsSame, isSwap, pathsOf, type Step, type Swap } from "../journal/steps.js";
import type { BatchParts, Outcome } from "../landing/batch.js";
import { settleApplied } from "../landing/settling.js";
import { summarise } from "../planning/summary.js";
import type { ChangeResult } from "../types/draft.js";
import type { Amendment, AppliedChange } from "../types/plug-ins.js";
import { type CaptureParts, Snapshot } from "./snapshot.js";

type Parts = BatchParts & CaptureParts;

const positionOf = (changeId: string): number => Number(changeId.split("-")[1]);

/**
 * Lets a program rewrite the files of a change that has landed. What it wrote is journaled as a change of its own, so
 * that a crash loses nothing, and then folded into the first. Call it under the lock.
 */
export async function amend<T>(
  parts: Parts,
  result: ChangeResult<T>,
  landed: AppliedChange,
  work: Amendment,
): Promise<Outcome<T>> {
  const { call, files, changeId } = landed;
  await settleApplied(parts.journal, parts.mounts);
  // The change has landed, so its caller's leaving stops nothing.
  const snapshot = new Snapshot(parts, { ...call, signal: new AbortController().signal });
  await snapshot.keep(files.filter(({ kind }) => kind === "file").map(({ path }) => path));
  const said = (await work()) ?? [];
  const { result: rewrite } = await snapshot.record();
  const reported = { ...result, notes: [...result.notes, ...said] };
  if (rewrite.changeId === null) return { result: reported, landed };

  const [first, second] = [positionOf(changeId), positionOf(rewrite.changeId)];
  const rewritten = parts.journal.steps(second).filter(isSwap);
  const names = listSome(rewritten.map(({ path }) => showName(path)));
  const steps = folded(parts.journal.steps(first), rewritten);
  if (steps === undefined) {
    const note = `A hook then rewrote ${names}, as change ${rewrite.changeId}. Read that before you edit again.`;
    return { result: { ...reported, notes: [...reported.notes, note] }, landed };
  }

  const summary = await summarise(
    steps.map((step) => ({ step })),
    { defaultEncoding: parts.defaultEncoding, dryRun: false, open: (hash) => parts.journal.contents.open(hash) },
  );
  const notes = [...new Set([...reported.notes, `A hook rewrote ${names}, as the diff shows.`, ...summary.notes])];
  const amended = { ...reported, ...summary, notes };
  parts.journal.store.transaction(() => {
    parts.journal.replaceSteps(first, { caller: call.caller, tool: call.tool, steps });
    parts.journal.discard(second);
    parts.requests.keep(call, amended, first);
  });
  for (const { path, before, after } of rewritten) {
    const sight = parts.sights.of(call.caller, path);
    if (sight?.hash === shortHash(hashOf(before) ?? ""))
      parts.sights.wrote(call.caller, path, { ...sight, hash: shortHash(hashOf(after) ?? "") });
  }
  // What the plan wrote is no longer what those files hold.
  const current = files.map((file) =>
    rewritten.some(({ path }) => path === file.path) ? { ...file, after: undefined } : file,
  );
  return { result: amended, landed: { ...landed, files: current } };
}

/** The steps with each rewrite as their outcome. Undefined after a move or an append, or when another change came between. */
function folded(steps: readonly Step[], rewrites: readonly Swap[]): Step[] | undefined {
  const lastOn = new Map(steps.flatMap((step, index) => pathsOf(step).map((path) => [path, index] as const)));
  const result = [...steps];
  for (const { path, before, after } of rewrites) {
    const index = lastOn.get(path) ?? -1;
    const step = steps[index];
    if (step === undefined || !isSwap(step) || step.tail !== undefined) return undefined;
    if (before?.kind !== "file" || after?.kind !== "file" || !holdsSame(step.after, before)) return undefined;
    result[index] = { ...step, after };
  }
  return result;
}
