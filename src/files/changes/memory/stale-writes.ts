import type { Caller } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { shortHash } from "../../../base/hash.js";
import { type Identity, identityOf, isSameIdentity } from "../../../base/identity.js";
import { LIMITS } from "../../../base/limits.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import { changedPart } from "../../../base/text/changed-part.js";
import { formatBytes, showName } from "../../../base/wording.js";
import { describeWriter, lastWriter } from "../history/authorship.js";
import type { PathHistory } from "../history/path-history.js";
import { diffOfContents } from "../history/step-diff.js";
import { type Content, contentOfBytes } from "../journal/content.js";
import type { Contents } from "../journal/contents.js";
import { type Node, type Origin, sizeOf } from "../planning/node.js";
import type { Tree } from "../planning/tree.js";
import type { Basis } from "../types/draft.js";
import type { PathEntry, ReadVersion } from "../types/history.js";
import { shiftRanges } from "./line-ranges.js";
import type { Sights } from "./sights.js";

export interface StaleWriteParts {
  readonly sights: Sights;
  readonly pathHistory: PathHistory;
  readonly contents: Contents;
  readonly defaultEncoding?: string;
}

/** What the caller knows of a node: all of it, or these lines of an earlier content. */
type Knowledge =
  { readonly lines?: never } | { readonly lines: NonNullable<ReadVersion["lines"]>; readonly of: Content };

export interface Luggage {
  readonly isFolder: boolean;
  readonly sights: ReadonlyMap<string, ReadVersion | undefined>;
}

function knowledgeFrom(sight: ReadVersion | undefined, { content }: Node): Knowledge | undefined {
  if (content === undefined || sight?.hash !== shortHash(content.hash)) return undefined;
  return sight.lines ? { lines: sight.lines, of: content } : {};
}

/** The stale-write check for one draft, and what its caller will have seen once it lands. */
export class StaleWrites {
  readonly notes: string[] = [];
  private readonly known = new Map<Node, Knowledge>();
  /** Files on disk that the caller has shown to know, by sight or by hash. */
  private readonly vouched = new Set<Node>();
  /** The names to remember anew, if the caller knows what they come to hold. */
  private readonly written = new Set<string>();
  /** The names that have lost their file or got another, each with the sight that came along, if any did. */
  private readonly inherited = new Map<string, ReadVersion | undefined>();
  /** The names of both by folder. They are indexed only once a folder is moved or copied. */
  private readonly namesBelow = new Map<string, Set<string>>();
  private readonly unindexed: string[] = [];

  constructor(
    private readonly parts: StaleWriteParts,
    private readonly caller: Caller,
    private readonly tree: Tree,
  ) {}

  async check(name: string, node: Node | undefined, basis: Basis, expectedHash?: string): Promise<void> {
    const expected = expectedHash ? shortHash(expectedHash.trim().toLowerCase()) : undefined;
    const file = node?.original ?? node;
    if (file?.kind !== "file") {
      if (expected !== undefined) throw this.notThatFile(name, node);
      return;
    }
    const sight = file.origin && this.parts.sights.of(this.caller, file.origin.name);
    if (expected === undefined && (sight === undefined || this.vouched.has(file))) return;
    const current = await this.tree.contentOf(file);
    const assumed = expected ?? sight?.hash ?? "";
    if (assumed === shortHash(current.hash)) {
      this.vouched.add(file);
      if (sight !== undefined) this.known.set(file, sight.lines ? { lines: sight.lines, of: current } : {});
    } else if (expected !== undefined || basis !== "context") {
      throw await this.conflict(name, file, assumed, current, expected !== undefined);
    }
  }

  edited(name: string, old: Node | undefined, node: Node): void {
    const knowledge = old && (this.known.get(old) ?? knowledgeFrom(this.inherited.get(name), old));
    if (knowledge !== undefined) this.known.set(node, knowledge);
    this.written.add(name);
    this.unindexed.push(name);
  }

  async replacedWhole(name: string, old: Node | undefined, node: Node): Promise<void> {
    this.known.set(node, {});
    if (old?.origin === undefined || this.vouched.has(old) || sizeOf(old) === 0) return;
    const { hash } = await this.tree.contentOf(old);
    if (hash === node.content?.hash || this.notes.length >= 5) return;
    this.notes.push(
      `This replaces all ${formatBytes(sizeOf(old))} of ${showName(name)}, which you had not read. It was last changed ` +
        `${describeWriter(this.writerOf(old.origin, hash))}. Calling undo with this change's id brings it back.`,
    );
  }

