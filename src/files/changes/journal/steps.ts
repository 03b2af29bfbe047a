export interface Ownership {
  /** Absent for something new, which gets the system's defaults. */
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
}

export interface FileEntry extends Ownership {
  readonly kind: "file";
  readonly hash: string;
  readonly size: number;
}

/** What is at a path, as the journal keeps it. */
export type Entry =
  FileEntry | ({ readonly kind: "folder" } & Ownership) | { readonly kind: "link"; readonly target: string };

/** One path goes from one state to another. A missing state means that nothing is there. */
export interface Swap {
  readonly stage: number;
  readonly path: string;
  readonly from?: never;
  readonly before?: Entry;
  readonly after?: Entry;
  /** Set when the longer file is the shorter one and this content. Only that is kept then. */
  readonly tail?: string;
}

export interface Move {
  readonly stage: number;
  readonly path: string;
  readonly from: string;
  readonly kind: Entry["kind"];
  readonly hash?: string;
}

/**
 * A change is a list of steps in numbered stages. A stage holds only swaps or only moves, and none of its steps undoes
 * another, so a stage can be run again from any point. Most changes are one stage of swaps.
 */
export type Step = Swap | Move;

export const isMove = (step: Step): step is Move => step.from !== undefined;
export const isSwap = (step: Step): step is Swap => step.from === undefined;

export function inverse(step: Step): Step {
  return isMove(step)
    ? { ...step, path: step.from, from: step.path }
    : { ...step, before: step.after, after: step.before };
}

export function kindOf(step: Step): Entry["kind"] {
  return isMove(step) ? step.kind : ((step.after ?? step.before)?.kind ?? "file");
}

export function pathsOf(step: Step): string[] {
  return isMove(step) ? [step.from, step.path] : [step.path];
}

export function hashOf(entry: Entry | undefined): string | undefined {
  return entry?.kind === "file" ? entry.hash : undefined;
}

/** The hashes of the content that the journal keeps for a step. */
export function contentsOf(step: Step): string[] {
  if (isMove(step)) return [];
  if (step.tail !== undefined) return [step.tail];
  return [hashOf(step.before), hashOf(step.after)].filter((hash) => hash !== undefined);
}

export function modeOf(entry: Entry | undefined): number | undefined {
  return entry?.kind === "link" ? undefined : entry?.mode;
}

/** Whether two states hold the same thing, whatever their modes. */
export function holdsSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a?.kind === "link") return b?.kind === "link" && a.target === b.target;
  return a?.kind === b?.kind && hashOf(a) === hashOf(b);
}

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  const [modeA, modeB] = [modeOf(a), modeOf(b)];
  return holdsSame(a, b) && (modeA === undefined || modeB === undefined || modeA === modeB);
}

/** The stages in order. */
export function stagesOf<S extends { readonly stage: number }>(steps: readonly S[]): [stage: number, steps: S[]][] {
  const stages = new Map<number, S[]>();
  for (const step of steps) {
    const stage = stages.get(step.stage);
    if (stage === undefined) stages.set(step.stage, [step]);
    else stage.push(step);
  }
  return [...stages].toSorted(([a], [b]) => a - b);
}

/** Whether the journal alone can rebuild the outcome. Other changes rest on the disk, so they flush it as they go. */
export function isReplayable(steps: readonly Step[]): boolean {
  return steps.every((step) => isSwap(step) && step.stage === 0 && step.tail === undefined);
}
