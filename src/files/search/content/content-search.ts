import { fitting } from "../../../base/budget.js";
import { SECOND } from "../../../base/clock.js";
import type { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { byPath } from "../../../base/paths.js";
import { notesOnGuesses } from "../../../base/text/encoding.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { isDocument, isNotebook } from "../../documents/documents.js";
import { isMedia } from "../tree/folders.js";
import type { SearchScope } from "../tree/scope.js";
import { countOnDisk, type Counts, isLogShort, NAME_BINARY_FILES } from "./count-on-disk.js";
import { type Caveats, fileText, isUtf8File } from "./file-text.js";
import { matchTexts, type StreamedText } from "./match-texts.js";
import { type Match, MatchCollector, type SearchPosition } from "./matches.js";
import { notebookLines } from "./notebook-lines.js";
import { hasWildcard, mayMatchHalfCharacter, patternArguments, type SearchQuery } from "./pattern.js";
import type { Ripgrep } from "./ripgrep.js";

export interface FileCount {
  readonly path: string;
  /** Matching lines. */
  readonly count: number;
}

// A second pass finds the files that need decoding. ripgrep has by then decoded UTF-16 with a BOM itself.
const HOLDS_NUL = ["--text", "--max-count=1", String.raw`--regexp=\x00`];
const HOLDS_NUL_OR_NOT_UTF8 = ["--text", "--max-count=1", "--invert-match", String.raw`--regexp=^[^\x00]*$`];
/** In a scope with up to this many entries, the second pass is cheap enough to run always. */
const FEW_ENTRIES = 2_000;
const CONVERTING_MS = (LIMITS.callSeconds / 2) * SECOND;

const isConverted = (path: string): boolean => isDocument(path) || isNotebook(path);

/** One search of content: first a count of every file, which gives the order and the totals, then one page of lines. */
export class ContentSearch {
  readonly skipped = { binary: 0, documents: 0 };
  readonly unreadable: string[] = [];
  private readonly pattern: string[];
  private readonly documentFaults: string[] = [];
  private readonly withLoneReturns = new Set<string>();
  private readonly caveats: Caveats = { guesses: new Map(), conversions: new Map() };
  private showsNotebook = false;
  private readonly isAscii: boolean;
  /** ASCII is found in legacy encodings as it is. But the `.` of a regular expression may stand for an accent. */
  private readonly decodesLegacy: boolean;

  constructor(
    private readonly ripgrep: Ripgrep,
    private readonly scope: SearchScope,
    query: SearchQuery,
    private readonly defaultEncoding: string | undefined,
  ) {
    this.pattern = patternArguments(query);
    this.isAscii = /^[\0-\x7f]*$/.test(query.text);
    this.decodesLegacy = !this.isAscii || hasWildcard(query) || mayMatchHalfCharacter(query);
  }

  /** The files with a match, by path. */
  async countFiles(): Promise<FileCount[]> {
    const { lines, unreadable, notPlain } = await this.countAndClassify();
    const [documents, notebooks] = [this.filesOfKind(isDocument), this.filesOfKind(isNotebook)];
    const encoded = [...notPlain.filter((path) => !isMedia(path) && !isConverted(path)), ...notebooks];
    this.skipped.binary += notPlain.filter(isMedia).length;
    for (const path of [...notPlain, ...documents, ...notebooks]) lines.delete(path);
    for (const path of unreadable) if (!isConverted(path)) this.unreadable.push(path);

    if (encoded.length + documents.length > 0) {
      const failures = await matchTexts(this.ripgrep, {
        texts: this.textsWithinDeadline(encoded, documents),
        args: [...this.pattern, "--max-columns=1"],
        signal: this.scope.request.signal,
        onLine: ({ path }) => void lines.set(path, (lines.get(path) ?? 0) + 1),
      });
      this.countFailures(failures);
    }
    return Array.from(lines, ([path, amount]) => ({ path, count: amount })).sort(byPath);
  }

  /** The matches that follow a position. Only the files that the page needs are read. */
  async readMatches(
    files: readonly FileCount[],
    { most, context, after }: { most: number; context: number; after?: SearchPosition | undefined },
  ): Promise<{ items: Match[]; next?: SearchPosition }> {
    const ahead = files.filter(({ path }) => after === undefined || path >= after.path);
    let expected = 0;
    const filling = ahead.findIndex((file) => (expected += file.path === after?.path ? 0 : file.count) >= most);
    const needed = filling === -1 ? ahead : ahead.slice(0, filling + 1);
    const lastNeeded = needed.at(-1);
    if (lastNeeded === undefined) return { items: [] };

    const matches = new MatchCollector(most, context, after);
    const failures = await matchTexts(this.ripgrep, {
      texts: needed.map(({ path }) => this.textOf(path)),
      args: [...this.pattern, "--line-buffered", `--context=${context}`],
      signal: this.scope.request.signal,
      onLine: (line) => matches.add(line),
    });
    this.countFailures(failures);

    const items = fitting(matches.found);
    for (const { path, text } of items) if (/\r./s.test(text)) this.withLoneReturns.add(path);
    this.showsNotebook = items.some(({ path }) => isNotebook(path));
    const last = items.at(-1);
    if (last && (matches.overflowed || items.length < matches.found.length)) {
      return { items, next: { path: last.path, line: last.line } };
    }
    const isLastPage = needed.length === ahead.length;
    return { items, next: isLastPage ? undefined : { path: lastNeeded.path, line: Number.MAX_SAFE_INTEGER } };
  }

  /** What was not searched. Binary files and parts of documents, which never are, get a note only when nothing was found. */
  notes(foundNothing: boolean): string[] {
    const { binary, documents } = this.skipped;
    const notes = [...this.documentFaults.slice(0, 3), ...notesOnGuesses(this.caveats.guesses)];
    if (this.showsNotebook) {
      notes.push("Lines of a notebook are shown without their JSON escapes. To edit one, copy it from read_file.");
    }
    if (documents > 0) {
      notes.push(`${count(documents, "document was", "documents were")} not searched. Name one in path to try it.`);
    }
    if (this.unreadable.length > 0) {
      const names = listSome(this.unreadable.toSorted().map(showName));
      notes.push(`Skipped ${count(this.unreadable.length, "file")} that could not be read: ${names}.`);
    }
    if (this.withLoneReturns.size > 0) {
      const names = listSome([...this.withLoneReturns].map(showName));
      notes.push(`CR alone is no line break here or in git, so what looks like several lines is one in ${names}.`);
    }
    if (!foundNothing) return notes;
    if (binary > 0) notes.push(`Skipped ${count(binary, "binary file")}.`);
    for (const [path, said] of [...this.caveats.conversions].slice(0, 3))
      notes.push(`${showName(path)}: ${said.join(" ")}`);
    return notes;
  }

  /** Counts the files as they lie on disk, and finds those that ripgrep misreads or passes over as binary. */
  private async countAndClassify(): Promise<Counts & { notPlain: string[] }> {
    const { ripgrep, scope, pattern } = this;
    if (scope.size > FEW_ENTRIES && !this.decodesLegacy && isLogShort(scope)) {
      const counts = await countOnDisk(ripgrep, scope, [NAME_BINARY_FILES, ...pattern]);
      return { ...counts, notPlain: counts.binary };
    }
    const [counts, notPlain] = await Promise.all([countOnDisk(ripgrep, scope, pattern), this.findNotPlain()]);
    return { ...counts, notPlain };
  }

  private async findNotPlain(): Promise<string[]> {
    const { single, request } = this.scope;
    if (single && !(await isUtf8File(request.path))) return [single.path];
    if (single && this.isAscii) return [];
    const args = this.decodesLegacy ? HOLDS_NUL_OR_NOT_UTF8 : HOLDS_NUL;
    return [...(await countOnDisk(this.ripgrep, this.scope, args)).lines.keys()];
  }

  private filesOfKind(isOfKind: (path: string) => boolean): string[] {
    const { scope } = this;
    const candidates = scope.single ? [scope.single] : scope.folders.flatMap(({ notable }) => notable);
    return candidates
      .filter((entry) => entry.type === "file" && isOfKind(entry.path) && (scope.single ?? scope.covers(entry)))
      .map(({ path }) => path)
      .sort();
  }

  /** Gives up on the remaining documents rather than on the whole search. Those converted so far stay cached. */
  private *textsWithinDeadline(encoded: readonly string[], documents: readonly string[]): Generator<StreamedText> {
    for (const path of encoded) yield this.textOf(path);
    const deadline = performance.now() + CONVERTING_MS;
    for (const [index, path] of documents.entries()) {
      if (index < LIMITS.searchedDocuments && performance.now() < deadline) yield this.textOf(path);
      else this.skipped.documents++;
    }
  }

  private textOf(path: string): StreamedText {
    const chunks = fileText(this.scope.request, path, this.defaultEncoding, this.caveats);
    return { path, chunks: isNotebook(path) ? notebookLines(chunks) : chunks };
  }

  private countFailures(failures: ReadonlyMap<string, BatonError>): void {
    for (const [path, error] of failures) {
      if (isDocument(path)) {
        this.skipped.documents++;
        this.documentFaults.push(error.message);
      } else if (error.code === "NOT_TEXT") this.skipped.binary++;
      else this.unreadable.push(path);
    }
  }
}
