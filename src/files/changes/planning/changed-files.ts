import { shortHash } from "../../../base/hash.js";
import { ancestorsOf, withoutImpliedFolders } from "../../../base/paths.js";
import { hashOf, isMove, type Move, type Step, type Swap } from "../journal/steps.js";
import type { ChangedFile } from "../types/draft.js";
import type { PlannedFile } from "../types/plug-ins.js";

export function actionOf({ before, after }: Swap): PlannedFile["action"] {
  return before === undefined ? "created" : after === undefined ? "deleted" : "changed";
}

/** One file, link or folder through the steps of a change. */
interface Trail {
  /** Its name before the change. Undefined when the change made it. */
  readonly start: string | undefined;
  /** Its name by now. Undefined once it is deleted. */
  end: string | undefined;
  hash?: string | undefined;
  /** Whether it was a folder all along. */
  isFolder: boolean;
  wasMoved?: boolean;
  wasWritten?: boolean;
}

class Trails {
  /** In the order of their last steps. */
  readonly all = new Set<Trail>();
  private readonly byName = new Map<string, Trail>();
  private readonly namesBelow = new Map<string, Set<string>>();

  swap(step: Swap): void {
    const trail = this.take(step.path, step.before !== undefined);
    trail.isFolder &&= [step.before, step.after].every((entry) => entry === undefined || entry.kind === "folder");
    trail.hash = hashOf(step.after);
    trail.wasWritten = true;
    if (step.after !== undefined) this.place(trail, step.path);
  }

  move(step: Move): void {
    const { from, path: to } = step;
    const trail = this.take(from, true);
    trail.isFolder &&= step.kind === "folder";
    trail.hash = step.hash;
    trail.wasMoved = true;
    this.place(trail, to);
    for (const name of this.namesBelow.get(from) ?? []) {
      if (this.byName.has(name)) this.place(this.take(name, true), to + name.slice(from.length));
    }
    this.namesBelow.delete(from);
  }

  /** Lifts what is at a name out of its place. */
  private take(name: string, exists: boolean): Trail {
    const trail = this.byName.get(name) ?? {
      start: exists ? this.startOf(name) : undefined,
      end: name,
      isFolder: true,
    };
    this.all.delete(trail);
    this.all.add(trail);
    this.byName.delete(name);
    trail.end = undefined;
    return trail;
  }

  private place(trail: Trail, name: string): void {
    trail.end = name;
    this.byName.set(name, trail);
    for (const folder of ancestorsOf(name))
      this.namesBelow.set(folder, (this.namesBelow.get(folder) ?? new Set()).add(name));
  }

  private startOf(name: string): string {
    const folder = ancestorsOf(name).findLast((each) => this.byName.has(each));
    return folder === undefined ? name : (this.byName.get(folder)?.start ?? folder) + name.slice(folder.length);
  }
}

function outcomeOf({ start, end, hash: full, wasMoved, wasWritten }: Trail): ChangedFile | undefined {
  if (end === undefined) return start === undefined ? undefined : { path: start, hash: null, action: "deleted" };
  const hash = full === undefined ? null : shortHash(full);
  if (start === undefined) return { path: end, hash, action: "created" };
  if (wasMoved && start !== end) return { path: end, hash, action: "moved", from: start };
  return wasWritten ? { path: end, hash, action: "changed" } : undefined;
}

/** What a change comes to: one entry a path, without the folders that only come and go with what they hold. */
export function changedFiles(steps: readonly Step[]): ChangedFile[] {
  const trails = new Trails();
  for (const step of steps) {
    if (isMove(step)) trails.move(step);
    else trails.swap(step);
  }
  const significant = withoutImpliedFolders(
    [...trails.all],
    ({ start, end }) => [start, end].filter((name) => name !== undefined),
    (trail) => trail.isFolder && outcomeOf(trail)?.action !== "moved",
  );
  const files = new Map<string, ChangedFile>();
  for (const trail of significant) {
    const file = outcomeOf(trail);
    if (file === undefined) continue;
    // A name has two trails when one thing was deleted there and another took its place.
    const other = files.get(file.path);
    const kept = other === undefined || other.action === "deleted" ? file : other;
    files.set(file.path, other !== undefined && kept.action === "created" ? { ...kept, action: "changed" } : kept);
  }
  return [...files.values()];
}
