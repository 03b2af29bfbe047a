import { addTo } from "../../../base/collections.js";
import { BatonError } from "../../../base/errors.js";
import { digestOf } from "../../../base/hash.js";
import { pace } from "../../../base/pace.js";
import { lineage } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { changeIdOf, SEVERAL, type UndonePath } from "../journal/journal.js";
import { type ChangeStep, pathsOf } from "../journal/steps.js";
import type { WorkingDraft } from "../planning/draft.js";
import type { ChangeOptions } from "../types.js";
import { MOVING_HEAD } from "./authorship.js";
import { isMadeBy } from "./history.js";
import { netSteps, type StepBack, withFiles } from "./net-steps.js";
import { type ChangeRow, summaryOf } from "./path-history.js";
import { Reversal, stepsBack } from "./reversal.js";
import { demandRights, partOfChange, type UndoParts } from "./undo-parts.js";
import { Undone } from "./undone.js";

export interface UndoByRequest extends ChangeOptions {
  /** A label or a principal. */
  readonly by: string;
  /** An ISO time, or a span such as `20m`. */
  readonly since?: string;
  readonly path?: string;
  /** The `digestOf` a dry run's value. If other steps would go back now, the call is a CONFLICT. */
  readonly expected?: string;
  /** What this tool wrote to these files stays. `why` completes "Left as it is, …". */
  readonly spared: { readonly tool: string; readonly paths: readonly string[]; readonly why: string };
}

const MOST_FILES_NAMED = 20;
const CHANGES_AT_ONCE = 500;
const CHANGES_BY = `
  SELECT * FROM changes WHERE position < ?2 AND ${isMadeBy("?1")} ORDER BY position DESC LIMIT ${CHANGES_AT_ONCE}`;
const UNDID_ANOTHERS = `
  SELECT 1 FROM undone_paths JOIN changes ON changes.position = undone_paths.undoes
  WHERE undone_paths.position = ?2 AND ${isMadeBy("?1")} IS NOT TRUE LIMIT 1`;

/** The plan found files that must stay as they are, and may have changed them already. It has to start again. */
export class PlanAgain extends Error {}

/** Plans the reversal of all that one agent did, as one change. */
export class UndoBy {
  private readonly undone: Undone;
  private readonly sparedFiles = new Set<string>();

  /** @param clashing The files that earlier attempts at this plan could not take back. It adds those that it finds. */
  constructor(
    private readonly parts: UndoParts,
    private readonly draft: WorkingDraft,
    private readonly request: UndoByRequest,
    private readonly clashing: Set<string>,
  ) {
    this.undone = new Undone(parts.journal.store);
  }

  /** Gives the steps whose effect it removes. */
  async plan(start: number): Promise<UndonePath[]> {
    const { draft, request, clashing } = this;
    await draft.overlay.awaitEarlierChanges();
    const steps = await withFiles(await this.choose(start));
    const known = clashing.size;
    const reversed = await this.reverse(steps);
    // The spared writes rest on the earlier ones to the same file.
    const blocked = [...clashing].filter((file) => !this.sparedFiles.has(file)).toSorted();
    if (blocked.length > 0 && !draft.force) throw conflict(blocked);
    if (clashing.size > known) throw new PlanAgain();
    const undone = undonePathsOf(reversed);
    if (request.expected !== undefined && request.expected !== digestOf(undone)) {
      const message = "The work has changed since the preview, so nothing was taken back.";
      throw new BatonError("CONFLICT", message, "Look at a new preview.");
    }

    draft.undoes = SEVERAL;
    draft.undonePaths = undonePathsOf(steps.filter((step) => !this.isLeft(step)));
    const changes = count(new Set(draft.undonePaths.map(([position]) => position)).size, "change");
    const who = `by ${showName(request.by)}${start > 0 ? ` since ${new Date(start).toISOString()}` : ""}`;
    draft.note(reversed.length > 0 ? `This takes back ${changes} ${who}.` : `Nothing ${who} is left to take back.`);
    if (blocked.length > 0) draft.note(`Left as they are, since later work clashes: ${listFiles(blocked)}.`);
    if (this.sparedFiles.size > 0) {
      const { tool, why } = request.spared;
      draft.note(`Left as it is, ${why}: what ${tool} wrote to ${listFiles([...this.sparedFiles])}.`);
    }
    return undone;
  }

  /** The inverses of the steps to take back, newest first. */
  private async choose(start: number): Promise<Omit<StepBack, "file">[]> {
    const { journal, history } = this.parts;
    const { workspace, overlay } = this.draft;
    const name = await history.nameOf(workspace, this.request.path);
    const rows = await this.standingSteps(start);
    const within = name === "." ? [...rows.keys()] : await partOfChange(name, [...rows.keys()], overlay);
    const byChange = new Map<ChangeRow, ChangeStep[]>();
    const headMoves = new Set<string>();
    for (const step of within) {
      const row = rows.get(step) as ChangeRow;
      if (MOVING_HEAD.includes(row.tool)) headMoves.add(`${changeIdOf(row.position, row.tag)} (${row.tool})`);
      else if (this.isSpared(row, step)) this.sparedFiles.add(step.path);
      else addTo(byChange, row, step);
    }
    if (headMoves.size > 0)
      this.draft.note(`Left as they are, since they switched, merged or pulled: ${listSome([...headMoves], 20)}.`);
    for (const [row, steps] of byChange) {
      journal.demandMounts(row.position);
      demandRights(workspace, steps);
      await pace();
    }
    return [...byChange].flatMap(([row, steps]) => stepsBack(steps).map((step) => ({ row, step })));
  }

