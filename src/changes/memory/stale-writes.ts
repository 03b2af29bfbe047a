import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { formatBytes, showName } from "../../base/wording.js";
import { changedPart } from "../../text/changed-part.js";
import { diffOfContents } from "../history/step-diff.js";
import { authorship, type Touches } from "../history/touches.js";
import { type Content, contentOfBytes } from "../journal/content.js";
import type { Contents } from "../journal/contents.js";
import { pace } from "../pace.js";
import { type Node, sizeOf } from "../planning/node.js";
import type { Tree } from "../planning/tree.js";
import type { Basis } from "../types/draft.js";
import type { Sight } from "../types/history.js";
import { shiftRanges } from "./line-ranges.js";
import type { Sights } from "./sights.js";

export interface StaleWriteParts {
  readonly sights: Sights;
  readonly touches: Touches;
  readonly contents: Contents;
  readonly defaultEncoding?: string;
}

/** What the caller knows of a node: all of it, or these lines of an earlier content. */
type Knowledge = { readonly lines?: never } | { readonly lines: NonNullable<Sight["lines"]>; readonly of: Content };

/** The stale-write check for one draft, and what its caller will have seen once it lands. */
export class StaleWrites {
  readonly notes: string[] = [];
  private readonly known = new Map<Node, Knowledge>();
  /** Files on disk that the caller has shown to know, by sight or by hash. */
  private readonly vouched = new Set<Node>();
  /** The names to remember anew, each with whether what was seen there before has ceased to matter. */
  private readonly written = new Map<string, boolean>();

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
      throw await this.conflict(file.origin?.name ?? name, assumed, current, expected !== undefined);
    }
  }

  edited(name: string, old: Node | undefined, node: Node): void {
    const knowledge = old && this.known.get(old);
    if (knowledge !== undefined) this.known.set(node, knowledge);
    this.written.set(name, this.written.get(name) ?? false);
  }

  async replacedWhole(name: string, old: Node | undefined, node: Node): Promise<void> {
    this.known.set(node, {});
    if (old?.origin === undefined || this.vouched.has(old) || sizeOf(old) === 0) return;
    const { hash } = await this.tree.contentOf(old);
    if (hash === node.content?.hash || this.notes.length >= 5) return;
    const touch = this.parts.touches.last(name);
    const isOwn = touch?.principal === this.caller.principal.name && touch.agent === this.caller.agent;
    if (isOwn && touch.hash === shortHash(hash)) return;
    this.notes.push(
      `This replaces all ${formatBytes(sizeOf(old))} of ${showName(name)}, which you had not read. It was last changed ` +
        `${authorship(touch, shortHash(hash))}. Calling undo with this change's id brings it back.`,
    );
  }

  async moved(from: string, to: string, node: Node): Promise<void> {
    const arrived = await this.tree.find(to);
    if (arrived?.kind === "file") this.edited(to, node, arrived);
    this.written.set(from, true).set(to, true);
  }

  copied(to: string): void {
    this.written.set(to, true);
  }

  /** Call it once the change has landed. */
  async remember(): Promise<void> {
    for (const [name, isVoid] of this.written) {
      const node = await this.tree.find(name);
      const knowledge = node && this.known.get(node);
      await pace();
      if (isVoid) this.parts.sights.wrote(this.caller, name, undefined);
      if (knowledge === undefined || node?.content === undefined) continue;
      const lines = knowledge.lines && this.shifted(knowledge.lines, knowledge.of, node.content);
      this.parts.sights.wrote(this.caller, name, { hash: shortHash(node.content.hash), lines });
    }
  }

  private shifted(lines: NonNullable<Sight["lines"]>, before: Content, after: Content): Sight["lines"] {
    const part = before.bytes && after.bytes && changedPart(before.bytes, after.bytes);
    return part === undefined ? lines : shiftRanges(lines, part);
  }

  private async conflict(name: string, assumed: string, current: Content, wasStated: boolean): Promise<BatonError> {
    const { sights, touches, contents, defaultEncoding } = this.parts;
    const currentHash = shortHash(current.hash);
    const touch = touches.last(name);
    const byBaton = touch?.hash === currentHash ? touch : undefined;
    const recent = sights.recentVersion(assumed);
    // The store is searched only for a version of this very file, lest a guessed hash show another file's content.
    const isOfThisFile = sights.of(this.caller, name)?.hash === assumed || touches.hadVersion(name, assumed);
    const seen = isOfThisFile ? (recent ? contentOfBytes(recent) : contents.find(assumed)) : undefined;
    const diff =
      seen && (await diffOfContents(name, seen, current, { defaultEncoding, maxBytes: LIMITS.pageBytes / 8 }));

    const since = wasStated ? "does not have the expected hash" : "changed since you last saw it";
    const maybeOwn =
      this.caller.agent === undefined && byBaton?.principal === this.caller.principal.name && !byBaton.agent;
    return new BatonError(
      "CONFLICT",
      `${showName(name)} ${since}. It was last changed ${authorship(touch, currentHash)}, and its hash is now ${currentHash}.` +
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
    const touch = this.parts.touches.last(name);
    const who = touch?.deleted ? ` It was removed ${authorship(touch, undefined)}.` : "";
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
