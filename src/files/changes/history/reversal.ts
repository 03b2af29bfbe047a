import { BatonError, invalid } from "../../../base/errors.js";
import { shortHash } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import { mergeBytes } from "../../../base/text/merge.js";
import { showName } from "../../../base/wording.js";
import { bytesOf, type Content, contentOfBytes } from "../journal/content.js";
import {
  type ChangeStep,
  hashOf,
  inverse,
  inWorkingOrder,
  isMove,
  isSameContent,
  isSwap,
  kindOf,
  modeOf,
  type Move,
  type PathState,
  phasesOf,
  type Swap,
} from "../journal/steps.js";
import type { WorkingDraft } from "../planning/draft.js";
import { nodeAfter } from "../planning/overlay.js";
import type { TreeNode } from "../planning/tree-node.js";
import { describeWriter, lastWriter } from "./authorship.js";
import { type ChangeRow, summaryOf } from "./path-history.js";
import type { UndoParts } from "./undo-parts.js";
import type { Undone } from "./undone.js";

/** The inverses of one change's steps, in the order in which to take them. */
export function stepsBack(steps: readonly ChangeStep[]): ChangeStep[] {
  return phasesOf(steps.map(inverse))
    .toReversed()
    .flatMap(([, phase]) => [...phase.filter(isMove), ...inWorkingOrder(phase.filter(isSwap))]);
}

/** Plans the inverses of journaled steps on the workspace as it is now, unless that would lose later work. */
export class Reversal {
  didSomething = false;
  /** Whether a file was back as it had been already. */
  foundReverted = false;
  /** Whether a folder stayed, since it holds other things now. */
  keptFolder = false;
  /** The files in which later edits were kept. */
  readonly merged: string[] = [];

  constructor(
    private readonly draft: WorkingDraft,
    private readonly parts: UndoParts,
    private readonly undone: Undone,
    private readonly change: ChangeRow,
  ) {}

  take(step: ChangeStep): Promise<void> {
    return isMove(step) ? this.moveBack(step) : this.swapBack(step);
  }

  private async moveBack({ hash, ...move }: Move): Promise<void> {
    const { overlay, staleWrites } = this.draft;
    const from = await overlay.spell(move.from);
    const to = await overlay.spell(move.path, from);
    // Someone has given it its old spelling back already.
    if (to === from) return;
    const [node, occupant] = [await overlay.find(from), await overlay.find(to)];
    if (node === undefined) throw await this.conflict(from, node);
    // Something else may have got the name since.
    const wasVacated = this.undone.wasVacated(move.from, this.change.position);
    if (wasVacated && (hash === undefined || hash !== hashOf(await overlay.stateOf(from, node))))
      throw await this.conflict(from, node);
    if (occupant !== undefined && occupant !== node) throw await this.conflict(to, occupant);
    await this.draft.demandTransfer(from, to, node, "write");
    await this.demandParentFolder(to);
    await staleWrites.check(from, node, "context");
    const moved = await staleWrites.versionsAt(from, node);
    await overlay.move(from, to, node);
    staleWrites.transfer(moved, from, to, "return");
    this.didSomething = true;
  }

  private async swapBack(swap: Swap): Promise<void> {
    const { overlay, staleWrites } = this.draft;
    const { before, after } = swap;
    const path = await overlay.spell(swap.path);
    const node = await overlay.find(path);
    const found = await overlay.stateOf(path, node);
    const mode = restoredMode(swap, found);
    if (isSameContent(found, after) && modeOf(found) === mode) {
      this.foundReverted ||= kindOf(swap) !== "folder";
      return;
    }

    if (node?.kind === "folder" && (await overlay.list(path, node)).length > 0) {
      if (after !== undefined || before?.kind !== "folder") throw await this.conflict(path, node);
      this.keptFolder = true;
      return this.draft.note(`The folder ${showName(path)} stays, since it holds other things now.`);
    }
    const outcome = isSameContent(found, before)
      ? nodeAfter(swap, node?.content, this.parts.journal.blobs)
      : await this.adapt({ ...swap, path }, node, found);

    await this.demandParentFolder(path);
    await staleWrites.check(path, node, "context");
    const restored = outcome && { ...outcome, mode };
    await overlay.put(path, restored);
    if (restored?.kind === "file") staleWrites.edited(path, node, restored);
    const isOwn = staleWrites.isCaller(summaryOf(this.change));
    if (isOwn && node === undefined) staleWrites.broughtBack(path, restored);
    this.didSomething = true;
  }

  /** The outcome for a path that is no longer as the change left it: it needs only its mode, or a merge. */
  private async adapt(swap: Swap, node: TreeNode | undefined, found: PathState | undefined): Promise<TreeNode> {
    const content = node && (isSameContent(found, swap.after) ? node.content : await this.mergeBack(swap, node, found));
    if (content === undefined) throw await this.conflict(swap.path, node);
    return { kind: "file", content, uid: node?.uid, gid: node?.gid };
  }

  private async mergeBack(
    { path, before, after, tail }: Swap,
    node: TreeNode,
    found: PathState | undefined,
  ): Promise<Content | undefined> {
    const isSmallFile = (entry: PathState | undefined): boolean =>
      entry?.kind === "file" && entry.size <= LIMITS.editableBytes;
    if (tail !== undefined || ![before, after, found].every(isSmallFile)) return undefined;
    const load = (entry: PathState | undefined): Promise<Buffer> =>
      bytesOf(this.parts.journal.blobs.open(hashOf(entry) ?? ""));
    const merged = mergeBytes(await load(before), await load(after), (await this.draft.overlay.load(node)).bytes);
    if (merged !== undefined) this.merged.push(showName(path));
    return merged && contentOfBytes(merged);
  }

  private async demandParentFolder(path: string): Promise<void> {
    const [above, node] = await this.draft.overlay.nearestAbove(path);
    if (node?.kind !== "folder") throw await this.conflict(above, node);
  }

  private async conflict(path: string, node: TreeNode | undefined): Promise<BatonError> {
    const hash = hashOf(await this.draft.overlay.stateOf(path, node));
    const currentHash = hash && shortHash(hash);
    const modifiedMs = node?.kind === "file" ? node.onDisk?.stats.mtimeMs : undefined;
    const later = lastWriter(this.parts.pathHistory, path, node && { hash: currentHash, modifiedMs });
    if (later?.position === this.change.position) {
      return invalid(
        `The same change put something else at ${showName(path)}.`,
        "Pass the changeId alone, to take back all of it.",
      );
    }
    return new BatonError(
      "CONFLICT",
      `Undoing this would lose later work: ${showName(path)} was ${node ? "changed" : "removed"} since, ${describeWriter(later)}.`,
      `${later ? `Undo ${later.changeId} first, or edit` : "Edit"} the file yourself: history with the changeId shows the diff. Pass path to undo other files of the change.`,
      { details: { path, currentHash: currentHash ?? null, changeId: later?.changeId } },
    );
  }
}

/** A mode that the change did not touch stays as it is now. */
function restoredMode({ before, after }: Swap, found: PathState | undefined): number | undefined {
  if (found?.kind !== after?.kind) return modeOf(after);
  const wasTouched = before?.kind === after?.kind && modeOf(before) !== modeOf(after);
  return (wasTouched ? modeOf(after) : undefined) ?? modeOf(found);
}
