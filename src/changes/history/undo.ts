import { BatonError } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { listSome, showName } from "../../base/wording.js";
import { isWithin } from "../../workspace/checked-path.js";
import { bytesOf, type Content, contentOfBytes } from "../journal/content.js";
import { changeIdOf, type Journal } from "../journal/journal.js";
import {
  type Entry,
  hashOf,
  holdsSame,
  inverse,
  isMove,
  isSwap,
  modeOf,
  type Move,
  pathsOf,
  stagesOf,
  type Step,
  type Swap,
} from "../journal/steps.js";
import { ancestorsOf, folded } from "../names.js";
import type { WorkingDraft } from "../planning/draft.js";
import { isSameEntry, type Node } from "../planning/node.js";
import { inWorkingOrder, outcomeOf } from "../planning/restoring.js";
import type { UndoRequest } from "../types/changes.js";
import { type History, isVisible } from "./history.js";
import { merge } from "./merge.js";
import { authorship, type ChangeRow, type Touches } from "./touches.js";

export interface UndoParts {
  readonly journal: Journal;
  readonly history: History;
  readonly touches: Touches;
}

const EARLIER_CHANGE = `
  SELECT max(position) AS position FROM change_steps JOIN changes USING (position)
  WHERE (path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')) AND position < ?2 AND undoes IS NULL`;

/** Plans the taking back of a change, as a new change. */
export class Undo {
  private didSomething = false;
  private readonly merged: string[] = [];

  constructor(
    private readonly parts: UndoParts,
    private readonly draft: WorkingDraft,
  ) {}

  async plan({ changeId, path }: UndoRequest): Promise<void> {
    // What has been undone is read from the journal, which must hold every earlier change first.
    await this.draft.sketch.tree.catchUp();
    const name = path === undefined ? undefined : await this.parts.history.nameOf(this.draft.workspace, path);
    if (changeId !== undefined) return this.takeBackChange(changeId, name ?? ".");
    if (name !== undefined && name !== ".") return this.stepBack(name);
    throw new BatonError(
      "INVALID_ARGUMENT",
      "Say what to undo: a changeId, a ref, or a path below the root.",
      "Call history for the ids.",
    );
  }

  private async takeBackChange(changeId: string, name: string): Promise<void> {
    const { row, steps } = this.parts.history.find(this.draft.workspace, changeId);
    const chosen = within(name, steps);
    if (chosen.length === 0) {
      const message = `Change ${changeId} did nothing to ${showName(name)} by itself.`;
      throw new BatonError(
        "NOT_FOUND",
        message,
        "Call history with the changeId for its paths. A moved folder goes back whole.",
      );
    }
    await this.takeBack(row, chosen);
    if (!this.didSomething) this.draft.note(`Change ${changeId} is undone already.`);
  }

  private async stepBack(name: string): Promise<void> {
    const { journal, history } = this.parts;
    for (let before = Number.MAX_SAFE_INTEGER; !this.didSomething;) {
      const position = journal.store.sql<{ position: number | null }>(EARLIER_CHANGE).get(name, before)?.position;
      const row = position ? history.row(position) : undefined;
      if (row === undefined) {
        throw new BatonError(
          "NOT_FOUND",
          `Baton has no earlier version of ${showName(name)}.`,
          "To go back to a commit, pass ref as well.",
        );
      }
      await this.takeBack(row, within(name, journal.steps(row.position)));
      before = row.position;
    }
  }

  private async takeBack(row: ChangeRow, chosen: readonly Step[]): Promise<void> {
    this.parts.journal.demandMounts(row.position);
    this.demandRights(chosen);
    const undone = this.undonePaths(row.position);
    const steps = chosen.filter((step) => !pathsOf(step).every((path) => undone.has(path))).map(inverse);
    for (const [, stage] of stagesOf(steps).toReversed()) {
      for (const move of stage.filter(isMove)) await this.moveBack(move);
      for (const swap of inWorkingOrder(stage.filter(isSwap))) await this.swapBack(swap);
    }
    if (!this.didSomething) return;
    this.draft.undoes = row.position;
    this.draft.note(`This takes back change ${changeIdOf(row.position, row.tag)}.`);
    if (this.merged.length > 0) this.draft.note(`Later edits to other lines were kept in ${listSome(this.merged)}.`);
  }

  /** The paths for which a change has an undo that is not itself undone. */
  private undonePaths(position: number): Set<string> {
    const { journal } = this.parts;
    const paths = new Set<string>();
    for (const undo of journal.store
      .sql<{ position: number }>("SELECT position FROM changes WHERE undoes = ?")
      .all(position)) {
      const redone = this.undonePaths(undo.position);
      for (const path of journal.steps(undo.position).flatMap(pathsOf)) if (!redone.has(path)) paths.add(path);
    }
    return paths;
  }

