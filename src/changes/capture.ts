import type { Stats } from "node:fs";
import type { Call } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { count, listSome, showName } from "../base/wording.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Chunks, SMALL_BYTES } from "./journal/content.js";
import type { Deposit } from "./journal/deposit.js";
import type { Journal } from "./journal/journal.js";
import { type Entry, hashOf, isMove, isSame, type Step } from "./journal/steps.js";
import { ancestorsOf } from "./names.js";
import { pace } from "./pace.js";
import { type Node, type Origin, streamOrigin } from "./planning/node.js";
import type { PlannedStep } from "./planning/sketch.js";
import { plannedFiles, summarise } from "./planning/summary.js";
import { Tree } from "./planning/tree.js";
import type { Outcome } from "./landing/batch.js";
import type { Candidate, Former } from "./types/capture.js";

const MOST_REMEMBERED_FILES = 50_000;
/** A file changed within a tick of the file system's clock could change again and look the same. */
const SETTLED_MS = 2_000;

/** A file's hash by its path, for as long as it looks the same. It spares each capture from reading every file. */
export type HashCache = Map<string, { readonly stamp: string; readonly hash: string }>;

export interface CaptureParts {
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly hashes: HashCache;
  readonly defaultEncoding?: string;
}

const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

/** What some paths held before git or a command ran, and the change that comparing them afterwards gives. */
export class Snapshot {
  private readonly kept = new Map<string, Entry | undefined>();
  private readonly unreadable = new Set<string>();
  private readonly deposit: Deposit;
  private readonly position: number;

  constructor(
    private readonly parts: CaptureParts,
    private readonly call: Call,
  ) {
    this.deposit = parts.journal.deposit();
    this.position = parts.journal.position();
  }

  covers(path: string): boolean {
    return this.kept.has(path);
  }

  async keep(paths: Iterable<string>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for (const path of paths) {
      this.call.signal.throwIfAborted();
      if (this.isOpen(path)) this.kept.set(path, await this.observe(tree, path));
    }
    const { contents } = this.parts.journal;
    const hashes = [...this.kept.values()].map(hashOf).filter((hash) => hash !== undefined);
    this.deposit.commit(() => hashes.forEach((hash) => contents.refresh(hash)));
  }

  /** Takes in the candidates' old content. It needs no lock. */
  async learn(candidates: Iterable<Candidate> | AsyncIterable<Candidate>): Promise<void> {
    for await (const { path, before } of candidates) {
      if (this.isOpen(path) && !this.kept.has(path)) this.kept.set(path, before && (await this.keepFormer(before)));
    }
  }

  /** Call it under the lock. It ignores the call's signal, since what was written must be journaled all the same. */
  async record(): Promise<Outcome<void>> {
    const { workspace, journal, defaultEncoding } = this.parts;
    const tree = new Tree(workspace.mounts);
    this.deposit.commit(() => {});
    const movedMeanwhile = this.catchUp();
    const planned: PlannedStep[] = [];
    for (const [path, before] of this.kept) {
      if ([path, ...ancestorsOf(path)].some((name) => movedMeanwhile.has(name))) continue;
      // A purge, or a command that ran for days, may have cost the old content.
      if (before?.kind === "file" && !journal.contents.has(before.hash)) this.unreadable.add(path);
      const after = await this.observe(tree, path);
      if (!this.unreadable.has(path) && !isSame(before, after))
        planned.push({ step: { stage: 0, path, before, after } });
    }
    const steps = planned.map(({ step }) => step);
    const { caller, tool } = this.call;
    const recorded = this.deposit.commit(() =>
      steps.length > 0 ? journal.record({ caller, tool, steps, captured: true }) : undefined,
    );
    if (recorded !== undefined) await journal.store.flush();

    const summary = await summarise(planned, {
      defaultEncoding,
      dryRun: false,
      open: (hash) => journal.contents.open(hash),
    });
    const skipped = [...this.unreadable].map(showName);
    const notes =
      skipped.length === 0
        ? []
        : [`Undo does not cover ${count(skipped.length, "file")} that could not be kept: ${listSome(skipped)}.`];
    const result = {
      ...summary,
      notes: [...summary.notes, ...notes],
      changeId: recorded?.changeId ?? null,
      dryRun: false,
      value: undefined,
    };
    const change = { call: this.call, force: false, dryRun: false, files: plannedFiles(planned) };
    return { result, landed: recorded && { ...change, changeId: recorded.changeId } };
  }

  private isOpen(path: string): boolean {
    const isPlain = path.split("/").every((segment) => !["", ".", ".."].includes(segment));
    return isPlain && this.parts.workspace.protection.closureOf(path) === undefined;
  }

  /** Starts each path from what other calls have made of it meanwhile. Gives those where that is not known. */
  private catchUp(): Set<string> {
    const unknown = new Set<string>();
    const rows = this.parts.journal.store
      .sql<{ step: string }>(
        "SELECT step FROM change_steps WHERE position > ? AND step IS NOT NULL ORDER BY position, number",
      )
      .all(this.position);
    for (const step of rows.map((row) => JSON.parse(row.step) as Step)) {
      if (isMove(step)) unknown.add(step.from).add(step.path);
      else if (step.tail !== undefined) unknown.add(step.path);
      else if (this.kept.has(step.path))
        this.kept.set(step.path, step.after?.kind === "folder" ? undefined : step.after);
    }
    return unknown;
  }

  /** The file or link at a path, with its content in the deposit. Anything else counts as nothing. */
  private async observe(tree: Tree, path: string): Promise<Entry | undefined> {
    await pace();
    try {
      const node = await tree.find(path);
      if (node?.kind === "link") return await tree.entryOf(path, node);
      return node?.kind === "file" && node.origin ? await this.keepFile(node, node.origin) : undefined;
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      this.unreadable.add(path);
      return undefined;
    }
  }

  private async keepFile({ mode, uid, gid }: Node, origin: Origin): Promise<Entry> {
    const { hashes, journal } = this.parts;
    const { stats, name } = origin;
    const known = hashes.get(name);
    if (known?.stamp === stampOf(stats) && journal.contents.has(known.hash)) {
      return { kind: "file", hash: known.hash, size: stats.size, mode, uid, gid };
    }
    const { hash, size } = await this.deposit.addUnknown(streamOrigin(origin), stats.size);
    if (hashes.size >= MOST_REMEMBERED_FILES) hashes.clear();
    if (Date.now() - stats.ctimeMs > SETTLED_MS) hashes.set(name, { stamp: stampOf(stats), hash });
    return { kind: "file", hash, size, mode, uid, gid };
  }

  private async keepFormer(former: Former): Promise<Entry> {
    if (former.kind === "link") return former;
    const { content, mode } = former;
    const [chunks, expectedSize] = content instanceof Uint8Array ? [[content], content.length] : await sized(content);
    const { hash, size } = await this.deposit.addUnknown(chunks, expectedSize);
    return { kind: "file", hash, size, mode: mode === undefined ? undefined : mode & 0o7777 };
  }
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
