import { BatonError, invalid } from "../../../base/errors.js";
import { listSome, showName } from "../../../base/wording.js";
import { changeIdOf, type UndonePath } from "../journal/journal.js";
import { type ChangeStep, pathsOf } from "../journal/steps.js";
import type { WorkingDraft } from "../planning/draft.js";
import type { ChangeOptions } from "../types.js";
import type { ChangeRow } from "./path-history.js";
import { PutBack } from "./put-back.js";
import { Reversal, stepsBack } from "./reversal.js";
import { demandRights, partOfChange, type UndoParts } from "./undo-parts.js";
import { Undone } from "./undone.js";

export interface UndoRequest extends ChangeOptions {
  readonly changeId?: string;
  /** Narrows the change. Alone, it means the last change to this path that is not undone yet. */
  readonly path?: string;
  /** Makes the files what the change, or else their last change, left. */
  readonly putBack?: boolean;
}

const EARLIER_CHANGE = `
  SELECT max(position) AS position FROM change_steps INDEXED BY change_steps_by_path JOIN changes USING (position)
  WHERE path >= ?1 AND path < ?1 || '0' AND (path = ?1 OR path > ?1 || '/') AND position < ?2 AND undoes IS NULL`;

/** Chooses the steps that an undo takes back, and plans their reversal as a new change. */
export class Undo {
  private readonly undone: Undone;
  private reversed: UndonePath[] = [];
  /** Whether it met work that no undo took back, and that is gone all the same. */
  private foundDiscarded = false;
  private keptFolder = false;

  constructor(
    private readonly parts: UndoParts,
    private readonly draft: WorkingDraft,
  ) {
    this.undone = new Undone(parts.journal.store);
  }

  /** Gives the steps whose effect it removes. */
  async plan({ changeId, path, putBack }: UndoRequest): Promise<UndonePath[]> {
    // What has been undone is read from the journal, which must hold every earlier change first.
    await this.draft.overlay.awaitEarlierChanges();
    const name = path === undefined ? "." : await this.parts.history.nameOf(this.draft.workspace, path);
    if (changeId === undefined && name === ".")
      throw invalid("Say what to undo: a changeId, by, a ref, or a path below the root.", "Call history for the ids.");
    const discarded = new PutBack(this.parts, this.draft, name, changeId);
    if (putBack) return discarded.plan().then(() => []);
    try {
      await (changeId === undefined ? this.stepBack(name) : this.takeBackChange(changeId, name));
    } catch (error) {
      if (!(error instanceof BatonError) || error.retryable) throw error;
      const advice = (error.code === "CONFLICT" || this.foundDiscarded) && (await discarded.advice());
      if (!advice) throw error;
      throw new BatonError(error.code, error.message, `${advice} Otherwise: ${error.suggestion}`, error);
    }
    const advice = this.foundDiscarded && (await discarded.advice());
    if (advice) this.draft.note(advice);
    else if (this.draft.undoes === undefined && !this.keptFolder)
      this.draft.note(`Change ${changeId} is undone already.`);
    return this.reversed;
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
    await this.takeBack(row, chosen);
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
    this.parts.journal.demandMounts(row.position);
    demandRights(this.draft.workspace, chosen);
    const reversal = new Reversal(this.draft, this.parts, this.undone, row);
    const steps = stepsBack(this.undone.standing(row.position, chosen));
    for (const step of steps) await reversal.take(step);
    this.foundDiscarded ||= reversal.foundReverted;
    this.keptFolder ||= reversal.keptFolder && !this.undone.isWhole(row.position);
    if (!reversal.didSomething) return false;
    this.draft.undoes = row.position;
    this.reversed = steps.flatMap(pathsOf).map((path) => [row.position, path]);
    this.draft.note(`This takes back change ${changeIdOf(row.position, row.tag)}.`);
    if (reversal.merged.length > 0)
      this.draft.note(`Later edits to other lines were kept in ${listSome(reversal.merged)}.`);
    return true;
  }
}
