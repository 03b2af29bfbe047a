import { shortHash } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import { ancestorsOf, baseOf, childName, foldPath, isWithin, parentOf } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { Access, CheckedPath } from "../../workspace/checked-path.js";

import type { ResolveOptions, Workspace } from "../../workspace/workspace.js";
import {
  bytesOf,
  type Content,
  contentOfBytes,
  contentOfStream,
  joined,
  sliced,
  SMALL_BYTES,
} from "../journal/content.js";
import type { StaleWrites } from "../memory/stale-writes.js";
import type {
  Draft,
  DraftEntry,
  DraftFile,
  Expectation,
  Target,
  TransferOptions,
  WriteOptions,
} from "../types/draft.js";
import { Lookup } from "./lookup.js";
import { isSameEntry, kindFor, type Node, sizeOf, streamOrigin } from "./node.js";
import {
  alreadyExists,
  demandFile,
  demandNotRoot,
  demandWritable,
  folderTooLarge,
  overlapping,
  tooLargeToEdit,
  tooManyFiles,
} from "./refusals.js";
import type { Sketch } from "./sketch.js";
import type { Tree } from "./tree.js";

const ITSELF: ResolveOptions = { followLink: false };

/** A caller's operations on a sketch, with their rights and the stale-write check. */
export class WorkingDraft implements Draft {
  readonly notes = new Set<string>();
  /** The change that this one takes back. */
  undoes: number | undefined;
  readonly lookup: Lookup;
  private readonly named = new Set<string>();
  private readonly tree: Tree;

  constructor(
    readonly workspace: Workspace,
    readonly sketch: Sketch,
    readonly staleWrites: StaleWrites,
    readonly force: boolean,
  ) {
    this.tree = sketch.tree;
    this.lookup = new Lookup(workspace, sketch);
  }

  resolve(input: string, access: Access, options?: ResolveOptions): Promise<CheckedPath> {
    return this.lookup.resolve(input, access, options);
  }

  async stat(target: Target, options?: ResolveOptions): Promise<DraftEntry | undefined> {
    const [path, node] = await this.lookup.find(target, "read", options);
    if (node === undefined) return undefined;
    const kind = node.kind === "special" ? demandFile(path, node) : node.kind;
    return { kind, size: sizeOf(node), mode: node.mode ?? (kind === "file" ? 0o644 : 0o755) };
  }

  async read(target: Target): Promise<DraftFile> {
    return this.load(...(await this.lookup.existing(target, "read")));
  }

  async readIfPresent(target: Target): Promise<DraftFile | undefined> {
    const [path, node] = await this.lookup.find(target, "read");
    return node && this.load(path, node);
  }

  async peek(target: Target, end: "head" | "tail", length: number): Promise<Buffer> {
    const [path, node] = await this.lookup.existing(target, "read");
    demandFile(path, node);
    const start = end === "head" ? 0 : Math.max(0, sizeOf(node) - length);
    const { origin, content } = node;
    if (origin !== undefined) return bytesOf({ read: () => sliced(streamOrigin(origin, start), 0, length) });
    return bytesOf({ read: () => sliced(content?.read() ?? [], start, start + length) });
  }

  async expect(target: Target, { basis = "whole", expectedHash }: Expectation): Promise<void> {
    const [path, node] = await this.lookup.find(target, "read");
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
  }

  async write(target: Target, bytes: Uint8Array, options: WriteOptions = {}): Promise<void> {
    const { basis = "whole", expectedHash, mode } = options;
    const [path, node] = await this.writable(target);
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
    const written = await this.replace(path.realRelative, node, contentOfBytes(bytes), mode);
    if (basis === "whole" || node === undefined) await this.staleWrites.replacedWhole(path.realRelative, node, written);
  }

  async append(
    target: Target,
    bytes: Uint8Array,
    { basis = "context", expectedHash }: Expectation = {},
  ): Promise<void> {
    const [path, node] = await this.writable(target);
    if (node === undefined) return this.write(path, bytes, { expectedHash });
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
    const [base, tail] = [await this.tree.contentOf(node), contentOfBytes(bytes)];
    const content =
      base.size <= SMALL_BYTES
        ? contentOfBytes(Buffer.concat([await bytesOf(base), bytes]))
        : { ...(await contentOfStream(() => joined(base, tail))), splice: { base, tail } };
    await this.replace(path.realRelative, node, content);
  }

  async delete(target: Target, { basis = "whole", expectedHash }: Expectation = {}): Promise<void> {
    const [path, node] = await this.lookup.existing(target, "write", ITSELF);
    const entries = await this.deletable(path, node, { basis, expectedHash });
    await this.sketch.remove(entries);
  }

  async prune(target: Target): Promise<void> {
    const [{ relative, realRelative, mount }] = await this.lookup.find(target, "write", ITSELF);
    // A folder that a link leads to is still in use, and so is one that is a volume of its own.
    if (relative !== realRelative || !this.sketch.affects(realRelative)) return;
    for (const name of ancestorsOf(realRelative).toReversed()) {
      const node = await this.tree.find(name);
      if (node === undefined) continue;
      const isVolume = node.origin && node.origin.stats.dev !== (await this.sketch.deviceAbove(name));
      if (name === mount.name || isVolume || !(await this.tree.isEmptyFolder(name, node))) return;
      await this.sketch.put(name, undefined);
    }
  }

  async mkdir(target: Target): Promise<void> {
    const [path, node] = await this.lookup.find(target, "write", { kind: "folder" });
    if (node?.kind === "folder") return;
    if (node !== undefined) throw alreadyExists(path, "Choose another name.");
    this.count(path.realRelative);
    await this.sketch.put(path.realRelative, { kind: "folder" });
  }

