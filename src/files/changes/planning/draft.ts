import { shortHash } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import { baseOf, childName, isWithin, parentOf } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { Access, CheckedPath } from "../../workspace/checked-path.js";
import { notFound } from "../../workspace/not-found.js";
import { checkNewName } from "../../workspace/spelling.js";
import type { ResolveOptions, Workspace } from "../../workspace/workspace.js";
import type { ReadVersion } from "../conflicts/read-versions.js";
import type { StaleWrites } from "../conflicts/stale-writes.js";
import { appended, type Content, contentOfBytes } from "../journal/content.js";
import type { UndonePath } from "../journal/journal.js";
import type { Draft, DraftEntry, DraftFile, DraftPath, Expectation, TransferOptions, WriteOptions } from "../types.js";
import type { Overlay } from "./overlay.js";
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
import { accessKindOf, readHead, sizeOf, type TreeNode } from "./tree-node.js";

const ITSELF: ResolveOptions = { followLink: false };

/** Runs a caller's operations on an overlay, after checking the caller's rights, the limits and for stale writes. */
export class WorkingDraft implements Draft {
  readonly notes = new Set<string>();
  /** The change that this one takes back. */
  undoes: number | undefined;
  undonePaths: readonly UndonePath[] | undefined;
  /** The files that count towards the limit for one change. */
  private readonly counted = new Set<string>();

  constructor(
    readonly workspace: Workspace,
    readonly overlay: Overlay,
    readonly staleWrites: StaleWrites,
    readonly force: boolean,
  ) {}

  async resolve(input: string, access: Access, options: ResolveOptions = {}): Promise<CheckedPath> {
    const given = this.workspace.normalize(input);
    const renaming = options.renaming?.realRelative;
    if (this.overlay.affects(given))
      return this.resolvePlanned(await this.overlay.spell(given, renaming), access, options);
    const path = await this.workspace.resolve(input, access, options);
    if (path.mount.naming.isExact) return path;
    // The disk knows neither the name that a move asks for, nor what this plan or an earlier one is about to make.
    const isRenaming = path.realRelative === renaming;
    const wanted = isRenaming ? childName(parentOf(renaming), baseOf(given)) : path.realRelative;
    const name = await this.overlay.spell(wanted, renaming);
    return name === path.realRelative ? path : this.resolvePlanned(name, access, options);
  }

  async stat(target: DraftPath, options?: ResolveOptions): Promise<DraftEntry | undefined> {
    const [path, node] = await this.find(target, "read", options);
    if (node === undefined) return undefined;
    const kind = node.kind === "special" ? demandFile(path, node) : node.kind;
    return { kind, size: sizeOf(node), mode: node.mode ?? (kind === "file" ? 0o644 : 0o755) };
  }

  async read(target: DraftPath): Promise<DraftFile> {
    return this.load(...(await this.existing(target, "read")));
  }

  async readIfPresent(target: DraftPath): Promise<DraftFile | undefined> {
    const [path, node] = await this.find(target, "read");
    return node && this.load(path, node);
  }

  async peek(target: DraftPath, length: number): Promise<Buffer> {
    const [path, node] = await this.existing(target, "read");
    demandFile(path, node);
    return readHead(node, length);
  }

  async expect(target: DraftPath, { basis = "whole", expectedHash }: Expectation): Promise<void> {
    const [path, node] = await this.find(target, "read");
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
  }

  readVersionOf(path: CheckedPath): ReadVersion | undefined {
    return this.staleWrites.versionOf(path.realRelative);
  }

  async write(target: DraftPath, bytes: Uint8Array, options: WriteOptions = {}): Promise<void> {
    const { basis = "whole", expectedHash, mode } = options;
    const [path, node] = await this.writable(target);
    // With both versions in memory, the journal can store the new one as a delta.
    if (node && sizeOf(node) <= Math.min(2 * bytes.length, LIMITS.editableBytes)) await this.overlay.load(node);
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
    const written = await this.replace(path.realRelative, node, contentOfBytes(bytes), mode);
    if (basis === "whole" || node === undefined) await this.staleWrites.replacedWhole(path.realRelative, node, written);
  }

  async append(
    target: DraftPath,
    bytes: Uint8Array,
    { basis = "context", expectedHash }: Expectation = {},
  ): Promise<void> {
    const [path, node] = await this.writable(target);
    if (node === undefined) return this.write(path, bytes, { expectedHash });
    await this.staleWrites.check(path.realRelative, node, basis, expectedHash);
    await this.replace(path.realRelative, node, await appended(await this.overlay.contentOf(node), bytes));
  }

