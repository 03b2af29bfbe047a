import type { LRUCache } from "lru-cache";
import type { Call } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { fingerprintOf, isSettled } from "../../../base/fingerprint.js";
import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { ChangeOutcome } from "../applying/group-commit.js";
import type { BlobStore, PendingBlobs } from "../journal/blobs.js";
import { type Chunks, SMALL_BYTES } from "../journal/content.js";
import type { Journal, RecordedChange } from "../journal/journal.js";
import { isMove, isSameContent, isSameState, type PathState, type Swap } from "../journal/steps.js";
import { plannedFiles, summarise } from "../planning/summary.js";
import { Tree } from "../planning/tree.js";
import { type DiskEntry, streamEntry, type TreeNode } from "../planning/tree-node.js";
import type { Candidate, FormerContent } from "../types.js";

/** A file's hash by its path, valid while its fingerprint is the same. It spares a capture from reading every file. */
type HashCache = LRUCache<string, { readonly fingerprint: string; readonly hash: string }>;

/** A file that is too large to keep, or cannot be read. Its fingerprint still tells whether it changes. */
interface Unkept {
  readonly kind: "unkept";
  readonly fingerprint: string;
}

type Observation = PathState | Unkept | undefined;

export interface CaptureParts {
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly blobs: BlobStore;
  readonly hashes: HashCache;
  readonly defaultEncoding?: string;
}

/** What some paths held before git or a command ran, and the change that comparing them afterwards gives. */
export class CaptureSnapshot {
  private readonly kept = new Map<string, Observation>();
  /** Files that were changed during the capture, and then by another call before it ended. */
  private readonly overtaken = new Set<string>();
  private readonly pending: PendingBlobs;
  private readonly position: number;
  private readonly startTime = Date.now();

  constructor(
    private readonly parts: CaptureParts,
    private readonly call: Call,
  ) {
    this.pending = parts.journal.pendingBlobs();
    this.position = parts.journal.position();
  }

  async keep(paths: Iterable<string>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for (const path of paths) {
      this.call.signal.throwIfAborted();
      if (this.isCapturable(path)) this.kept.set(path, await this.observe(tree, path));
    }
    this.pending.commit();
  }

  /** Stores the candidates' old and new content, which leaves little to do under the lock. */
  async addCandidates(candidates: Iterable<Candidate> | AsyncIterable<Candidate>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for await (const { path, before } of candidates) {
      if (!this.isCapturable(path) || this.kept.has(path)) continue;
      this.kept.set(path, before && (await this.storeFormer(before)));
      await this.observe(tree, path);
    }
    this.pending.commit();
  }

  /** Call it under the lock. It ignores the call's signal, since what was written must be journaled all the same. */
  async record(): Promise<ChangeOutcome<void>> {
    const { call, parts } = this;
    const { steps, lost } = await this.compare();
    const recorded = steps.length === 0 ? undefined : await this.journalSteps(steps);

    const planned = steps.map((step) => ({ step }));
    const summary = await summarise(planned, parts);
    const notes = [...summary.notes, ...gapsInUndo(lost, [...this.overtaken].map(showName))];
    const change = { call, force: false, dryRun: false, files: plannedFiles(planned) };
    return {
      result: { ...summary, notes, changeId: recorded?.changeId ?? null, dryRun: false, value: undefined },
      applied: recorded && { ...change, changeId: recorded.changeId },
    };
  }

