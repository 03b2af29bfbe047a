import { pageBytes } from "../../../base/budget.js";
import type { Caller } from "../../../base/caller.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { shortHash } from "../../../base/hash.js";
import { type Identity, identityOf, isSameIdentity } from "../../../base/identity.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import { changedPart } from "../../../base/text/changed-part.js";
import { count, formatBytes, showName } from "../../../base/wording.js";
import { describeWriter, lastWriter } from "../history/authorship.js";
import type { PathHistory } from "../history/path-history.js";
import { diffOfContents } from "../history/step-diff.js";
import type { PathEntry } from "../history/types.js";
import type { BlobStore } from "../journal/blobs.js";
import { type Content, contentOfBytes } from "../journal/content.js";
import type { Tree } from "../planning/tree.js";
import { type DiskEntry, sizeOf, type TreeNode } from "../planning/tree-node.js";
import type { EditBasis } from "../types.js";
import { type LineRange, type ReadVersion, type ReadVersions, shiftRanges } from "./read-versions.js";

export interface StaleWriteParts {
  readonly readVersions: ReadVersions;
  readonly pathHistory: PathHistory;
  readonly blobs: BlobStore;
  readonly defaultEncoding?: string;
}

/** What the caller knows of a node: all of it, or these lines of an earlier content. */
type Knowledge = { readonly lines?: never } | { readonly lines: readonly LineRange[]; readonly of: Content };

/** The read versions that go along with a moved or copied file or folder, by their old names. */
interface MovedVersions {
  readonly isFolder: boolean;
  readonly versions: ReadonlyMap<string, ReadVersion | undefined>;
}

const MOST_NOTES = 5;

function knowledgeFrom(version: ReadVersion | undefined, { content }: TreeNode): Knowledge | undefined {
  if (content === undefined || version?.hash !== shortHash(content.hash)) return undefined;
  return version.lines ? { lines: version.lines, of: content } : {};
}

/** The stale-write check for one draft, and what its caller will have seen once the change is applied. */
export class StaleWrites {
  /** A sentence for each of the first files that were replaced unread. */
  private readonly unread: string[] = [];
  private unreadCount = 0;
  private readonly known = new Map<TreeNode, Knowledge>();
  /** Files on disk that the caller is known to have seen, by a read or by `expectedHash`. */
  private readonly verified = new Set<TreeNode>();
  /** The names written. Each gets a new read version if the caller knows its new content. */
  private readonly written = new Set<string>();
  /** The names that a move or a copy emptied or filled, each with the read version that came along, if any. */
  private readonly inherited = new Map<string, ReadVersion | undefined>();
  /** The names in `written` and `inherited`, by folder. They are indexed only once a folder is moved or copied. */
  private readonly namesBelow = new Map<string, Set<string>>();
  private readonly unindexed: string[] = [];

  constructor(
    private readonly parts: StaleWriteParts,
    private readonly caller: Caller,
    private readonly tree: Tree,
  ) {}

  get notes(): string[] {
    const more = this.unreadCount - MOST_NOTES;
    if (more <= 0) return this.unread;
    return [...this.unread, `This also replaces ${count(more, "more file")} that you had not read.`];
  }

  async check(name: string, node: TreeNode | undefined, basis: EditBasis, expectedHash?: string): Promise<void> {
    const expected = expectedHash ? shortHash(expectedHash.trim().toLowerCase()) : undefined;
    const file = node?.original ?? node;
    if (file?.kind !== "file") {
      if (expected !== undefined) throw this.notThatFile(name, node);
      return;
    }
    const version = file.onDisk && this.lastRead(file.onDisk.name);
    if (expected === undefined && (version === undefined || this.verified.has(file))) return;
    const current = await this.tree.contentOf(file);
    const assumed = expected ?? version?.hash ?? "";
    if (assumed === shortHash(current.hash)) {
      this.verified.add(file);
      if (version !== undefined) this.known.set(file, version.lines ? { lines: version.lines, of: current } : {});
    } else if (expected !== undefined || basis !== "context") {
      throw await this.conflict(name, file, assumed, current, expected !== undefined);
    }
  }

  edited(name: string, old: TreeNode | undefined, node: TreeNode): void {
    const knowledge = old && (this.known.get(old) ?? knowledgeFrom(this.inherited.get(name), old));
    if (knowledge !== undefined) this.known.set(node, knowledge);
    this.written.add(name);
    this.unindexed.push(name);
  }

  async replacedWhole(name: string, old: TreeNode | undefined, node: TreeNode): Promise<void> {
    this.known.set(node, {});
    if (old?.onDisk === undefined || this.verified.has(old) || sizeOf(old) === 0) return;
    const { hash } = await this.tree.contentOf(old);
    if (hash === node.content?.hash || ++this.unreadCount > MOST_NOTES) return;
    this.unread.push(
      `This replaces all ${formatBytes(sizeOf(old))} of ${showName(name)}, which you had not read. It was last changed ` +
        `${describeWriter(this.writerOf(old.onDisk, hash))}. Calling undo with this change's id brings it back.`,
    );
  }

  /** What the caller has seen at and below a name. Ask before it is moved, and hand the answer to `transfer`. */
  async versionsAt(from: string, node: TreeNode): Promise<MovedVersions> {
    const isFolder = node.kind === "folder";
    const versions = new Map<string, ReadVersion | undefined>();
    for (const name of this.namesAt(from, isFolder)) {
      const isKnown = name === from || this.written.has(name);
      versions.set(name, (isKnown ? await this.knownVersionOf(name) : undefined) ?? this.versionOf(name));
      await pace();
    }
    return { isFolder, versions };
  }

