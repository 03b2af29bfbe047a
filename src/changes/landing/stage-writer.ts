import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { explainSystemError, systemCode, unlessMissing } from "../../base/system-errors.js";
import { showName } from "../../base/wording.js";
import type { Mounts } from "../../workspace/mounts.js";
import { TEMPORARY_PREFIX } from "../../workspace/protection.js";
import { CrossesVolumes, Interference } from "../interference.js";
import type { Contents } from "../journal/contents.js";
import { isMove, isSwap, type Move, type Step, type Swap } from "../journal/steps.js";
import { ancestorsOf, byPath, folded, hostPathOf, parentOf } from "../names.js";
import { pace } from "../pace.js";
import { statIfPresent } from "../planning/node.js";
import type { PlannedStep } from "../planning/sketch.js";
import { Tree } from "../planning/tree.js";
import { disk } from "./disk.js";

type PlannedSwap = Swap & { readonly planned: PlannedStep };

/** Writes the stages of one change to the disk. */
export class StageWriter {
  private readonly prefix: string;

  constructor(
    private readonly mounts: Mounts,
    private readonly contents: Contents,
    position: number,
  ) {
    this.prefix = `${TEMPORARY_PREFIX}${position}-`;
  }

  async write(stage: readonly PlannedStep[]): Promise<void> {
    const swaps: PlannedSwap[] = [];
    for (const planned of stage) {
      const { step } = planned;
      if (isMove(step)) await this.attempt("move", step.from, () => this.move(step));
      else swaps.push({ planned, ...step });
    }
    await this.swap(swaps.toSorted(byPath));
  }

  /** Removes the temporary files that writing these steps may have left. */
  async clean(steps: readonly Step[]): Promise<void> {
    const tree = new Tree(this.mounts);
    for (const folder of new Set([".", ...steps.filter(isSwap).flatMap(({ path }) => ancestorsOf(path))])) {
      if ((await tree.find(folder))?.kind !== "folder") continue;
      const names = (await unlessMissing(readdir(this.real(folder)))) ?? [];
      for (const name of names.filter((each) => each.startsWith(this.prefix)))
        await disk.remove(join(this.real(folder), name));
    }
  }

  /** All that takes space comes first, so that a full disk stops a stage before any of it shows. */
  private async swap(swaps: readonly PlannedSwap[]): Promise<void> {
    const newFolders = new Set(swaps.filter(({ after }) => after?.kind === "folder").map(({ path }) => path));
    const filled: [PlannedSwap, temporary: string][] = [];
    for (const swap of swaps) {
      if (swap.after === undefined || swap.after.kind === "folder") continue;
      let folder = parentOf(swap.path);
      while (newFolders.has(folder)) folder = parentOf(folder);
      const temporary = join(this.real(folder), `${this.prefix}${filled.length}`);
      filled.push([swap, temporary]);
      await this.attempt("write", swap.path, () => this.fill(swap, temporary));
    }

    for (const swap of swaps.toReversed()) {
      if (!needsRemoval(swap)) continue;
      this.checkUntouched(swap);
      const remove = swap.before?.kind === "folder" ? disk.removeFolder : disk.remove;
      await this.attempt("delete", swap.path, () => remove(this.real(swap.path)));
    }
    for (const path of newFolders) await this.attempt("make", path, () => disk.makeFolder(this.real(path)));
    for (const [swap, temporary] of filled) {
      if (!needsRemoval(swap)) this.checkUntouched(swap);
      await this.attempt("write", swap.path, () => disk.rename(temporary, this.real(swap.path)));
    }
    // Last, since a folder's mode may forbid writing in it.
    for (const { path, after } of swaps.toReversed()) {
      if (after?.kind === "folder") await this.attempt("make", path, () => disk.own(this.real(path), after));
    }
  }

  private async fill({ path, before, after, tail, planned }: PlannedSwap, temporary: string): Promise<void> {
    if (after?.kind === "link") return disk.link(temporary, after.target);
    if (after?.kind !== "file") return;
    if (tail === undefined) {
      return disk.create(temporary, planned.after?.bytes ? planned.after : this.contents.open(after.hash), after);
    }
    const grows = before?.kind === "file" && after.size > before.size;
    await disk.splice(this.real(path), temporary, grows ? this.contents.open(tail) : after.size);
    // The journal does not hold the rest of this file, so the copy must be safe before the original goes.
    await disk.flush(temporary);
    await disk.own(temporary, after);
  }

  private async move({ from, path }: Move): Promise<void> {
    const occupant = statIfPresent(this.real(path));
    const isItself = folded(from) === folded(path) && occupant?.ino === statIfPresent(this.real(from))?.ino;
    if (occupant !== undefined && !isItself) throw new Interference(path);
    await disk.rename(this.real(from), this.real(path));
  }

  /** The last look before a file is replaced, for what an editor saved since the plan read it. */
  private checkUntouched({ path, before, planned: { found } }: PlannedSwap): void {
    if (before?.kind === "folder" || (before !== undefined && found === undefined)) return;
    const now = statIfPresent(this.real(path));
    if (now?.ino !== found?.ino || now?.size !== found?.size || now?.mtimeMs !== found?.mtimeMs)
      throw new Interference(path);
  }

  private async attempt(verb: string, name: string, operation: () => Promise<void>): Promise<void> {
    try {
      await operation();
    } catch (error) {
      const code = systemCode(error) ?? "";
      if (code === "EXDEV" && verb === "move") throw new CrossesVolumes();
      if (["ENOENT", "ENOTEMPTY", "EEXIST"].includes(code)) throw new Interference(name);
      throw explainSystemError(error, `${verb} ${showName(name)}`);
    }
    await pace();
  }

  private real(name: string): string {
    return hostPathOf(this.mounts, name);
  }
}

/** A rename replaces a file or a link in one step. It can neither replace a folder nor put one in a file's place. */
function needsRemoval({ before, after }: Swap): boolean {
  return before !== undefined && (after === undefined || before.kind === "folder" || after.kind === "folder");
}