  private async compare(): Promise<{ steps: Swap[]; lost: string[] }> {
    const { workspace, blobs } = this.parts;
    const tree = new Tree(workspace.mounts);
    const othersWork = await this.followOtherChanges();
    const swaps = new Map<string, Swap>();
    const lost: string[] = [];
    for (const [path, before] of this.kept) {
      if ([path, ...ancestorsOf(path)].some((name) => othersWork.has(name))) continue;
      const after = await this.observe(tree, path);
      if (before?.kind === "unkept" || after?.kind === "unkept") {
        if (JSON.stringify(before) !== JSON.stringify(after)) lost.push(showName(path));
      } else if (!isSameState(before, after)) {
        // A purge, or a command that ran for days, may have cost the old content.
        if (before?.kind === "file" && !blobs.has(before.hash)) lost.push(showName(path));
        else swaps.set(path, { phase: 0, path, before, after });
      }
    }

    // Git knows only files, so a folder above a new one counts as new by its creation time.
    const created = [...swaps.values()].filter(({ before }) => before === undefined);
    for (const path of new Set(created.flatMap((swap) => ancestorsOf(swap.path)))) {
      const before = swaps.get(path)?.before;
      const born = (await tree.find(path))?.onDisk?.stats.birthtimeMs ?? 0;
      if (before !== undefined || born > this.startTime)
        swaps.set(path, { phase: 0, path, before, after: { kind: "folder" } });
    }
    return { steps: [...swaps.values()], lost };
  }

  private async journalSteps(steps: readonly Swap[]): Promise<RecordedChange> {
    const { journal } = this.parts;
    const change = { caller: this.call.caller, tool: this.call.tool, steps, captured: true };
    const begun = await journal.begin(change, this.pending);
    const recorded = this.pending.commitWith(() => journal.record(change, begun));
    await journal.store.flush();
    return recorded;
  }

  /** The file or link at a path. Anything else counts as nothing. */
  private async observe(tree: Tree, path: string): Promise<Observation> {
    await pace();
    let node: TreeNode | undefined;
    try {
      node = await tree.find(path);
      if (node?.kind === "link") return await tree.stateOf(path, node);
      if (node?.kind !== "file" || node.onDisk === undefined) return undefined;
      if (node.onDisk.stats.size <= LIMITS.capturedBytes) return await this.keepFile(tree, node, node.onDisk);
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
    }
    return { kind: "unkept", fingerprint: fingerprintOf(node?.onDisk?.stats) };
  }

  private async storeFormer(former: FormerContent): Promise<PathState> {
    if (former.kind === "link") return former;
    const { content, mode } = former;
    const [chunks, expectedSize] = content instanceof Uint8Array ? [[content], content.length] : await sized(content);
    const { hash, size } = await this.pending.addUnknown(chunks, expectedSize);
    return { kind: "file", hash, size, mode: mode === undefined ? undefined : mode & 0o7777 };
  }

  private async keepFile(tree: Tree, node: TreeNode, onDisk: DiskEntry): Promise<PathState> {
    const { stats, name } = onDisk;
    const fingerprint = fingerprintOf(stats);
    const known = this.parts.hashes.get(name);
    let { hash, size } =
      known?.fingerprint === fingerprint ? { hash: known.hash, size: stats.size } : await tree.contentOf(node);
    // A log may have grown since it was hashed, so what counts is what gets stored.
    if (!this.parts.blobs.retain(hash)) ({ hash, size } = await this.pending.addUnknown(streamEntry(onDisk), size));
    if (isSettled(stats)) this.parts.hashes.set(name, { fingerprint, hash });
    return { kind: "file", hash, size, mode: node.mode, uid: node.uid, gid: node.gid };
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

function gapsInUndo(lost: readonly string[], overtaken: readonly string[]): string[] {
  const gap = (names: readonly string[], reason: string): string[] =>
    names.length === 0
      ? []
      : [`Undo does not cover ${count(names.length, "changed file")}, ${reason}: ${listSome(names)}.`];
  return [...gap(lost, "too large to keep or unreadable"), ...gap(overtaken, "which another call edited meanwhile")];
}

/** Reads just far enough into a stream to tell whether it is small. */
async function sized(stream: AsyncIterable<Uint8Array>): Promise<[Chunks, atLeast: number]> {
  const rest = stream[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  let size = 0;
  while (size <= SMALL_BYTES) {
    const next = await rest.next();
    if (next.done) return [head, size];
    head.push(next.value);
    size += next.value.length;
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield* head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [whole(), size];
}