  async link(target: Target, linkTarget: string): Promise<void> {
    const [path, node] = await this.lookup.find(target, "write", ITSELF);
    if (node !== undefined && node.kind !== "link") demandFile(path, node);
    this.count(path.realRelative);
    await this.sketch.put(path.realRelative, { kind: "link", target: linkTarget });
  }

  async move(source: Target, destination: Target, options: TransferOptions = {}): Promise<void> {
    const { from, to, node, replaced } = await this.prepareTransfer(source, destination, "write", options);
    await this.sketch.remove(replaced);
    const carried = await this.staleWrites.luggage(from, node);
    await this.sketch.move(from, to, node);
    this.staleWrites.carry(carried, from, to, "move");
  }

  async copy(source: Target, destination: Target, options: TransferOptions = {}): Promise<void> {
    const { from, to, node, replaced } = await this.prepareTransfer(source, destination, "read", options);
    await this.admit(from, node, "read", to);
    const entries = await this.sketch.gather(from, node);
    await this.sketch.remove(replaced);
    await this.sketch.duplicate(entries, from, to);
    this.staleWrites.carry(await this.staleWrites.luggage(from, node), from, to, "copy");
  }

  note(text: string): void {
    this.notes.add(text);
  }

  /** Gives a file new content, and keeps its mode and owner. */
  async replace(name: string, old: Node | undefined, content: Content, mode = old?.mode): Promise<Node> {
    this.count(name);
    const original = old?.origin === undefined ? old?.original : old;
    const node: Node = { kind: "file", content, mode, uid: old?.uid, gid: old?.gid, original };
    await this.sketch.put(name, node);
    this.staleWrites.edited(name, old, node);
    if ((old?.origin?.stats.nlink ?? 1) > 1) {
      this.note(`${showName(name)} has another hard link. That other name keeps the old text.`);
    }
    return node;
  }

  private async load(path: CheckedPath, node: Node): Promise<DraftFile> {
    demandFile(path, node);
    if (sizeOf(node) > LIMITS.editableBytes) throw tooLargeToEdit(path, sizeOf(node));
    const { bytes, hash } = await this.tree.load(node);
    return { path, bytes, hash: shortHash(hash) };
  }

  private async writable(target: Target): Promise<[CheckedPath, Node | undefined]> {
    const [path, node] = await this.lookup.find(target, "write");
    if (node !== undefined) demandWritable(path, node);
    return [path, node];
  }

  private async deletable(path: CheckedPath, node: Node, expectation: Expectation): Promise<[string, Node][]> {
    const { basis = "whole", expectedHash } = expectation;
    demandNotRoot(path);
    await this.admit(path.realRelative, node, "write");
    const entries = await this.sketch.gather(path.realRelative, node);
    for (const [name, each] of entries) {
      await this.staleWrites.check(name, each, basis, each === node ? expectedHash : undefined);
    }
    return entries;
  }

  /** Makes every check of a move or a copy, before either changes anything. */
  private async prepareTransfer(
    source: Target,
    destination: Target,
    access: Access,
    { overwrite = false, basis = "context", expectedHash }: TransferOptions,
  ): Promise<{ from: string; to: string; node: Node; replaced: [string, Node][] }> {
    const [fromPath, node] = await this.lookup.existing(source, access, ITSELF);
    const [toPath, found] = await this.lookup.find(destination, "write", { ...ITSELF, kind: kindFor(node) });
    const from = fromPath.realRelative;
    if (access === "write") demandNotRoot(fromPath);
    // Where letter case is ignored, the destination resolves to the source, and only its given name tells them apart.
    const respelt = childName(parentOf(toPath.realRelative), baseOf(toPath.relative));
    const isRespelling =
      access === "write" && respelt !== from && foldPath(respelt) === foldPath(from) && isSameEntry(node, found);
    const [to, occupant] = isRespelling ? [respelt, undefined] : [toPath.realRelative, found];

    if (occupant !== undefined && !overwrite && from !== to) {
      throw alreadyExists(toPath, "Give the full new path, or pass overwrite to replace it.");
    }
    if (isWithin(from, to) || isWithin(to, from)) throw overlapping(fromPath, toPath);
    if (occupant !== undefined && kindFor(occupant) !== kindFor(node)) {
      throw alreadyExists(toPath, "A file and a folder never replace each other. Give the full new path.");
    }
    // Being allowed to pass through a folder is not being allowed to take it along.
    this.workspace.demand(from, "read", "file");
    await this.sketch.demandRoom(to);
    await this.staleWrites.check(from, node, basis, expectedHash);
    await this.lookup.demandTransfer(from, to, node, access);
    const replaced = occupant === undefined ? [] : await this.deletable(toPath, occupant, {});
    if (access === "write") this.count(to);
    return { from, to, node, replaced };
  }

  /** Judges and counts all that a folder holds, before any of it is read. A copy counts under its new names. */
  private async admit(name: string, node: Node, access: Access, as = name): Promise<void> {
    const files: string[] = [];
    for await (const [each, kind] of this.tree.survey(name, node)) {
      this.workspace.demand(each, access, kind);
      const counted = as + each.slice(name.length);
      if (kind === "file" && !this.named.has(counted)) files.push(counted);
      if (this.named.size + files.length > LIMITS.transactionFiles)
        throw node.kind === "folder" ? folderTooLarge(name) : tooManyFiles();
    }
    for (const file of files) this.named.add(file);
  }

  private count(name: string): void {
    if (!this.named.has(name) && this.named.size >= LIMITS.transactionFiles) throw tooManyFiles();
    this.named.add(name);
  }
}
