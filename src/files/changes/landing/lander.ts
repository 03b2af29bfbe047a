import { OWNER } from "../../../base/caller.js";
import type { Log } from "../../../base/log.js";
import { foldPath, parentOf } from "../../../base/paths.js";
import type { Mounts } from "../../workspace/mounts.js";
import type { Journal } from "../journal/journal.js";
import {
  type Entry,
  holdsSame,
  inverse,
  isMove,
  isReplayable,
  isSame,
  isSwap,
  pathsOf,
  stagesOf,
  type Step,
  type Swap,
} from "../journal/steps.js";
import { isSameEntry } from "../planning/node.js";
import { inWorkingOrder, outcomeOf } from "../planning/restoring.js";
import { type PlannedStep, Sketch } from "../planning/sketch.js";
import { Tree } from "../planning/tree.js";
import { flushPaths } from "./settling.js";
import { StageWriter } from "./stage-writer.js";

/** Says whether the journal knows what was found at a path. What it does not know is kept before it is replaced. */
export type Recognise = (path: string, found: Entry) => boolean;

/** Takes one journaled change forward to its end, or back to its start. */
export class Lander {
  private readonly writer: StageWriter;
  /** The stage that the journal has as under way. */
  private stage: number;

  constructor(
    private readonly parts: { readonly journal: Journal; readonly mounts: Mounts; readonly log: Log },
    private readonly position: number,
    private readonly steps: readonly Step[],
    stage = 0,
  ) {
    this.writer = new StageWriter(parts.mounts, parts.journal.contents, position);
    this.stage = stage;
  }

  /** Writes a change that was just planned. One that cannot be replayed is settled at once. */
  async land(planned: readonly PlannedStep[]): Promise<void> {
    if (isReplayable(this.steps)) return this.writer.write(planned);
    const stages = stagesOf(planned.map((each) => ({ stage: each.step.stage, each })));
    for (const [stage, members] of stages) {
      await this.enter("applying", stage);
      await this.writer.write(members.map(({ each }) => each));
      await this.flush(members.map(({ each }) => each.step));
    }
    this.parts.journal.settle(this.position);
  }

  /** Completes a change that was cut off. */
  async finish(recognise: Recognise): Promise<void> {
    const first = this.stage;
    for (const [stage, steps] of stagesOf(this.steps)) {
      if (stage < first) continue;
      await this.enter("applying", stage);
      await this.reconcile(steps, recognise);
    }
    this.parts.journal.settle(this.position);
  }

  /** Takes back whatever part of the change has happened. Without `recognise`, others' content is left in place. */
  async revert(recognise?: Recognise): Promise<void> {
    const { journal } = this.parts;
    const stages = stagesOf(this.steps).filter(([stage]) => stage <= this.stage);
    try {
      journal.mark(this.position, "reverting", this.stage);
      await journal.store.flush();
    } catch (error) {
      // One stage can be taken back unrecorded, as on a full disk: completing it later would still give a whole change.
      if (stages.length > 1) throw error;
    }
    for (const [stage, steps] of stages.toReversed()) {
      if (stages.length > 1) await this.enter("reverting", stage);
      await this.reconcile(steps.map(inverse), recognise);
    }
    journal.discard(this.position);
    await journal.store.flush();
  }

  private async enter(state: "applying" | "reverting", stage: number): Promise<void> {
    if (stage === this.stage) return;
    this.parts.journal.mark(this.position, state, stage);
    this.stage = stage;
    await this.parts.journal.store.flush();
  }

  /** Brings the disk to the end of a stage, from any point within it. */
  private async reconcile(steps: readonly Step[], recognise: Recognise | undefined): Promise<void> {
    await this.writer.clean(steps);
    const sketch = new Sketch(new Tree(this.parts.mounts));
    for (const step of steps.filter(isMove)) {
      const [source, occupant] = [await sketch.tree.find(step.from), await sketch.tree.find(step.path)];
      if (source === undefined || (await sketch.tree.find(parentOf(step.path)))?.kind !== "folder") continue;
      const isItself = foldPath(step.from) === foldPath(step.path) && isSameEntry(source, occupant);
      if (occupant === undefined || isItself) await this.writer.write([{ step }]);
    }

    const strangers = new Set<string>();
    for (const swap of inWorkingOrder(steps.filter(isSwap))) {
      if (await this.resketch(sketch, swap, recognise)) strangers.add(swap.path);
    }
    const planned = await sketch.finish();
    await this.keep(planned.filter(({ step }) => strangers.has(step.path)));
    await this.writer.write(planned);
    await this.flush(steps);
  }

  /** Sketches what is left to do of a swap, and says whether that replaces content which the journal does not know. */
  private async resketch(sketch: Sketch, swap: Swap, recognise: Recognise | undefined): Promise<boolean> {
    const { path, before, after, tail } = swap;
    const node = await sketch.tree.find(path);
    if (node?.kind === "special") return false;
    const found = await sketch.tree.entryOf(path, node);
    if (isSame(found, after) || (found?.kind === "folder" && after?.kind === "folder")) return false;
    const isExpected = holdsSame(found, before) || holdsSame(found, after);
    const isStranger = found !== undefined && !isExpected && !recognise?.(path, found);
    // A swap leaves a gap only while a file and a folder trade places.
    const isMissing = found === undefined && before?.kind === after?.kind;
    const isBlocked =
      ((isStranger || isMissing) && recognise === undefined) ||
      (tail !== undefined && !holdsSame(found, before)) ||
      (node?.kind === "folder" && (await sketch.tree.list(path, node)).length > 0) ||
      (await sketch.nearestAbove(path))[1]?.kind !== "folder";
    if (isBlocked) {
      this.parts.log.warn({ path }, "A path was left as another program made it");
      return false;
    }
    await sketch.put(path, outcomeOf(swap, node?.content, this.parts.journal.contents));
    return isStranger;
  }

  /** Journals the replacing of unknown content as a change of its own, which undo can take back. */
  private async keep(planned: readonly PlannedStep[]): Promise<void> {
    if (planned.length === 0) return;
    const { journal, log } = this.parts;
    const deposit = journal.deposit();
    for (const { step, before } of planned) if (before) await deposit.add(step.path, before);
    const steps = planned.map(({ step }) => step);
    const { changeId } = deposit.commitWith(() =>
      journal.record({ caller: { principal: OWNER }, tool: "recovery", steps, captured: true }),
    );
    await journal.store.flush();
    log.warn({ changeId }, "Recovery replaced content that it did not know. Undo this change to get it back");
  }

  private flush(steps: readonly Step[]): Promise<void> {
    return flushPaths(this.parts.mounts, steps.flatMap(pathsOf));
  }
}
