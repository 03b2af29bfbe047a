import { groupBy } from "../../../base/collections.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf, isWithin } from "../../../base/paths.js";
import type { Store } from "../../../base/store/store.js";
import { listSome, showName } from "../../../base/wording.js";
import { type ChangeStep, decodeStep, hashOf, isMove, isSwap, type Swap } from "../journal/steps.js";
import type { StepPosition } from "./path-history.js";

/** A step, and where it stands in the journal. */
export interface PlacedStep extends StepPosition {
  readonly step: ChangeStep;
}

/** A name that a file or folder had until the step at this position. */
interface FormerName extends StepPosition {
  readonly name: string;
}

interface StepRow extends StepPosition {
  /** Null in the row for a move's source. */
  readonly step: string | null;
  readonly path: string;
}

/** The steps at or below a name, and the moves of the folders above it, the latest first. */
const STEPS_BEFORE = `
  SELECT position, number, path, step FROM change_steps
  WHERE (position, number) < (?3, ?4) AND (path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')
    OR (path IN (SELECT value FROM json_each(?2)) AND (step IS NULL OR step ->> 'from' IS NOT NULL)))
  ORDER BY position DESC, number DESC`;

const PREVIOUS_STEP = `
  SELECT position, number, path, step FROM change_steps WHERE path = ? AND position < ? ORDER BY position DESC, number DESC LIMIT 1`;

const DELETIONS = "SELECT position, number, path, step FROM change_steps WHERE position = ? AND outcome = 'deleted'";

function stepsBefore(store: Store, { name, position, number }: FormerName): StepRow[] {
  return store.sql<StepRow>(STEPS_BEFORE).all(name, JSON.stringify(ancestorsOf(name)), position, number);
}

/** Whether the journal holds anything about a name from before a change. */
export function hasStepsBefore(store: Store, name: string, position: number): boolean {
  return stepsBefore(store, { name, position, number: 0 }).length > 0;
}

/** Whether the journal holds anything about a name from after a change. */
export function hasStepsAfter(store: Store, name: string, position: number): boolean {
  return stepsBefore(store, { name, position: Number.MAX_SAFE_INTEGER, number: 0 }).some(
    (row) => row.position > position,
  );
}

/** The steps of whatever has been at a path, from the times when it had other names. */
export function stepsUnderEarlierNames(store: Store, path: string): Promise<PlacedStep[]> {
  return new NameTracer(store, path).trace();
}

/** Walks the journal backwards, from each name to the one before it. */
class NameTracer {
  private readonly found = new Map<string, PlacedStep>();
  private readonly names = new Map<string, FormerName>();
  /** For each change that was looked at, its deletions by the hash of the content. */
  private readonly deletions = new Map<number, Map<string | undefined, PlacedStep[]>>();

  constructor(
    private readonly store: Store,
    private readonly path: string,
  ) {}

  async trace(): Promise<PlacedStep[]> {
    for (const row of stepsBefore(this.store, { name: this.path, position: Number.MAX_SAFE_INTEGER, number: 0 })) {
      for (const placed of decode(row)) this.visit(this.path, placed);
      await pace();
    }
    // The loop also reaches the names that are added while it runs.
    for (const former of this.names.values()) await this.follow(former);
    return [...this.found.values()];
  }

  /** Goes back only to when the file got this name. What had the name before that is another file. */
  private async follow(former: FormerName): Promise<void> {
    const { name } = former;
    let createdIn = 0;
    for (const row of stepsBefore(this.store, former)) {
      await pace();
      const [placed] = decode(row);
      const isWhole = isWithin(row.path, name);
      const wasVacant = isWhole && (placed === undefined || (isSwap(placed.step) && placed.step.after === undefined));
      if (wasVacant || row.position < createdIn) return;
      if (placed === undefined) continue;
      this.visit(name, placed);
      if (isWhole && isMove(placed.step)) return;
      // A new folder's files may come before it in the same change.
      if (isWhole && isCreation(placed.step)) createdIn = row.position;
    }
  }

  private visit(name: string, placed: PlacedStep): void {
    const { step } = placed;
    // A move of a folder above the name is also the history of other files.
    const movesFolderAbove = !isWithin(name, step.path);
    if (!movesFolderAbove) this.keep(placed);
    if (isMove(step)) return this.add(step.from + (movesFolderAbove ? name.slice(step.path.length) : ""), placed);
    for (const deletion of this.originsOf(step, placed.position)) {
      this.keep(deletion);
      this.add(deletion.step.path, deletion);
    }
  }

  /**
   * The deletions that a new file continues. What a command or git moves, or what goes to another volume, is journaled
   * as a deletion and a creation of the same content in one change. An undo brings the content back under the same name.
   */
  private originsOf(step: Swap, position: number): PlacedStep[] {
    const { path, before, after } = step;
    if (after?.kind !== "file" || after.size === 0) return [];
    const moved = this.deletionsIn(position).get(after.hash) ?? [];
    if (before !== undefined) return moved;
    const previous = this.store.sql<StepRow>(PREVIOUS_STEP).all(path, position).flatMap(decode);
    return [...moved, ...previous.filter((each) => deletedHash(each) === after.hash)];
  }

  private deletionsIn(position: number): Map<string | undefined, PlacedStep[]> {
    const byHash =
      this.deletions.get(position) ??
      groupBy(this.store.sql<StepRow>(DELETIONS).all(position).flatMap(decode), deletedHash);
    this.deletions.set(position, byHash);
    return byHash;
  }

  private keep(placed: PlacedStep): void {
    this.found.set(`${placed.position} ${placed.number}`, placed);
  }

  private add(name: string, { position, number }: StepPosition): void {
    // The two rows of a move are one step.
    const former = { name, position, number: number - (number % 2) };
    if (!isWithin(this.path, name)) this.names.set(`${position} ${former.number} ${name}`, former);
  }
}

function decode({ position, number, step }: StepRow): PlacedStep[] {
  return step === null ? [] : [{ position, number, step: decodeStep(step) }];
}

function isCreation(step: ChangeStep): boolean {
  return isSwap(step) && step.before === undefined;
}

function deletedHash({ step }: PlacedStep): string | undefined {
  return isSwap(step) && step.after === undefined ? hashOf(step.before) : undefined;
}

/** What a purge's reply says of the other names that it reached. */
export function describeEarlierNames(names: readonly string[]): string[] {
  return names.length === 0 ? [] : [`Also purged under its earlier names: ${listSome(names.map(showName), 20)}.`];
}