  async delete(target: DraftPath, expectation: Expectation = {}): Promise<void> {
    const [path, node] = await this.existing(target, "write", ITSELF);
    await this.overlay.remove(await this.deletable(path, node, expectation));
  }

  async prune(target: DraftPath): Promise<void> {
    const [{ relative, realRelative, mount }] = await this.find(target, "write", ITSELF);
    // A folder that a link leads to is still in use.
    if (relative === realRelative && this.overlay.affects(realRelative))
      await this.overlay.prune(realRelative, mount.name);
  }

  async mkdir(target: DraftPath): Promise<void> {
    const [path, node] = await this.find(target, "write", { kind: "folder" });
    if (node?.kind === "folder") return;
    if (node !== undefined) throw alreadyExists(path, "Choose another name.");
    this.count(path.realRelative);
    await this.overlay.put(path.realRelative, { kind: "folder" });
  }

  async link(target: DraftPath, linkTarget: string): Promise<void> {
    const [path, node] = await this.find(target, "write", ITSELF);
    if (node !== undefined && node.kind !== "link") demandFile(path, node);
    this.count(path.realRelative);
    await this.overlay.put(path.realRelative, { kind: "link", target: linkTarget });
  }

  async move(source: DraftPath, destination: DraftPath, options: TransferOptions = {}): Promise<void> {
    const { from, to, node, replaced } = await this.prepareTransfer(source, destination, "write", options);
    await this.overlay.remove(replaced);
    const moved = await this.staleWrites.versionsAt(from, node);
    await this.overlay.move(from, to, node);
    this.staleWrites.transfer(moved, from, to, "move");
  }

  async copy(source: DraftPath, destination: DraftPath, options: TransferOptions = {}): Promise<void> {
    const { from, to, node, replaced } = await this.prepareTransfer(source, destination, "read", options);
    await this.checkAndCount(from, node, "read", to);
    const entries = await this.overlay.collect(from, node);
    await this.overlay.remove(replaced);
    await this.overlay.duplicate(entries, from, to);
    this.staleWrites.transfer(await this.staleWrites.versionsAt(from, node), from, to, "copy");
  }

  note(text: string): void {
    this.notes.add(text);
  }

  /** Gives a file new content, and keeps its mode and owner. */
  async replace(name: string, old: TreeNode | undefined, content: Content, mode = old?.mode): Promise<TreeNode> {
    this.count(name);
    const original = old?.onDisk === undefined ? old?.original : old;
    const node: TreeNode = { kind: "file", content, mode, uid: old?.uid, gid: old?.gid, original };
    await this.overlay.put(name, node);
    this.staleWrites.edited(name, old, node);
    if ((old?.onDisk?.stats.nlink ?? 1) > 1) {
      this.note(`${showName(name)} has another hard link. That other name keeps the old text.`);
    }
    return node;
  }

  /** Checks the caller's rights to every path that a move or a copy includes, at both ends. */
  async demandTransfer(from: string, to: string, node: TreeNode, access: Access): Promise<void> {
    for await (const [name, kind] of this.overlay.walkNames(from, node)) {
      this.workspace.demand(name, access, kind);
      this.workspace.demand(to + name.slice(from.length), "write", kind);
    }
  }

  private async resolvePlanned(name: string, access: Access, options: ResolveOptions): Promise<CheckedPath> {
    // The disk would mislead here: it may still hold a link or a file where the overlay has put something else.
    const node = await this.overlay.find(name);
    this.workspace.demand(name, access, node === undefined ? options.kind : accessKindOf(node));
    if (access === "write" && node === undefined) {
      const [above] = await this.overlay.nearestAbove(name);
      const missing = above === "." ? name : name.slice(above.length + 1);
      missing.split("/").forEach(checkNewName);
    }
    const { mounts } = this.workspace;
    const path = {
      relative: name,
      given: name,
      realRelative: name,
      real: mounts.hostPathOf(name),
      mount: mounts.mountOf(name),
    };
    return path as CheckedPath;
  }

