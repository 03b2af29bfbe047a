import { isSameIdentity } from "../../base/identity.js";
import type { Changes, Footprint } from "../../files/changes/changes.js";

type Replacement = Extract<Footprint, { action: "replaced" }>;

/** An uncommitted path as it is now. */
export interface Present {
  readonly path: string;
  /** The short hash of its content or of a link's target. Null where there is neither, and empty if it was not read. */
  readonly content: string | null;
  readonly modified: number;
}

export interface Evidence {
  readonly changes: Pick<Changes, "trail">;
  /** Whether HEAD has a file of this name that the disk no longer matches. */
  hasLeftHead(path: string): boolean;
  /** Whether a commit took in the file as it was at some time after this one. */
  wasCommittedSince(time: number): boolean;
}

/** What these write is committed already. If it shows as uncommitted, someone has moved HEAD since. */
const MOVING_HEAD = ["git_branch", "git_sync"];
const MOST_MOVES = 20;

/**
 * The step whose maker answers for an uncommitted file, or undefined when that is someone outside Baton. Putting a file
 * back as it was, or carrying along one that was never committed, does not make it one's own.
 */
export function trace(present: Present, evidence: Evidence): Footprint | undefined {
  const { path, content } = present;
  let name = path;
  let move: Footprint | undefined;
  /** The last to move this very file, who answers for it if nobody else does. */
  let mover: Footprint | undefined;
  let isAsMoved = true;
  for (let moves = 0; moves < MOST_MOVES; moves++) {
    const trail = evidence.changes.trail(name, move);
    const step = withoutDetours(trail, content, (time) => name === path && evidence.wasCommittedSince(time));
    isAsMoved &&= step === trail[0];
    if (step === undefined || MOVING_HEAD.includes(step.tool)) break;
    if (step.action !== "arrived") {
      if (content === (step.action === "left" ? null : step.after)) return step;
      break;
    }

    const isUnchanged = step.hash === undefined ? !isAsMoved || present.modified <= step.time : step.hash === content;
    if (content !== null && isUnchanged) {
      if (step.from !== path && evidence.hasLeftHead(step.from)) return step;
      if (!step.inFolder) mover ??= step;
    } else if (!step.inFolder) {
      break;
    }
    [name, move] = [step.from, step];
    if (name === path) mover = undefined;
  }
  return mover;
}

/** The latest step of a trail that was not taken back before any commit saw it. */
function withoutDetours(
  trail: readonly Footprint[],
  content: string | null,
  wasCommittedSince: (time: number) => boolean,
): Footprint | undefined {
  for (let rest = trail; ;) {
    const detour = detourIn(rest, content);
    const start = detour.at(-1);
    if (start === undefined || wasCommittedSince(start.time)) return rest[0];
    rest = rest.slice(detour.length);
  }
}

/** The first steps of a trail, if they lead without a gap from this content back to it. */
function detourIn(trail: readonly Footprint[], content: string | null): Replacement[] {
  const steps: Replacement[] = [];
  for (const step of trail) {
    const [last = step] = steps;
    const expected = steps.length === 0 ? content : steps.at(-1)?.before;
    if (step.action !== "replaced" || step.after !== expected || MOVING_HEAD.includes(step.tool)) break;
    steps.push(step);
    if (step.before !== content) continue;
    // Whoever writes what another once removed has made it anew.
    const isTakenBack = last.tool === "undo" || isSameIdentity(last, step);
    return isTakenBack ? steps : [];
  }
  return [];
}
