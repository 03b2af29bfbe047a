import type { Call, Caller } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { CLOCK_LAG_MS } from "../../../base/fingerprint.js";
import { identityKey, identityOf } from "../../../base/identity.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf, lineage } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { ChangeOutcome } from "../applying/group-commit.js";
import type { BlobStore } from "../journal/blobs.js";
import type { Journal } from "../journal/journal.js";
import type { PendingBlobs } from "../journal/pending-blobs.js";
import { isMove, isSameContent, isSameState, type Swap } from "../journal/steps.js";
import { plannedFiles, summarise } from "../planning/summary.js";
import { Tree } from "../planning/tree.js";
import type { AppliedChange, Attribution, CaptureCandidate } from "../types.js";
import { type HashCache, type Observation, Observer } from "./observer.js";

/** What a capture knows at its start. It survives JSON, and the content that it names is stored for at least a day. */
export interface CaptureStart {
  readonly position: number;
  readonly time: number;
  readonly kept: readonly (readonly [path: string, state: Observation | null])[];
  /** The folders above those paths that were not there. */
  readonly absent: readonly string[];
}

export interface CaptureParts {
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly blobs: BlobStore;
  readonly hashes: HashCache;
  readonly defaultEncoding?: string;
}

/** What some paths held before git or a command ran, and the change that comparing them afterwards gives. */
export class CaptureSnapshot {
  private readonly kept: Map<string, Observation>;
  private readonly absent: Set<string>;
  /** Files that were changed during the capture, and then by another call before it ended. */
  private readonly overtaken = new Set<string>();
  private readonly pending: PendingBlobs;
  private readonly observer: Observer;
  private readonly position: number;
  private readonly startTime: number;

  constructor(
    private readonly parts: CaptureParts,
    private readonly call: Call,
    start: CaptureStart = { position: parts.journal.position(), time: Date.now(), kept: [], absent: [] },
  ) {
    this.pending = parts.journal.pendingBlobs();
    this.observer = new Observer(parts, this.pending);
    this.position = start.position;
    this.startTime = start.time;
    this.kept = new Map(start.kept.map(([path, state]) => [path, state ?? undefined]));
    this.absent = new Set(start.absent);
  }

  save(): CaptureStart {
    return { position: this.position, time: this.startTime, kept: [...this.kept], absent: [...this.absent] };
  }

  async keep(paths: Iterable<string>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for (const path of paths) {
      this.call.signal.throwIfAborted();
      if (!this.isCapturable(path)) continue;
      const state = await this.observer.observe(tree, path);
      this.kept.set(path, state);
      if (state !== undefined) continue;
      for (const folder of ancestorsOf(path)) if ((await tree.find(folder)) === undefined) this.absent.add(folder);
    }
    this.pending.commit();
  }

  /** Stores the candidates' old and new content, which leaves little to do under the lock. */
  async addCandidates(candidates: Iterable<CaptureCandidate> | AsyncIterable<CaptureCandidate>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for await (const { path, before } of candidates) {
      if (!this.isCapturable(path) || this.kept.has(path)) continue;
      this.kept.set(path, before && (await this.observer.storeFormer(before)));
      await this.observer.observe(tree, path);
    }
    this.pending.commit();
  }

  /** Call it under the lock. It ignores the call's signal, since what was written must be journaled all the same. */
  async record(): Promise<ChangeOutcome<void>> {
    const { swaps, gaps } = await this.compare();
    const steps = await this.withNewFolders(swaps);
    const applied = await this.journalSteps(this.call, steps);
    const planned = steps.map((step) => ({ step }));
    // The change is journaled by now, so a version that cannot be read costs only the diff.
    const summary = await summarise(planned, this.parts).catch(async (error: unknown) => {
      if (!(error instanceof BatonError)) throw error;
      gaps.push(`There is no diff, and undo may fail for a file. ${error.message}`);
      return summarise(planned, { ...this.parts, withoutDiff: true });
    });
    const notes = [...summary.notes, ...gaps];
    return {
      result: { ...summary, notes, changeId: applied?.changeId ?? null, dryRun: false, value: undefined },
      applied,
    };
  }

  /** Like `record`, but with one change for each author. */
  async recordBy(authorOf: Attribution): Promise<{ changes: AppliedChange[]; gaps: string[] }> {
    const { swaps, gaps } = await this.compare();
    const tree = new Tree(this.parts.workspace.mounts);
    const byAuthor = new Map<string, { caller: Caller; own: Swap[] }>();
    for (const swap of swaps) {
      const caller = authorOf(swap.path, await latestChange(tree, swap.path, this.startTime));
      if (caller === undefined) continue;
      const key = identityKey(identityOf(caller));
      const group = byAuthor.get(key) ?? { caller, own: [] };
      byAuthor.set(key, group);
      group.own.push(swap);
    }
    const changes: AppliedChange[] = [];
    for (const { caller, own } of byAuthor.values()) {
      const applied = await this.journalSteps({ ...this.call, caller }, await this.withNewFolders(own));
      if (applied !== undefined) changes.push(applied);
    }
    return { changes, gaps };
  }

