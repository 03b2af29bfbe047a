import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf, foldPath, parentOf } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { Content } from "../journal/content.js";
import { isSame, type Move, type Step } from "../journal/steps.js";
import { type Look, type Node, sizeOf } from "./node.js";
import type { Tree } from "./tree.js";

/** A step with what landing it needs besides. */
export interface PlannedStep {
  readonly step: Step;
  readonly before?: Content;
  readonly after?: Content;
  /** How the file that it replaces looked, to tell whether another program has changed it since. */
  readonly found?: Look;
}

interface OpenSwap {
  readonly stage: number;
  readonly path: string;
  readonly before: Node | undefined;
  after: Node | undefined;
}

/** Changes a tree, and keeps the steps that would do the same to the disk. It judges no rights. */
export class Sketch {
  /** The hashes of the content that was duplicated. */
  readonly copied = new Set<string>();
  private readonly swaps = new Map<string, OpenSwap>();
  private readonly moves: Move[] = [];
  /** The last stage that touches a name, and the last that touches it or anything below it. */
  private readonly stageAt = new Map<string, number>();
  private readonly stageWithin = new Map<string, number>();

  /** @param mayRename False makes every move a copy and a deletion. */
  constructor(
    readonly tree: Tree,
    private readonly mayRename = true,
  ) {}

  /** Whether the name, or a folder above it, is no longer as on the disk. */
  affects(name: string): boolean {
    return this.stageAt.size > 0 && [...ancestorsOf(name), name].some((each) => this.stageAt.has(each));
  }

  /** The nearest thing above a name that exists. Unless it is a folder, nothing can be put at the name. */
  async nearestAbove(name: string): Promise<[name: string, node: Node | undefined]> {
    const parent = parentOf(name);
    const node = await this.tree.find(parent);
    return node !== undefined || parent === "." ? [parent, node] : this.nearestAbove(parent);
  }

  async deviceAbove(name: string): Promise<number | undefined> {
    const [above, node] = await this.nearestAbove(name);
    return node?.origin?.stats.dev ?? (above === "." ? undefined : this.deviceAbove(above));
  }

  async demandRoom(name: string): Promise<Node> {
    const [above, node] = await this.nearestAbove(name);
    if (node?.kind === "folder") return node;
    throw new BatonError(
      "INVALID_ARGUMENT",
      `Cannot make ${showName(name)}: ${showName(above)} is not a folder.`,
      "Check the path with list_files.",
    );
  }

  /** Sets what is at a name, making its parents. A folder that it replaces must be empty. */
  async put(name: string, node: Node | undefined): Promise<void> {
    const before = await this.tree.find(name);
    if (before === undefined && node === undefined) return;
    if (before === undefined) await this.makeParents(name);
    const stage = this.stageToPut(name, node);
    const key = `${stage}/${name}`;
    const swap = this.swaps.get(key) ?? { stage, path: name, before, after: node };
    swap.after = node;
    this.swaps.set(key, swap);
    this.occupy(name, stage);
    await this.tree.place(name, node);
    await pace();
  }

  /** Everything at and below a name, each with its content read, so that what follows cannot fail half way. */
  async gather(name: string, node: Node): Promise<[name: string, node: Node][]> {
    const entries: [string, Node][] = [];
    for await (const entry of this.tree.walk(name, node)) {
      if (entries.push(entry) + this.swaps.size > LIMITS.journaledEntries) throw tooMany(name);
    }
    for (const entry of entries) await this.tree.entryOf(...entry);
    return entries;
  }

  async remove(entries: readonly [string, Node][]): Promise<void> {
    for (const [name] of entries.toReversed()) await this.put(name, undefined);
  }

  async duplicate(entries: readonly [string, Node][], from: string, to: string): Promise<void> {
    for (const [name, { kind, mode, target, content }] of entries) {
      if (content !== undefined) this.copied.add(content.hash);
      await this.put(to + name.slice(from.length), { kind, mode, target, content });
    }
  }

  /** Nothing may be at `to`, unless it is the same entry in another letter case. */
  async move(from: string, to: string, node: Node): Promise<void> {
    const [source, destination] = [await this.deviceAbove(from), await this.deviceAbove(to)];
    if (node.kind === "special" || !(foldPath(from) === foldPath(to) || (this.mayRename && source === destination))) {
      const entries = await this.gather(from, node);
      await this.duplicate(entries, from, to);
      return this.remove(entries);
    }
    const isQuickToHash = node.kind === "file" && sizeOf(node) <= LIMITS.editableBytes;
    const hash = (isQuickToHash ? await this.tree.contentOf(node) : node.content)?.hash;
    await this.makeParents(to);
    const next = Math.max(this.lastStageAround(from), this.lastStageAround(to)) + 1;
    const stage = next + 1 - (next % 2);
    this.moves.push({ stage, path: to, from, kind: node.kind, hash });
    this.occupy(from, stage);
    this.occupy(to, stage);
    await this.tree.place(from, undefined);
    await this.tree.place(to, node);
  }

  /** The steps in the order of their stages, without those that would change nothing. */
  async finish(): Promise<PlannedStep[]> {
    const planned: PlannedStep[] = this.moves.map((step) => ({ step }));
    for (const { stage, path, before: old, after: fresh } of this.swaps.values()) {
      const [before, after] = [await this.tree.entryOf(path, old), await this.tree.entryOf(path, fresh)];
      if (isSame(before, after) || (before?.kind === "folder" && after?.kind === "folder")) continue;
      const splice = fresh?.content?.splice;
      const tail = splice?.base.hash === old?.content?.hash ? splice?.tail.hash : undefined;
      const step = { stage, path, before, after, tail };
      planned.push({ step, before: old?.content, after: fresh?.content, found: old?.origin?.stats });
      await pace();
    }
    return planned.toSorted((a, b) => a.step.stage - b.step.stage);
  }

  /** No step changes only a folder's mode. So a folder that replaces one with another mode waits for a later stage. */
  private stageToPut(name: string, node: Node | undefined): number {
    const last = this.lastStageAround(name);
    const stage = last + (last % 2);
    const old = this.swaps.get(`${stage}/${name}`)?.before;
    const isOtherMode = old?.kind === "folder" && node?.kind === "folder" && (node.mode ?? old.mode) !== old.mode;
    return isOtherMode ? stage + 2 : stage;
  }

  private async makeParents(name: string): Promise<void> {
    await this.demandRoom(name);
    const parent = parentOf(name);
    if ((await this.tree.find(parent)) === undefined) await this.put(parent, { kind: "folder" });
  }

  /** Swaps take the even stages and moves the odd ones, each as early as the steps that it depends on allow. */
  private lastStageAround(name: string): number {
    return Math.max(this.stageWithin.get(name) ?? 0, ...ancestorsOf(name).map((each) => this.stageAt.get(each) ?? 0));
  }

  private occupy(name: string, stage: number): void {
    this.stageAt.set(name, stage);
    for (const each of [...ancestorsOf(name), name]) {
      this.stageWithin.set(each, Math.max(stage, this.stageWithin.get(each) ?? 0));
    }
  }
}

function tooMany(name: string): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `With ${showName(name)}, the change would have to keep more than ${LIMITS.journaledEntries} files and folders.`,
    "Take its subfolders one at a time.",
  );
}
