import { addTo } from "../../../base/collections.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { ancestorsOf, lineage } from "../../../base/paths.js";
import { listSome, showName } from "../../../base/wording.js";
import { changeIdOf, type Journal } from "../journal/journal.js";
import {
  type ChangeStep,
  inverse,
  inWorkingOrder,
  isMove,
  isSwap,
  kindOf,
  type Move,
  pathsOf,
  phasesOf,
} from "../journal/steps.js";
import type { WorkingDraft } from "../planning/draft.js";
import type { Tree } from "../planning/tree.js";
import type { ChangeOptions } from "../types.js";
import { type History, isVisible } from "./history.js";
import type { ChangeRow, PathHistory } from "./path-history.js";
import { Reversal } from "./reversal.js";

export interface UndoRequest extends ChangeOptions {
  readonly changeId?: string;
  /** Narrows the change. Alone, it means the last change to this path that is not undone yet. */
  readonly path?: string;
}

interface UndoParts {
  readonly journal: Journal;
  readonly history: History;
  readonly pathHistory: PathHistory;
}

const EARLIER_CHANGE = `
  SELECT max(position) AS position FROM change_steps INDEXED BY change_steps_by_path JOIN changes USING (position)
  WHERE path >= ?1 AND path < ?1 || '0' AND (path = ?1 OR path > ?1 || '/') AND position < ?2 AND undoes IS NULL`;

const LATER_REMOVALS = `
  SELECT position FROM change_steps INDEXED BY change_steps_by_path JOIN changes USING (position)
  WHERE path = ? AND position > ? AND outcome != 'present' AND undoes IS NULL`;

/** Chooses the steps that an undo takes back, and plans their reversal as a new change. */
export class Undo {
  private readonly undone = new Map<number, Set<string>>();

  constructor(
    private readonly parts: UndoParts,
    private readonly draft: WorkingDraft,
  ) {}

  async plan({ changeId, path }: UndoRequest): Promise<void> {
    // What has been undone is read from the journal, which must hold every earlier change first.
    await this.draft.overlay.awaitEarlierChanges();
    const name = path === undefined ? undefined : await this.parts.history.nameOf(this.draft.workspace, path);
    if (changeId !== undefined) return this.takeBackChange(changeId, name ?? ".");
    if (name !== undefined && name !== ".") return this.stepBack(name);
    throw invalid("Say what to undo: a changeId, a ref, or a path below the root.", "Call history for the ids.");
  }

  private async takeBackChange(changeId: string, name: string): Promise<void> {
    const { row, steps } = this.parts.history.find(this.draft.workspace, changeId);
    const chosen = await partOfChange(name, steps, this.draft.overlay);
    if (chosen.length === 0) {
      const message = `Change ${changeId} did nothing to ${showName(name)} by itself.`;
      throw new BatonError(
        "NOT_FOUND",
        message,
        "Call history with the changeId for its paths. A moved folder goes back whole.",
      );
    }
    if (!(await this.takeBack(row, chosen))) this.draft.note(`Change ${changeId} is undone already.`);
  }

  private async stepBack(name: string): Promise<void> {
    const { journal, history } = this.parts;
    for (let before = Number.MAX_SAFE_INTEGER; ;) {
      const position = journal.store.sql<{ position: number | null }>(EARLIER_CHANGE).get(name, before)?.position;
      const row = position ? history.row(position) : undefined;
      if (row === undefined) throw this.noEarlierVersion(name);
      const chosen = await partOfChange(name, journal.steps(row.position), this.draft.overlay);
      if (await this.takeBack(row, chosen)) return;
      before = row.position;
    }
  }

  private noEarlierVersion(name: string): BatonError {
    const move = this.parts.pathHistory.lastFolderMove(name);
    const message = `Baton has no earlier version of ${showName(name)}`;
    if (
      move?.movedFolder === undefined ||
      move.isUndo ||
      !this.draft.workspace.allows(move.movedFolder, "read", "folder")
    )
      return new BatonError("NOT_FOUND", `${message}.`, "To go back to a commit, pass ref as well.");
    return new BatonError(
      "NOT_FOUND",
      `${message} by itself. Change ${move.changeId} moved the folder ${showName(move.movedFolder)}, which goes back whole.`,
      "Pass that folder as path.",
    );
  }

