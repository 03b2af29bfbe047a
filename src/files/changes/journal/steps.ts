import { groupBy } from "../../../base/collections.js";
import { byPath } from "../../../base/paths.js";

export interface Ownership {
  /** Absent for something new, which gets the system's defaults. */
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
}

export interface FileState extends Ownership {
  readonly kind: "file";
  readonly hash: string;
  readonly size: number;
}

/** What is at a path, as the journal keeps it. */
export type PathState =
  FileState | ({ readonly kind: "folder" } & Ownership) | { readonly kind: "link"; readonly target: string };

/** One path goes from one state to another. A missing state means that nothing is there. */
export interface Swap {
  readonly phase: number;
  readonly path: string;
  readonly from?: never;
  readonly before?: PathState;
  readonly after?: PathState;
  /** For an append or its undo, the hash of the bytes added or cut. The journal then keeps only those bytes. */
  readonly tail?: string;
}

export interface Move {
  readonly phase: number;
  readonly path: string;
  readonly from: string;
  readonly kind: PathState["kind"];
  readonly hash?: string;
}

/**
 * A change is a list of steps in numbered phases. A phase holds only swaps or only moves, and none of its steps undoes
 * another, so a phase can be run again from any point. Most changes are one phase of swaps.
 */
export type ChangeStep = Swap | Move;

export const isMove = (step: ChangeStep): step is Move => step.from !== undefined;
export const isSwap = (step: ChangeStep): step is Swap => step.from === undefined;

export function inverse(step: ChangeStep): ChangeStep {
  return isMove(step)
    ? { ...step, path: step.from, from: step.path }
    : { ...step, before: step.after, after: step.before };
}

export function kindOf(step: ChangeStep): PathState["kind"] {
  return isMove(step) ? step.kind : ((step.after ?? step.before)?.kind ?? "file");
}

export function pathsOf(step: ChangeStep): string[] {
  return isMove(step) ? [step.from, step.path] : [step.path];
}

export function hashOf(entry: PathState | undefined): string | undefined {
  return entry?.kind === "file" ? entry.hash : undefined;
}

/** The hashes of the content that the journal keeps for a step. */
export function blobsOf(step: ChangeStep): string[] {
  if (isMove(step)) return [];
  if (step.tail !== undefined) return [step.tail];
  return [hashOf(step.before), hashOf(step.after)].filter((hash) => hash !== undefined);
}

export function modeOf(entry: PathState | undefined): number | undefined {
  return entry?.kind === "link" ? undefined : entry?.mode;
}

/** Whether two states hold the same thing, whatever their modes. */
export function isSameContent(a: PathState | undefined, b: PathState | undefined): boolean {
  if (a?.kind === "link") return b?.kind === "link" && a.target === b.target;
  return a?.kind === b?.kind && hashOf(a) === hashOf(b);
}

export function isSameState(a: PathState | undefined, b: PathState | undefined): boolean {
  const [modeA, modeB] = [modeOf(a), modeOf(b)];
  return isSameContent(a, b) && (modeA === undefined || modeB === undefined || modeA === modeB);
}

/** The phases in order. */
export function phasesOf(steps: readonly ChangeStep[]): [phase: number, steps: ChangeStep[]][] {
  return [...groupBy(steps, ({ phase }) => phase)].toSorted(([a], [b]) => a - b);
}

/** Whether the journal alone can rebuild the outcome. Other changes depend on the disk, so each phase is flushed. */
export function isReplayable(steps: readonly ChangeStep[]): boolean {
  return steps.every((step) => isSwap(step) && step.phase === 0 && step.tail === undefined);
}

/** An order in which swaps can be put on an overlay: removals deepest first, then the rest with parents first. */
export function inWorkingOrder(swaps: readonly Swap[]): Swap[] {
  const sorted = swaps.toSorted(byPath);
  return [...sorted.filter(({ after }) => after === undefined).toReversed(), ...sorted.filter(({ after }) => after)];
}

/** The stored name of `phase` is `stage`. Keep the order of the keys: a purge finds a step's row by this exact text. */
export function encodeStep({ phase, ...rest }: ChangeStep): string {
  return JSON.stringify({ stage: phase, ...rest });
}

export function decodeStep(stored: string): ChangeStep {
  const { stage, ...rest } = JSON.parse(stored) as { stage: number };
  return { phase: stage, ...rest } as ChangeStep;
}
