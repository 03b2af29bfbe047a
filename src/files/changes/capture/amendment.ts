import { shortHash } from "../../../base/hash.js";
import { listSome, showName } from "../../../base/wording.js";
import type { BatchParts, ChangeOutcome } from "../applying/group-commit.js";
import { parseChangeId } from "../journal/journal.js";
import { blobsOf, type ChangeStep, hashOf, isSameContent, isSwap, pathsOf, type Swap } from "../journal/steps.js";
import { summarise } from "../planning/summary.js";
import type { Amender, Amendment, AppliedChange, ChangeResult, WithLock } from "../types.js";
import { type CaptureParts, CaptureSnapshot } from "./snapshot.js";

/** Runs each amender's work under the lock. A failure is only logged, since the change itself is applied already. */
export async function runAmenders<T>(
  parts: BatchParts & CaptureParts,
  amenders: readonly Amender[],
  withLock: WithLock,
  first: ChangeOutcome<T>,
): Promise<ChangeOutcome<T>> {
  let outcome = first;
  for (const amender of amenders) {
    const { result, applied } = outcome;
    const work = applied && amender(applied);
    if (applied === undefined || work === undefined) continue;
    try {
      outcome = await withLock(() => amend(parts, result, applied, work));
    } catch (error) {
      parts.log.error({ err: error, changeId: applied.changeId }, "A change could not be amended");
    }
  }
  return outcome;
}

/**
 * Lets a program rewrite the files of an applied change. What it wrote is journaled as a change of its own, so
 * that a crash loses nothing, and then folded into the first. Call it under the lock.
 */
async function amend<T>(
  parts: BatchParts & CaptureParts,
  result: ChangeResult<T>,
  applied: AppliedChange,
  work: Amendment,
): Promise<ChangeOutcome<T>> {
  const { call, files, changeId } = applied;
  await parts.journal.settleApplied();
  // The change is applied already, so cancelling the call must not stop this.
  const snapshot = new CaptureSnapshot(parts, { ...call, signal: new AbortController().signal });
  await snapshot.keep(files.filter(({ kind }) => kind === "file").map(({ path }) => path));
  const said = (await work()) ?? [];
  const { result: rewrite } = await snapshot.record();
  const reported = { ...result, notes: [...result.notes, ...said] };
  if (rewrite.changeId === null) return { result: reported, applied };

  const [first, second] = [parseChangeId(changeId).position, parseChangeId(rewrite.changeId).position];
  const original = parts.journal.steps(first);
  const rewritten = parts.journal.steps(second).filter(isSwap);
  const names = listSome(rewritten.map(({ path }) => showName(path)));
  const steps = folded(original, rewritten);
  if (steps === undefined) {
    const note = `A hook then rewrote ${names}, as change ${rewrite.changeId}. Read that before you edit again.`;
    return { result: { ...reported, notes: [...reported.notes, note] }, applied };
  }

  const planned = steps.map((step) => ({ step }));
  const summary = await summarise(planned, parts);
  const notes = [...new Set([...reported.notes, `A hook rewrote ${names}, as the diff shows.`, ...summary.notes])];
  const amended = { ...reported, ...summary, notes };
  parts.journal.store.transaction(() => {
    // In this order, the hook's output counts as the caller's writing. All other content stays whose it was.
    parts.journal.discard(second);
    const copied = new Set(original.flatMap(blobsOf));
    parts.journal.replaceSteps(first, { caller: call.caller, tool: call.tool, steps, copied });
    parts.requests.keep(call, amended, first);
  });
  for (const { path, before, after } of rewritten) {
    const version = parts.readVersions.of(call.caller, path);
    if (version?.hash === shortHash(hashOf(before) ?? ""))
      parts.readVersions.wrote(call.caller, path, { ...version, hash: shortHash(hashOf(after) ?? "") });
  }
  // Listeners must not be given the planned content of a file that the hook has rewritten since.
  const current = files.map((file) =>
    rewritten.some(({ path }) => path === file.path) ? { ...file, after: undefined } : file,
  );
  return { result: amended, applied: { ...applied, files: current } };
}

/**
 * The steps with each rewrite as their outcome. Undefined after a move or an append, or when another change came
 * between.
 */
function folded(steps: readonly ChangeStep[], rewrites: readonly Swap[]): ChangeStep[] | undefined {
  const lastOn = new Map(steps.flatMap((step, index) => pathsOf(step).map((path) => [path, index] as const)));
  const result = [...steps];
  for (const { path, before, after } of rewrites) {
    const index = lastOn.get(path) ?? -1;
    const step = steps[index];
    if (step === undefined || !isSwap(step) || step.tail !== undefined) return undefined;
    if (before?.kind !== "file" || after?.kind !== "file" || !isSameContent(step.after, before)) return undefined;
    result[index] = { ...step, after };
  }
  return result;
}