  private async compare(): Promise<{ swaps: Swap[]; gaps: string[] }> {
    const { workspace, blobs } = this.parts;
    const tree = new Tree(workspace.mounts);
    const othersWork = await this.followOtherChanges();
    const swaps: Swap[] = [];
    const lost: string[] = [];
    for (const [path, before] of this.kept) {
      if ([path, ...ancestorsOf(path)].some((name) => othersWork.has(name))) continue;
      const after = await this.observer.observe(tree, path, before);
      if (before?.kind === "unkept" || after?.kind === "unkept") {
        if (JSON.stringify(before) !== JSON.stringify(after)) lost.push(showName(path));
      } else if (!isSameState(before, after)) {
        // A purge, or a command that ran for days, may have cost the old content.
        if (before?.kind === "file" && !blobs.has(before.hash)) lost.push(showName(path));
        else swaps.push({ phase: 0, path, before, after });
      }
    }
    return { swaps, gaps: gapsInUndo(lost, [...this.overtaken].map(showName)) };
  }

  /** Git knows only files, so a folder that was not seen to be absent counts as new by its creation time. */
  private async withNewFolders(files: readonly Swap[]): Promise<Swap[]> {
    const tree = new Tree(this.parts.workspace.mounts);
    const swaps = new Map(files.map((swap) => [swap.path, swap]));
    const created = files.filter(({ before }) => before === undefined);
    for (const path of new Set(created.flatMap((swap) => ancestorsOf(swap.path)))) {
      const before = swaps.get(path)?.before;
      const born = (await tree.find(path))?.onDisk?.stats.birthtimeMs ?? 0;
      if (before !== undefined || this.absent.has(path) || born > this.startTime)
        swaps.set(path, { phase: 0, path, before, after: { kind: "folder" } });
    }
    return [...swaps.values()];
  }

  private async journalSteps(call: Call, steps: readonly Swap[]): Promise<AppliedChange | undefined> {
    if (steps.length === 0) return undefined;
    const { journal } = this.parts;
    const change = { caller: call.caller, tool: call.tool, steps, captured: true };
    const begun = await journal.begin(change, this.pending);
    const { changeId } = this.pending.commitWith(() => journal.record(change, begun));
    await journal.store.flush();
    return { call, changeId, force: false, dryRun: false, files: plannedFiles(steps.map((step) => ({ step }))) };
  }

  private isCapturable(path: string): boolean {
    const isPlain = path.split("/").every((segment) => !["", ".", ".."].includes(segment));
    return isPlain && this.parts.workspace.protection.closureOf(path) === undefined;
  }

  /** Updates each path's starting state with other calls' changes. Returns the paths whose state is then unknown. */
  private async followOtherChanges(): Promise<Set<string>> {
    const { journal } = this.parts;
    const unknown = new Set<string>();
    for (let position = this.position + 1, last = journal.position(); position <= last; position++) {
      for (const step of journal.steps(position)) {
        if (isMove(step)) unknown.add(step.from).add(step.path);
        else if (step.tail !== undefined) unknown.add(step.path);
        else if (this.kept.has(step.path)) this.follow(step);
      }
      await pace();
    }
    return unknown;
  }

  private follow({ path, before, after }: Swap): void {
    const kept = this.kept.get(path);
    if (kept?.kind === "file" && !isSameContent(kept, before)) this.overtaken.add(path);
    this.kept.set(path, after?.kind === "folder" ? undefined : after);
  }
}

/**
 * When a path changed, at the latest. A file that is deleted, or comes along with a moved folder, shows
 * that only in the time of a folder above it.
 */
async function latestChange(tree: Tree, path: string, startTime: number): Promise<number> {
  await pace();
  for (const name of lineage(path)) {
    const time = (await tree.find(name))?.onDisk?.stats.ctimeMs ?? 0;
    if (time >= startTime - CLOCK_LAG_MS) return time;
  }
  return Infinity;
}

function gapsInUndo(lost: readonly string[], overtaken: readonly string[]): string[] {
  const gap = (names: readonly string[], reason: string): string[] =>
    names.length === 0
      ? []
      : [`Undo does not cover ${count(names.length, "changed file")}, ${reason}: ${listSome(names)}.`];
  return [...gap(lost, "too large to keep or unreadable"), ...gap(overtaken, "which another call edited meanwhile")];
}
