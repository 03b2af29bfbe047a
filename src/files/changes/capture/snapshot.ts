import type { Call } from "../../../base/caller.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Content } from "../journal/content.js";
import type { Deposit } from "../journal/deposit.js";
import type { Journal, Recorded } from "../journal/journal.js";
import { holdsSame, isMove, isSame, type Swap } from "../journal/steps.js";
import type { Outcome } from "../landing/batch.js";
import { plannedFiles, summarise } from "../planning/summary.js";
import { Tree } from "../planning/tree.js";
import type { Candidate } from "../types/capture.js";
import { type HashCache, type Observation, Observer } from "./observer.js";

export interface CaptureParts {
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly hashes: HashCache;
  readonly defaultEncoding?: string;
}

/** What some paths held before git or a command ran, and the change that comparing them afterwards gives. */
export class Snapshot {
  private readonly kept = new Map<string, Observation>();
  /** Files that were changed during the capture, and then by another call before it ended. */
  private readonly overtaken = new Set<string>();
  private readonly deposit: Deposit;
  private readonly observer: Observer;
  private readonly position: number;
  private readonly startTime = Date.now();

  constructor(
    private readonly parts: CaptureParts,
    private readonly call: Call,
  ) {
    this.deposit = parts.journal.deposit();
    this.observer = new Observer(parts.journal.contents, this.deposit, parts.hashes);
    this.position = parts.journal.position();
  }

  covers(path: string): boolean {
    return this.kept.has(path);
  }

  async keep(paths: Iterable<string>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for (const path of paths) {
      this.call.signal.throwIfAborted();
      if (this.isOpen(path)) this.kept.set(path, await this.observer.present(tree, path));
    }
    this.deposit.commit();
  }

  /** Stores the candidates' old and new content, which leaves little to do under the lock. */
  async learn(candidates: Iterable<Candidate> | AsyncIterable<Candidate>): Promise<void> {
    const tree = new Tree(this.parts.workspace.mounts);
    for await (const { path, before } of candidates) {
      if (!this.isOpen(path) || this.kept.has(path)) continue;
      this.kept.set(path, before && (await this.observer.past(before)));
      await this.observer.present(tree, path);
    }
    this.deposit.commit();
  }

  /** Call it under the lock. It ignores the call's signal, since what was written must be journaled all the same. */
  async record(): Promise<Outcome<void>> {
    const { call, parts } = this;
    const { steps, lost } = await this.compare();
    const recorded = steps.length === 0 ? undefined : await this.journalSteps(steps);

    const planned = steps.map((step) => ({ step }));
    const open = (hash: string): Content => parts.journal.contents.open(hash);
    const summary = await summarise(planned, { defaultEncoding: parts.defaultEncoding, dryRun: false, open });
    const notes = [...summary.notes, ...gapsInUndo(lost, [...this.overtaken].map(showName))];
    const change = { call, force: false, dryRun: false, files: plannedFiles(planned) };
    return {
      result: { ...summary, notes, changeId: recorded?.changeId ?? null, dryRun: false, value: undefined },
      landed: recorded && { ...change, changeId: recorded.changeId },
    };
  }

  private async compare(): Promise<{ steps: Swap[]; lost: string[] }> {
    const { workspace, journal } = this.parts;
    const tree = new Tree(workspace.mounts);
    const othersWork = await this.catchUp();
    const swaps = new Map<string, Swap>();
    const lost: string[] = [];
    for (const [path, before] of this.kept) {
      if ([path, ...ancestorsOf(path)].some((name) => othersWork.has(name))) continue;
      const after = await this.observer.present(tree, path);
      if (before?.kind === "unkept" || after?.kind === "unkept") {
        if (JSON.stringify(before) !== JSON.stringify(after)) lost.push(showName(path));
      } else if (!isSame(before, after)) {
        // A purge, or a command that ran for days, may have cost the old content.
        if (before?.kind === "file" && !journal.contents.has(before.hash)) lost.push(showName(path));
        else swaps.set(path, { stage: 0, path, before, after });
      }
    }

    // Git knows only files, so a folder above a new one counts as new by its time of birth.
    const created = [...swaps.values()].filter(({ before }) => before === undefined);
    for (const path of new Set(created.flatMap((swap) => ancestorsOf(swap.path)))) {
      const before = swaps.get(path)?.before;
      const born = (await tree.find(path))?.origin?.stats.birthtimeMs ?? 0;
      if (before !== undefined || born > this.startTime)
        swaps.set(path, { stage: 0, path, before, after: { kind: "folder" } });
    }
    return { steps: [...swaps.values()], lost };
  }

  private async journalSteps(steps: readonly Swap[]): Promise<Recorded> {
    const { journal } = this.parts;
    const change = { caller: this.call.caller, tool: this.call.tool, steps, captured: true };
    const begun = await journal.begin(change, this.deposit);
    const recorded = this.deposit.commitWith(() => journal.record(change, begun));
    await journal.store.flush();
    return recorded;
  }

  private isOpen(path: string): boolean {
    const isPlain = path.split("/").every((segment) => !["", ".", ".."].includes(segment));
    return isPlain && this.parts.workspace.protection.closureOf(path) === undefined;
  }

  /** Starts each path from what other calls have made of it meanwhile. Gives those where that is not known. */
  private async catchUp(): Promise<Set<string>> {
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
    if (kept?.kind === "file" && !holdsSame(kept, before)) this.overtaken.add(path);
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
