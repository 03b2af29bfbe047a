import { Budget } from "../../../base/budget.js";
import { shortHash } from "../../../base/hash.js";
import { ancestorsOf, withoutImpliedFolders } from "../../../base/paths.js";
import { count } from "../../../base/wording.js";
import { type ChangeStep, hashOf, isMove, isSwap, kindOf, type Move, pathsOf, type Swap } from "../journal/steps.js";
import type { ChangedFile, ChangeResult, PlannedFile } from "../types.js";
import type { PlannedStep } from "./overlay.js";
import { ReplyDiff, type ReplyDiffSettings } from "./reply-diff.js";
import type { Tree } from "./tree.js";

const FILES_BYTES = 16_000;

export const DIFF_IS_CUT = "The diff is cut. Call history with the changeId for all of it.";

export type DiffSummary = Pick<ChangeResult, "files" | "fileCount" | "diff" | "diffTruncated" | "notes">;

interface SummarySettings extends ReplyDiffSettings {
  /** The workspace as the steps leave it. Only a change with moves needs it. */
  readonly tree?: Tree;
  readonly withoutDiff?: boolean;
}

function actionOf({ before, after }: Swap): PlannedFile["action"] {
  return before === undefined ? "created" : after === undefined ? "deleted" : "changed";
}

/** One file, link or folder through the steps of a change. */
interface TrackedFile {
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

class FileTracker {
  /** In the order of their last steps. */
  readonly all = new Set<TrackedFile>();
  private readonly byName = new Map<string, TrackedFile>();
  private readonly namesBelow = new Map<string, Set<string>>();

  swap(step: Swap): void {
    const tracked = this.take(step.path, step.before !== undefined);
    tracked.isFolder &&= [step.before, step.after].every((entry) => entry === undefined || entry.kind === "folder");
    tracked.hash = hashOf(step.after);
    tracked.wasWritten = true;
    if (step.after !== undefined) this.place(tracked, step.path);
  }

  move(step: Move): void {
    const { from, path: to } = step;
    const tracked = this.take(from, true);
    tracked.isFolder &&= step.kind === "folder";
    tracked.hash = step.hash;
    tracked.wasMoved = true;
    this.place(tracked, to);
    for (const name of this.namesBelow.get(from) ?? []) {
      if (this.byName.has(name)) this.place(this.take(name, true), to + name.slice(from.length));
    }
    this.namesBelow.delete(from);
  }

  /** Detaches the file at a name from that name, and starts to track it if it is new here. */
  private take(name: string, exists: boolean): TrackedFile {
    const tracked = this.byName.get(name) ?? {
      start: exists ? this.startOf(name) : undefined,
      end: name,
      isFolder: true,
    };
    this.all.delete(tracked);
    this.all.add(tracked);
    this.byName.delete(name);
    tracked.end = undefined;
    return tracked;
  }

  private place(tracked: TrackedFile, name: string): void {
    tracked.end = name;
    this.byName.set(name, tracked);
    for (const folder of ancestorsOf(name))
      this.namesBelow.set(folder, (this.namesBelow.get(folder) ?? new Set()).add(name));
  }

  private startOf(name: string): string {
    const folder = ancestorsOf(name).findLast((each) => this.byName.has(each));
    return folder === undefined ? name : (this.byName.get(folder)?.start ?? folder) + name.slice(folder.length);
  }
}

function netChangeOf({ start, end, hash: full, wasMoved, wasWritten }: TrackedFile): ChangedFile | undefined {
  if (end === undefined) return start === undefined ? undefined : { path: start, hash: null, action: "deleted" };
  const hash = full === undefined ? null : shortHash(full);
  if (start === undefined) return { path: end, hash, action: "created" };
  if (wasMoved && start !== end) return { path: end, hash, action: "moved", from: start };
  return wasWritten ? { path: end, hash, action: "changed" } : undefined;
}

/** The net result of a change: one entry for each path, without the folders that their files imply. */
function changedFiles(steps: readonly ChangeStep[]): ChangedFile[] {
  const tracker = new FileTracker();
  for (const step of steps) {
    if (isMove(step)) tracker.move(step);
    else tracker.swap(step);
  }
  const significant = withoutImpliedFolders(
    [...tracker.all],
    ({ start, end }) => [start, end].filter((name) => name !== undefined),
    (tracked) => tracked.isFolder && netChangeOf(tracked)?.action !== "moved",
  );
  const files = new Map<string, ChangedFile>();
  for (const tracked of significant) {
    const file = netChangeOf(tracked);
    if (file === undefined) continue;
    // A name is tracked twice when one file was deleted there and another took its place.
    const other = files.get(file.path);
    const kept = other === undefined || other.action === "deleted" ? file : other;
    files.set(file.path, other !== undefined && kept.action === "created" ? { ...kept, action: "changed" } : kept);
  }
  return [...files.values()];
}

export function significantSteps<P extends Pick<PlannedStep, "step">>(planned: readonly P[]): P[] {
  return withoutImpliedFolders(
    planned,
    ({ step }) => pathsOf(step),
    ({ step }) => isSwap(step) && actionOf(step) !== "changed" && kindOf(step) === "folder",
  );
}

export function plannedFiles(planned: readonly PlannedStep[]): PlannedFile[] {
  return significantSteps(planned).flatMap(({ step, before, after }): PlannedFile[] => {
    const kind = kindOf(step);
    if (isSwap(step))
      return [
        { path: step.path, kind, action: actionOf(step), before: before?.bytes, after: after?.bytes, content: after },
      ];
    return [
      { path: step.from, kind, action: "deleted" },
      { path: step.path, kind, action: "created" },
    ];
  });
}

/** The steps do not list a moved folder's files, and one of those may take the name of a deleted file. */
async function listFiles(steps: readonly ChangeStep[], tree: Tree | undefined): Promise<ChangedFile[]> {
  const files = changedFiles(steps);
  if (tree === undefined || !steps.some((step) => isMove(step) && step.kind === "folder")) return files;
  const listed: ChangedFile[] = [];
  for (const file of files) {
    const node = file.action === "deleted" ? await tree.find(file.path) : undefined;
    const content = node?.kind === "file" ? await tree.contentOf(node) : undefined;
    listed.push(node ? { path: file.path, hash: content ? shortHash(content.hash) : null, action: "changed" } : file);
  }
  return listed;
}

/** The file list and the diff of a change, cut to fit a reply. */
export async function summarise(all: readonly PlannedStep[], settings: SummarySettings): Promise<DiffSummary> {
  const files = await listFiles(
    all.map(({ step }) => step),
    settings.tree,
  );
  const room = new Budget(FILES_BYTES);
  const firstLeftOut = files.findIndex((file) => !room.take(file));

  const diff = new ReplyDiff(files, settings);
  if (!settings.withoutDiff) for (const step of significantSteps(all)) await diff.add(step);

  const cut = settings.dryRun ? "The diff is cut. Try a part of the change to see the rest." : DIFF_IS_CUT;
  const notes = [
    ...(firstLeftOut === -1 ? [] : [`Only ${firstLeftOut} of ${count(files.length, "path")} are listed.`]),
    ...(diff.isCut ? [cut] : []),
  ];
  return {
    files: firstLeftOut === -1 ? files : files.slice(0, firstLeftOut),
    fileCount: files.length,
    diff: diff.text,
    ...(diff.isCut && { diffTruncated: true }),
    notes,
  };
}