  private demandRights(steps: readonly Step[]): void {
    const { workspace } = this.draft;
    // Whoever may write a file may make and remove the folders on the way to it.
    const onTheWay = new Set(steps.flatMap(pathsOf).flatMap(ancestorsOf));
    for (const step of steps) {
      const isFolder = isMove(step)
        ? step.kind === "folder"
        : [step.before, step.after].every((entry) => !entry || entry.kind === "folder");
      if (isFolder && isSwap(step) && onTheWay.has(step.path)) continue;
      if (!isVisible(workspace, step)) {
        throw new BatonError(
          "FORBIDDEN",
          "The change also holds paths that are closed to you.",
          "Pass path to undo only your part.",
        );
      }
      for (const path of pathsOf(step)) workspace.demand(path, "write", isFolder ? "folder" : "file");
    }
  }

  private async moveBack({ from, path: to }: Move): Promise<void> {
    const { sketch, staleWrites } = this.draft;
    const [node, occupant] = [await sketch.tree.find(from), await sketch.tree.find(to)];
    if (node === undefined) throw await this.conflict(from, node);
    if (occupant !== undefined && !(folded(from) === folded(to) && isSameEntry(node, occupant)))
      throw await this.conflict(to, occupant);
    await this.draft.demandTransfer(from, to, node, "write");
    await this.demandRoom(to);
    await staleWrites.check(from, node, "context");
    await sketch.move(from, to, node);
    await staleWrites.moved(from, to, node);
    this.didSomething = true;
  }

  private async swapBack(swap: Swap): Promise<void> {
    const { sketch, staleWrites } = this.draft;
    const { path, before, after } = swap;
    const node = await sketch.tree.find(path);
    const found = await sketch.tree.entryOf(path, node);
    // A mode that the change did not touch stays as it is now.
    const keepsMode = found?.kind === after?.kind && (before?.kind !== after?.kind || modeOf(before) === modeOf(after));
    const mode = keepsMode
      ? modeOf(found)
      : (modeOf(after) ?? (found?.kind === after?.kind ? modeOf(found) : undefined));
    if (holdsSame(found, after) && modeOf(found) === mode) return;

    if (node?.kind === "folder" && (await sketch.tree.list(path, node)).length > 0) {
      if (after !== undefined || before?.kind !== "folder") throw await this.conflict(path, node);
      return this.draft.note(`The folder ${showName(path)} stays, since it holds other things now.`);
    }
    let outcome: Node | undefined;
    if (holdsSame(found, before)) outcome = outcomeOf(swap, node?.content, this.parts.journal.contents);
    else
      outcome = node && {
        ...node,
        origin: undefined,
        content: holdsSame(found, after) ? node.content : await this.mergeBack(swap, node, found),
      };
    if (outcome === undefined && after !== undefined) throw await this.conflict(path, node);

    await this.demandRoom(path);
    await staleWrites.check(path, node, "context");
    const restored = outcome && { ...outcome, mode };
    await sketch.put(path, restored);
    if (restored?.kind === "file") staleWrites.edited(path, node, restored);
    this.didSomething = true;
  }

  /** Takes a change out of a file that has been edited since. */
  private async mergeBack({ path, before, after, tail }: Swap, node: Node, found: Entry | undefined): Promise<Content> {
    const isMergeable = [before, after, found].every(
      (entry) => entry?.kind === "file" && entry.size <= LIMITS.editableBytes,
    );
    if (isMergeable && tail === undefined) {
      const load = (entry: Entry | undefined): Promise<Buffer> =>
        bytesOf(this.parts.journal.contents.open(hashOf(entry) ?? ""));
      const merged = merge(await load(before), await load(after), (await this.draft.sketch.tree.load(node)).bytes);
      if (merged !== undefined) {
        this.merged.push(showName(path));
        return contentOfBytes(merged);
      }
    }
    throw await this.conflict(path, node);
  }

  private async demandRoom(path: string): Promise<void> {
    const [above, node] = await this.draft.sketch.nearestAbove(path);
    if (node?.kind !== "folder") throw await this.conflict(above, node);
  }

  private async conflict(path: string, node: Node | undefined): Promise<BatonError> {
    const hash = hashOf(await this.draft.sketch.tree.entryOf(path, node));
    const currentHash = hash && shortHash(hash);
    const touch = this.parts.touches.last(path);
    const later = touch?.deleted === (node === undefined) && touch.hash === currentHash ? touch : undefined;
    return new BatonError(
      "CONFLICT",
      `Undoing this would lose later work: ${showName(path)} was ${node ? "changed" : "removed"} since, ${authorship(later, currentHash)}.`,
      `${later ? `Undo ${later.changeId} first, or edit` : "Edit"} the file yourself: history with the changeId shows the diff. Pass path to undo other files of the change.`,
      { details: { path, currentHash: currentHash ?? null, changeId: later?.changeId } },
    );
  }
}

function within(name: string, steps: readonly Step[]): Step[] {
  return steps.filter((step) => pathsOf(step).some((path) => isWithin(name, path)));
}
