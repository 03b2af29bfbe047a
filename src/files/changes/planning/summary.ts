import { Budget, replySize } from "../../../base/budget.js";
import { shortHash } from "../../../base/hash.js";
import { withoutImpliedFolders } from "../../../base/paths.js";
import { count } from "../../../base/wording.js";
import { diffOfStep } from "../history/step-diff.js";
import type { Content } from "../journal/content.js";
import { isMove, isSwap, kindOf, pathsOf, type Step } from "../journal/steps.js";
import type { ChangedFile, ChangeResult } from "../types/draft.js";
import type { PlannedFile } from "../types/plug-ins.js";
import { actionOf, changedFiles } from "./changed-files.js";
import type { PlannedStep } from "./sketch.js";
import type { Tree } from "./tree.js";

const FILES_BYTES = 16_000;
const DIFF_BYTES = 6_000;
const LEAST_USEFUL_DIFF_BYTES = 200;

export type Summary = Pick<ChangeResult, "files" | "fileCount" | "diff" | "notes">;

interface SummarySettings {
  readonly defaultEncoding?: string;
  readonly dryRun: boolean;
  /** Finds the content that the steps do not carry. */
  readonly open: (hash: string) => Content;
  /** The workspace as the steps leave it. Only a change with moves needs it. */
  readonly tree?: Tree;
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
      return [{ path: step.path, kind, action: actionOf(step), before: before?.bytes, after: after?.bytes }];
    return [
      { path: step.from, kind, action: "deleted" },
      { path: step.path, kind, action: "created" },
    ];
  });
}

/** The steps do not say what a moved folder holds, which may fill the name of something deleted. */
async function listFiles(steps: readonly Step[], tree: Tree | undefined): Promise<ChangedFile[]> {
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

/** What a reply says of a change, cut to size. */
export async function summarise(
  all: readonly PlannedStep[],
  { defaultEncoding, dryRun, open: openStored, tree }: SummarySettings,
): Promise<Summary> {
  const planned = significantSteps(all);
  const files = await listFiles(
    all.map(({ step }) => step),
    tree,
  );
  const room = new Budget(FILES_BYTES);
  const firstLeftOut = files.findIndex((file) => !room.take(file));

  let diff = "";
  let isCut = false;
  for (const { step, before, after } of planned) {
    // A dry run leaves nothing to look up afterwards, so it shows more.
    const maxBytes = DIFF_BYTES * (dryRun ? 4 : 1) - replySize(diff);
    if ((isCut ||= maxBytes < LEAST_USEFUL_DIFF_BYTES)) break;
    const open = (hash: string): Content =>
      [before, after, after?.splice?.tail].find((each) => each?.hash === hash) ?? openStored(hash);
    const part = await diffOfStep(step, open, { defaultEncoding, maxBytes });
    diff += part.text;
    isCut = part.truncated;
  }

  const rest = dryRun ? "Try a part of the change to see the rest." : "Call history with the changeId for all of it.";
  const notes = [
    ...(firstLeftOut === -1 ? [] : [`Only ${firstLeftOut} of ${count(files.length, "path")} are listed.`]),
    ...(isCut ? [`The diff is cut. ${rest}`] : []),
  ];
  return { files: firstLeftOut === -1 ? files : files.slice(0, firstLeftOut), fileCount: files.length, diff, notes };
}