  /** The steps that are not undone, or will not be once the agent's own undos are. Their phases run on across changes. */
  private async standingSteps(start: number): Promise<Map<ChangeStep, ChangeRow>> {
    const rows = new Map<ChangeStep, ChangeRow>();
    let isKnown = false;
    let firstPhase = 0;
    for await (const [row, all] of this.visibleChanges((each) => !isKnown || each.time >= start)) {
      isKnown = true;
      if (row.time < start || this.isEarlierAttempt(row)) continue;
      const steps = this.undone.standing(row.position, all);
      firstPhase -= steps.reduce((last, { phase }) => Math.max(last, phase), 0) + 1;
      for (const step of steps) rows.set({ ...step, phase: firstPhase + step.phase }, row);
      this.undone.assume(row.position, steps);
    }
    if (isKnown) return rows;
    throw new BatonError(
      "NOT_FOUND",
      `The history has no change by ${showName(this.request.by.slice(0, 100))}.`,
      "Give the whole name of an agent or a principal, as history shows it.",
    );
  }

  /** The agent's changes, newest first. As in `history`, one with no path that the caller may read does not exist. */
  private async *visibleChanges(isWanted: (row: ChangeRow) => boolean): AsyncGenerator<[ChangeRow, ChangeStep[]]> {
    const { journal } = this.parts;
    for (let before: number | undefined = journal.position() + 1; before !== undefined;) {
      const rows: ChangeRow[] = journal.store.sql<ChangeRow>(CHANGES_BY).all(this.request.by, before);
      for (const row of rows) {
        const steps = isWanted(row) ? journal.steps(row.position) : [];
        if (steps.flatMap(pathsOf).some((path) => this.draft.workspace.allows(path, "read"))) yield [row, steps];
        await pace();
      }
      before = rows.at(-1)?.position;
    }
  }

  /** Callers who take back their own work add to it by that. A repeat must not bring back what `since` has passed. */
  private isEarlierAttempt(row: ChangeRow): boolean {
    if (row.undoes !== SEVERAL || !this.draft.staleWrites.isCaller(summaryOf(row))) return false;
    return this.parts.journal.store.sql(UNDID_ANOTHERS).get(this.request.by, row.position) === undefined;
  }

  private isSpared({ tool }: ChangeRow, { path }: ChangeStep): boolean {
    const { spared } = this.request;
    const { mounts } = this.draft.workspace;
    return tool === spared.tool && spared.paths.some((each) => mounts.keyOf(each) === mounts.keyOf(path));
  }

  private isLeft({ file }: StepBack): boolean {
    return lineage(file).some((name) => this.clashing.has(name));
  }

  /** Gives the steps whose reversal changed something. */
  private async reverse(steps: readonly StepBack[]): Promise<StepBack[]> {
    const reversed: StepBack[][] = [];
    const merged = new Set<string>();
    for (const net of await netSteps(steps)) {
      await pace();
      if (this.isLeft(net)) continue;
      const reversal = new Reversal(this.draft, this.parts, this.undone, net.row);
      await reversal.take(net.step).catch((error: unknown) => {
        if (!isClash(error)) throw error;
        this.clashing.add(net.file);
      });
      if (reversal.didSomething) reversed.push(net.parts);
      for (const name of reversal.merged) merged.add(name);
    }
    if (merged.size > 0) this.draft.note(`Later edits to other lines were kept in ${listSome([...merged])}.`);
    return reversed.flat();
  }
}

/** Something else is at the path, or in its way. What may pass by itself, such as a save during the call, is no clash. */
function isClash(error: unknown): boolean {
  const codes = ["CONFLICT", "ALREADY_EXISTS", "INVALID_ARGUMENT"];
  return error instanceof BatonError && !error.retryable && codes.includes(error.code);
}

function undonePathsOf(steps: readonly StepBack[]): UndonePath[] {
  return steps.flatMap(({ row, step }) => pathsOf(step).map((path): UndonePath => [row.position, path]));
}

function listFiles(files: readonly string[]): string {
  return listSome(files.map(showName), MOST_FILES_NAMED);
}

function conflict(files: readonly string[]): BatonError {
  return new BatonError(
    "CONFLICT",
    `Undoing this would lose later work in ${listFiles(files)}. Nothing was changed.`,
    "Pass force to leave those files as they are and take back the rest. history with path shows who changed each.",
    { details: { files: files.slice(0, MOST_FILES_NAMED), fileCount: files.length } },
  );
}