  private async find(
    target: DraftPath,
    access: Access,
    options?: ResolveOptions,
  ): Promise<[CheckedPath, TreeNode | undefined]> {
    // A path that went through a link is resolved again if the overlay has replaced that link.
    const isOutdated =
      typeof target !== "string" && target.relative !== target.realRelative && this.overlay.affects(target.relative);
    const input = isOutdated ? target.relative : target;
    const path = typeof input === "string" ? await this.resolve(input, access, options) : input;
    const node = await this.overlay.find(path.realRelative);
    // A checked path does not say for whom, or for what access, it was checked.
    this.workspace.demand(path.realRelative, access, node === undefined ? options?.kind : accessKindOf(node));
    return [path, node];
  }

  private async existing(
    target: DraftPath,
    access: Access,
    options?: ResolveOptions,
  ): Promise<[CheckedPath, TreeNode]> {
    const [path, node] = await this.find(target, access, options);
    if (node === undefined) throw await notFound(this.workspace, path);
    return [path, node];
  }

  private async load(path: CheckedPath, node: TreeNode): Promise<DraftFile> {
    demandFile(path, node);
    if (sizeOf(node) > LIMITS.editableBytes) throw tooLargeToEdit(path, sizeOf(node));
    const { bytes, hash } = await this.overlay.load(node);
    return { path, bytes, hash: shortHash(hash) };
  }

  private async writable(target: DraftPath): Promise<[CheckedPath, TreeNode | undefined]> {
    const [path, node] = await this.find(target, "write");
    if (node !== undefined) demandWritable(path, node);
    return [path, node];
  }

  private async deletable(path: CheckedPath, node: TreeNode, expectation: Expectation): Promise<[string, TreeNode][]> {
    const { basis = "whole", expectedHash } = expectation;
    demandNotRoot(path);
    await this.checkAndCount(path.realRelative, node, "write");
    const entries = await this.overlay.collect(path.realRelative, node);
    for (const [name, each] of entries) {
      await this.staleWrites.check(name, each, basis, each === node ? expectedHash : undefined);
    }
    return entries;
  }

  /** Makes every check of a move or a copy, before either changes anything. */
  private async prepareTransfer(
    source: DraftPath,
    destination: DraftPath,
    access: Access,
    { overwrite = false, basis = "context", expectedHash }: TransferOptions,
  ): Promise<{ from: string; to: string; node: TreeNode; replaced: [string, TreeNode][] }> {
    const [fromPath, node] = await this.existing(source, access, ITSELF);
    const renaming = access === "write" ? fromPath : undefined;
    const [toPath, found] = await this.find(destination, "write", { ...ITSELF, kind: accessKindOf(node), renaming });
    const from = fromPath.realRelative;
    if (access === "write") demandNotRoot(fromPath);
    const to = toPath.realRelative;
    // A move that changes only the Unicode form may find its own source at the destination.
    const occupant = found === node && to !== from ? undefined : found;

    if (occupant !== undefined && !overwrite && from !== to) {
      throw alreadyExists(toPath, "Give the full new path, or pass overwrite to replace it.");
    }
    if (isWithin(from, to) || isWithin(to, from)) throw overlapping(fromPath, toPath);
    if (occupant !== undefined && accessKindOf(occupant) !== accessKindOf(node)) {
      throw alreadyExists(toPath, "A file and a folder never replace each other. Give the full new path.");
    }
    // A caller may see a folder only because it leads to their paths. That gives no right to move or copy it.
    this.workspace.demand(from, "read", "file");
    await this.overlay.demandParentFolder(to);
    await this.staleWrites.check(from, node, basis, expectedHash);
    await this.demandTransfer(from, to, node, access);
    const replaced = occupant === undefined ? [] : await this.deletable(toPath, occupant, {});
    if (access === "write") this.count(to);
    return { from, to, node, replaced };
  }

  /**
   * Checks rights to all that a folder holds and counts its files, before any is read. A copy counts under its new
   * names.
   */
  private async checkAndCount(name: string, node: TreeNode, access: Access, as = name): Promise<void> {
    const files: string[] = [];
    for await (const [each, kind] of this.overlay.walkNames(name, node)) {
      this.workspace.demand(each, access, kind);
      const counted = as + each.slice(name.length);
      if (kind === "file" && !this.counted.has(counted)) files.push(counted);
      if (this.counted.size + files.length > LIMITS.transactionFiles)
        throw node.kind === "folder" ? folderTooLarge(name) : tooManyFiles();
    }
    for (const file of files) this.counted.add(file);
  }

  private count(name: string): void {
    if (!this.counted.has(name) && this.counted.size >= LIMITS.transactionFiles) throw tooManyFiles();
    this.counted.add(name);
  }
}