  /** What the caller has seen at and below a name. Ask before it is moved, and hand the answer to `carry`. */
  async luggage(from: string, node: Node): Promise<Luggage> {
    const isFolder = node.kind === "folder";
    const sights = new Map<string, ReadVersion | undefined>();
    for (const name of this.namesAt(from, isFolder)) {
      const isKnown = name === from || this.written.has(name);
      sights.set(name, (isKnown ? await this.sightByKnowledge(name) : undefined) ?? this.sightOf(name));
      await pace();
    }
    return { isFolder, sights };
  }

  /** Sights follow their files. On a return by undo, those from before the files left hold again. */
  carry({ isFolder, sights }: Luggage, from: string, to: string, way: "move" | "copy" | "return"): void {
    if (way !== "return") for (const name of this.namesAt(to, isFolder)) this.inherit(name, undefined);
    for (const [name, sight] of sights) {
      if (way !== "copy") this.inherit(name, undefined);
      if (sight !== undefined) this.inherit(to + name.slice(from.length), sight);
    }
  }

  /** The caller puts back what it deleted itself. A sight of another file that had the name meanwhile is void. */
  broughtBack(name: string, node: Node | undefined): void {
    if (node?.kind === "file" && knowledgeFrom(this.sightOf(name), node) === undefined) this.inherit(name, undefined);
  }

  isCaller(identity: Identity): boolean {
    return isSameIdentity(identity, identityOf(this.caller));
  }

  /** Call it once the change has landed. */
  async remember(): Promise<void> {
    for (const [name, sight] of this.inherited) {
      this.parts.sights.wrote(this.caller, name, undefined);
      if (sight !== undefined) this.parts.sights.wrote(this.caller, name, sight);
      await pace();
    }
    for (const name of this.written) {
      const sight = await this.sightByKnowledge(name);
      if (sight !== undefined) this.parts.sights.wrote(this.caller, name, sight);
      await pace();
    }
  }

  private inherit(name: string, sight: ReadVersion | undefined): void {
    this.inherited.set(name, sight);
    this.written.delete(name);
    this.unindexed.push(name);
  }

  private namesAt(name: string, isFolder: boolean): Set<string> {
    if (!isFolder) return new Set([name]);
    for (const each of this.unindexed.splice(0)) {
      for (const folder of ancestorsOf(each))
        this.namesBelow.set(folder, (this.namesBelow.get(folder) ?? new Set()).add(each));
    }
    return new Set([...this.parts.sights.below(this.caller, name), ...(this.namesBelow.get(name) ?? [])]);
  }

  private sightOf(name: string): ReadVersion | undefined {
    return this.inherited.has(name) ? this.inherited.get(name) : this.parts.sights.of(this.caller, name);
  }

  private async sightByKnowledge(name: string): Promise<ReadVersion | undefined> {
    const node = await this.tree.find(name);
    const knowledge = node && this.known.get(node);
    if (knowledge === undefined || node?.content === undefined) return undefined;
    const lines = knowledge.lines && this.shifted(knowledge.lines, knowledge.of, node.content);
    return { hash: shortHash(node.content.hash), lines };
  }

  private writerOf({ name, stats }: Origin, hash: string): PathEntry | undefined {
    return lastWriter(this.parts.pathHistory, name, { hash: shortHash(hash), modifiedMs: stats.mtimeMs });
  }

  private shifted(lines: NonNullable<ReadVersion["lines"]>, before: Content, after: Content): ReadVersion["lines"] {
    const part = before.bytes && after.bytes && changedPart(before.bytes, after.bytes);
    return part === undefined ? lines : shiftRanges(lines, part);
  }

  private async conflict(
    given: string,
    { origin }: Node,
    assumed: string,
    current: Content,
    wasStated: boolean,
  ): Promise<BatonError> {
    const name = origin?.name ?? given;
    const { sights, pathHistory, contents, defaultEncoding } = this.parts;
    const currentHash = shortHash(current.hash);
    const byBaton = origin && this.writerOf(origin, current.hash);
    const recent = sights.recentVersion(assumed);
    // The store is searched only for a version of this very file, lest a guessed hash show another file's content.
    const isOfThisFile = sights.of(this.caller, name)?.hash === assumed || pathHistory.hadVersion(name, assumed);
    const seen = isOfThisFile ? (recent ? contentOfBytes(recent) : contents.find(assumed)) : undefined;
    const diff =
      seen && (await diffOfContents(name, seen, current, { defaultEncoding, maxBytes: LIMITS.pageBytes / 8 }));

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

  private notThatFile(name: string, node: Node | undefined): BatonError {
    if (node !== undefined) {
      return new BatonError(
        "INVALID_ARGUMENT",
        `${showName(name)} is a ${node.kind}, which has no hash.`,
        "Leave out expectedHash.",
      );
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