  /** Read versions follow their files. When undo returns files, those still kept at the destination hold again. */
  transfer({ isFolder, versions }: MovedVersions, from: string, to: string, way: "move" | "copy" | "return"): void {
    if (way !== "return") for (const name of this.namesAt(to, isFolder)) this.inherit(name, undefined);
    for (const [name, version] of versions) {
      if (way !== "copy") this.inherit(name, undefined);
      if (version !== undefined) this.inherit(to + name.slice(from.length), version);
    }
  }

  /** For a caller who undoes their own deletion: drops a read version of another file that had the name meanwhile. */
  broughtBack(name: string, node: TreeNode | undefined): void {
    if (node?.kind === "file" && knowledgeFrom(this.versionOf(name), node) === undefined) this.inherit(name, undefined);
  }

  /** What the caller last saw of the file that now has this name. */
  versionOf(name: string): ReadVersion | undefined {
    return this.inherited.has(name) ? this.inherited.get(name) : this.parts.readVersions.of(this.caller, name);
  }

  isCaller(identity: Identity): boolean {
    return isSameIdentity(identity, identityOf(this.caller));
  }

  /** Updates the caller's read versions. Call it once the change is applied. */
  async remember(): Promise<void> {
    for (const [name, version] of this.inherited) {
      this.parts.readVersions.wrote(this.caller, name, undefined);
      if (version !== undefined) this.parts.readVersions.wrote(this.caller, name, version);
      await pace();
    }
    for (const name of this.written) {
      const version = await this.knownVersionOf(name);
      if (version !== undefined) this.parts.readVersions.wrote(this.caller, name, version);
      await pace();
    }
  }

  private inherit(name: string, version: ReadVersion | undefined): void {
    this.inherited.set(name, version);
    this.written.delete(name);
    this.unindexed.push(name);
  }

  private namesAt(name: string, isFolder: boolean): Set<string> {
    if (!isFolder) return new Set([name]);
    for (const each of this.unindexed.splice(0)) {
      for (const folder of ancestorsOf(each))
        this.namesBelow.set(folder, (this.namesBelow.get(folder) ?? new Set()).add(each));
    }
    return new Set([...this.parts.readVersions.below(this.caller, name), ...(this.namesBelow.get(name) ?? [])]);
  }

  private lastRead(name: string): ReadVersion | undefined {
    const { readVersions } = this.parts;
    const version = readVersions.of(this.caller, name);
    return version ?? (this.tree.mounts.ignoresCase(name) ? readVersions.ofOtherCase(this.caller, name) : undefined);
  }

  private async knownVersionOf(name: string): Promise<ReadVersion | undefined> {
    const node = await this.tree.find(name);
    const knowledge = node && this.known.get(node);
    if (knowledge === undefined || node?.content === undefined) return undefined;
    const lines = knowledge.lines && this.shifted(knowledge.lines, knowledge.of, node.content);
    return { hash: shortHash(node.content.hash), lines };
  }

  private writerOf({ name, stats }: DiskEntry, hash: string): PathEntry | undefined {
    return lastWriter(this.parts.pathHistory, name, { hash: shortHash(hash), modifiedMs: stats.mtimeMs });
  }

  private shifted(lines: readonly LineRange[], before: Content, after: Content): ReadVersion["lines"] {
    const part = before.bytes && after.bytes && changedPart(before.bytes, after.bytes);
    return part === undefined ? lines : shiftRanges(lines, part);
  }

  private async conflict(
    given: string,
    { onDisk }: TreeNode,
    assumed: string,
    current: Content,
    wasStated: boolean,
  ): Promise<BatonError> {
    const name = onDisk?.name ?? given;
    const { readVersions, pathHistory, blobs, defaultEncoding } = this.parts;
    const currentHash = shortHash(current.hash);
    const byBaton = onDisk && this.writerOf(onDisk, current.hash);
    const recent = readVersions.recentContent(assumed);
    // The store is searched only for a version of this file, or a guessed hash could reveal another file's content.
    const isOfThisFile = this.lastRead(name)?.hash === assumed || pathHistory.hadVersion(name, assumed);
    const seen = isOfThisFile ? (recent ? contentOfBytes(recent) : blobs.find(assumed)) : undefined;
    const diff = seen && (await diffOfContents(name, seen, current, { defaultEncoding, maxBytes: pageBytes() / 8 }));

    const since = wasStated ? "does not have the expected hash" : "changed since you last saw it";
    const maybeOwn = this.caller.agent === undefined && byBaton !== undefined && this.isCaller(byBaton);
    return new BatonError(
      "CONFLICT",
      `${showName(name)} ${since}. It was last changed ${describeWriter(byBaton)}, and its hash is now ${currentHash}.` +
        (diff ? `\n${diff.text}${diff.truncated ? "(The diff is cut.)" : ""}`.trimEnd() : ""),
      `Read it again and redo your change, or pass expectedHash "${currentHash}" to go ahead with the file as it is now.` +
        (maybeOwn ? " If that change was your own, state an `agent` label in every call, so that Baton can tell." : ""),
      { details: { path: name, currentHash, changeId: byBaton?.changeId, by: byBaton?.agent ?? byBaton?.principal } },
    );
  }

  private notThatFile(name: string, node: TreeNode | undefined): BatonError {
    if (node !== undefined) {
      return invalid(`${showName(name)} is a ${node.kind}, which has no hash.`, "Leave out expectedHash.");
    }
    const removal = lastWriter(this.parts.pathHistory, name, undefined);
    const who = removal ? ` It was removed ${describeWriter(removal)}.` : "";
    return new BatonError(
      "CONFLICT",
      `${showName(name)} does not exist, so it cannot have the expected hash.${who}`,
      "Leave out expectedHash to create it.",
      {
        details: { path: name, currentHash: null },
      },
    );
  }
}
