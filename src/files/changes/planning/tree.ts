import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";
import { baseOf, childName, parentOf } from "../../../base/paths.js";
import { explainSystemError } from "../../../base/system-errors.js";
import { showName } from "../../../base/wording.js";
import type { EntryKind } from "../../workspace/checked-path.js";
import type { Mounts } from "../../workspace/mounts.js";
import { type Content, contentOfBytes, contentOfStream, loadedContent, SMALL_BYTES } from "../journal/content.js";
import type { Entry } from "../journal/steps.js";
import {
  kindFor,
  loadNode,
  type Node,
  notRegular,
  type Origin,
  readSmall,
  sizeOf,
  skimOrigin,
  streamOrigin,
} from "./node.js";

/** What a tree holds of the files that it only had to hash, as when a folder is deleted. */
const MOST_HELD_BYTES = 4 * 1024 * 1024;

/** Waits until the disk shows every earlier change to a name, or with no name to anything. */
export type Barrier = (name?: string) => Promise<void> | undefined;

/**
 * The workspace in memory, loaded from the disk as far as it is looked at. It never passes through a link, so using it
 * under the lock also checks a path anew.
 */
export class Tree {
  private readonly roots = new Map<string, Node | undefined>();
  private heldBytes = 0;

  constructor(
    readonly mounts: Mounts,
    private readonly signal?: AbortSignal,
    private readonly barrier?: Barrier,
  ) {}

  async find(name: string): Promise<Node | undefined> {
    await this.barrier?.(name);
    const mount = this.mounts.mountOf(name);
    if (!this.roots.has(mount.name)) this.roots.set(mount.name, loadNode(mount.name || ".", mount.real));
    let node = this.roots.get(mount.name);
    for (const segment of name === "." ? [] : name.split("/").slice(mount.name === "" ? 0 : 1)) {
      if (node?.kind !== "folder") return undefined;
      node = childOf(node, segment);
    }
    return node;
  }

  /** Waits until every earlier change is in the journal and on the disk. */
  async catchUp(): Promise<void> {
    await this.barrier?.();
  }

  /** The parent must be a folder. */
  async place(name: string, node: Node | undefined): Promise<void> {
    const parent = await this.find(parentOf(name));
    if (parent?.kind !== "folder") throw new Error("A node was placed outside a folder.");
    (parent.children ??= new Map()).set(baseOf(name), node);
  }

  async list(name: string, folder: Node): Promise<[name: string, node: Node][]> {
    await this.catchUp();
    const onDisk = (await entriesOnDisk(name, folder.origin)).map((entry) => entry.name);
    const entries: [string, Node][] = [];
    for (const segment of new Set([...onDisk, ...(folder.children?.keys() ?? [])])) {
      const child = childOf(folder, segment);
      if (child !== undefined) entries.push([childName(name, segment), child]);
      else if (segment.includes("\ufffd") && onDisk.includes(segment)) throw undecodable(name);
      await pace();
    }
    return entries;
  }

  async isEmptyFolder(name: string, { kind, origin, children }: Node): Promise<boolean> {
    if (kind !== "folder" || [...(children?.values() ?? [])].some((child) => child !== undefined)) return false;
    await this.catchUp();
    return (await entriesOnDisk(name, origin)).every((entry) => children?.has(entry.name));
  }

  /** A node and all below it, each folder before what it holds. */
  async *walk(name: string, node: Node): AsyncGenerator<[name: string, node: Node]> {
    const ahead: [string, Node][] = [[name, node]];
    for (let next = ahead.pop(); next !== undefined; next = ahead.pop()) {
      this.signal?.throwIfAborted();
      yield next;
      if (next[1].kind !== "folder") continue;
      for (const entry of await this.list(...next)) ahead.push(entry);
    }
  }

  /** The names at and below a node, for judging rights. Unlike `walk` it holds none of them, so a folder may be any size. */
  async *survey(name: string, node: Node): AsyncGenerator<[name: string, kind: EntryKind]> {
    yield [name, kindFor(node)];
    const ahead: [string, Node][] = node.kind === "folder" ? [[name, node]] : [];
    for (let next = ahead.pop(); next !== undefined; next = ahead.pop()) {
      const [folder, { origin, children }] = next;
      await this.catchUp();
      this.signal?.throwIfAborted();
      const known = new Map(children);
      for (const entry of await entriesOnDisk(folder, origin)) {
        if (origin === undefined || known.has(entry.name)) continue;
        if (entry.isDirectory())
          known.set(entry.name, loadNode(childName(origin.name, entry.name), join(origin.real, entry.name)));
        else yield [childName(folder, entry.name), "file"];
        await pace();
      }
      for (const [segment, child] of known) {
        if (child !== undefined) yield [childName(folder, segment), kindFor(child)];
        if (child?.kind === "folder") ahead.push([childName(folder, segment), child]);
      }
    }
  }

  async contentOf(file: Node): Promise<Content> {
    const { content, origin } = file;
    if (content !== undefined) return content;
    if (origin === undefined) throw new Error("A planned file has no content.");
    await pace();
    if (origin.stats.size > SMALL_BYTES || this.heldBytes > MOST_HELD_BYTES) {
      return (file.content = await contentOfStream(() => streamOrigin(origin), this.signal));
    }
    this.heldBytes += origin.stats.size;
    return (file.content = contentOfBytes(readSmall(origin)));
  }

  /** The content with its bytes in memory. */
  async load(file: Node): Promise<Content & { bytes: Buffer }> {
    const { origin } = file;
    const isUnread = file.content === undefined && origin !== undefined && origin.stats.size > SMALL_BYTES;
    const known = isUnread ? undefined : await this.contentOf(file);
    const content = known?.bytes
      ? { ...known, bytes: known.bytes }
      : await loadedContent(known?.read() ?? (origin ? skimOrigin(origin) : []), sizeOf(file));
    file.content = content;
    return content;
  }

  async entryOf(name: string, node: Node | undefined): Promise<Entry | undefined> {
    if (node === undefined) return undefined;
    const { kind, mode, uid, gid, target = "" } = node;
    if (kind === "special") throw notRegular(name);
    if (kind === "link") return { kind, target };
    if (kind === "folder") return { kind, mode, uid, gid };
    const { hash, size } = await this.contentOf(node);
    return { kind, hash, size, mode, uid, gid };
  }
}

async function entriesOnDisk(name: string, origin: Origin | undefined): Promise<Dirent[]> {
  try {
    return origin === undefined ? [] : await readdir(origin.real, { withFileTypes: true });
  } catch (error) {
    throw explainSystemError(error, `list ${showName(name)}`);
  }
}

function childOf(folder: Node, segment: string): Node | undefined {
  const children = (folder.children ??= new Map<string, Node | undefined>());
  const { origin } = folder;
  if (origin !== undefined && !children.has(segment)) {
    children.set(segment, loadNode(childName(origin.name, segment), join(origin.real, segment)));
  }
  return children.get(segment);
}

function undecodable(folder: string): BatonError {
  return new BatonError(
    "ENCODING",
    `${showName(folder)} holds a name that is not UTF-8.`,
    "Ask the owner to rename it.",
  );
}