  /** False when there was nothing left to do. */
  private async takeBack(row: ChangeRow, chosen: readonly ChangeStep[]): Promise<boolean> {
    const { journal, pathHistory } = this.parts;
    journal.demandMounts(row.position);
    this.demandRights(chosen);
    const reversal = new Reversal(this.draft, journal.blobs, pathHistory, row);
    const undone = this.undonePaths(row.position);
    const steps = chosen.filter((step) => !pathsOf(step).every((path) => undone.has(path))).map(inverse);
    for (const [, phase] of phasesOf(steps).toReversed()) {
      for (const move of phase.filter(isMove)) await reversal.moveBack(move, this.wasVacated(move.from, row.position));
      for (const swap of inWorkingOrder(phase.filter(isSwap))) await reversal.swapBack(swap);
    }
    if (!reversal.didSomething) return false;
    this.draft.undoes = row.position;
    this.draft.note(`This takes back change ${changeIdOf(row.position, row.tag)}.`);
    if (reversal.merged.length > 0)
      this.draft.note(`Later edits to other lines were kept in ${listSome(reversal.merged)}.`);
    return true;
  }

  private wasVacated(path: string, since: number): boolean {
    const removals = this.parts.journal.store.sql<{ position: number }>(LATER_REMOVALS).all(path, since);
    return removals.some(({ position }) => !this.undonePaths(position).has(path));
  }

  /** The paths for which a change has an undo that is not itself undone. */
  private undonePaths(position: number): Set<string> {
    const known = this.undone.get(position);
    if (known !== undefined) return known;
    const { journal } = this.parts;
    const paths = new Set<string>();
    this.undone.set(position, paths);
    for (const undo of journal.store
      .sql<{ position: number }>("SELECT position FROM changes WHERE undoes = ?")
      .all(position)) {
      const redone = this.undonePaths(undo.position);
      for (const path of journal.steps(undo.position).flatMap(pathsOf)) if (!redone.has(path)) paths.add(path);
    }
    return paths;
  }

  private demandRights(steps: readonly ChangeStep[]): void {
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
}

/** The steps to take back for one name. */
async function partOfChange(name: string, steps: readonly ChangeStep[], tree: Tree): Promise<ChangeStep[]> {
  const moves = steps.filter(isMove);
  const names = namesTiedTo(name, moves);
  const chosen = new Set(steps.filter(({ path }) => lineage(path).some((each) => names.has(each))));
  demandStillThere(chosen, moves);

  // A deleted folder on the way comes back with its own mode, which may be what kept its files private.
  const onTheWay = new Set([...chosen].flatMap(pathsOf).flatMap(ancestorsOf));
  for (const step of steps.filter(isSwap)) {
    const isNeeded = kindOf(step) === "folder" && onTheWay.has(step.path);
    if (isNeeded && (await tree.find(step.path)) === undefined) chosen.add(step);
  }
  return steps.filter((step) => chosen.has(step));
}

/** Both ends of each move within the name, and so on: a file goes back with the edits that it got on the way. */
function namesTiedTo(name: string, moves: readonly Move[]): Set<string> {
  const endsWithin = new Map<string, string[]>();
  for (const ends of moves.map(pathsOf)) {
    for (const key of ends.flatMap(lineage)) addTo(endsWithin, key, ...ends);
  }
  const names = new Set([name]);
  for (const known of names) for (const end of endsWithin.get(known) ?? []) names.add(end);
  return names;
}

/** A step cannot be taken back alone once a later one has moved its folder away. */
function demandStillThere(chosen: ReadonlySet<ChangeStep>, moves: readonly Move[]): void {
  const leftAt = new Map(moves.filter((move) => !chosen.has(move)).map(({ from, phase }) => [from, phase]));
  for (const step of chosen) {
    const folders = pathsOf(step).flatMap(ancestorsOf);
    const moved = folders.find((folder) => (leftAt.get(folder) ?? -1) > step.phase);
    if (moved === undefined) continue;
    throw invalid(
      `The same change went on to move the folder ${showName(moved)}, which goes back whole.`,
      "Pass that folder as path.",
    );
  }
}
