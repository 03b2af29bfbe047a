import { addTo } from "../../base/collections.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { isWithin } from "../../base/paths.js";
import { type DetectedEncoding, isBinary, isGuess } from "../../base/text/detect-encoding.js";
import { EditedText } from "../../base/text/edited-text.js";
import { decodeText, notesOnGuesses } from "../../base/text/encoding.js";
import { locateAll } from "../../base/text/locate-text.js";
import { replaceRanges } from "../../base/text/replace-text.js";
import { count, listSome, showName } from "../../base/wording.js";
import { isDocument } from "../documents/documents.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { Matcher } from "../workspace/globs.js";
import { readIfSmall, readUpTo } from "../workspace/open-file.js";
import type { EditContext } from "./edits.js";
import { guardBreadth } from "./guards.js";
import type { RegexEdit, ReplaceEdit } from "./operations.js";
import type { NamedText } from "./regex-worker.js";

type GlobEdit = ReplaceEdit | RegexEdit;

interface GlobMatches {
  /** The files that matched on disk. */
  readonly matching: readonly CheckedPath[];
  readonly covers: Matcher;
  readonly searched: number;
  readonly notes: readonly string[];
}

interface FileOnDisk extends NamedText {
  readonly checked: CheckedPath;
  readonly encoding: DetectedEncoding;
}

type Skip = "documents" | "too large to edit" | "binary" | "unreadable";

/** Small files are read and searched in groups. Larger ones go alone, which bounds the memory. */
const GROUP_FILES = 32;
const GROUPED_FILE_BYTES = 256 * 1024;

async function textOnDisk(
  name: string,
  mostBytes: number,
  edit: GlobEdit,
  context: EditContext,
): Promise<FileOnDisk | Skip> {
  if (isDocument(name)) return "documents";
  try {
    const checked = await context.workspace.resolve(name, "read");
    const bytes = readIfSmall(checked) ?? (await readUpTo(checked, mostBytes));
    if (bytes === undefined) return "too large to edit";
    const decoded = decodeText(bytes, { fallback: edit.encoding ?? context.settings.defaultEncoding });
    return decoded === undefined ? "binary" : { checked, path: name, ...decoded };
  } catch (error) {
    if (error instanceof BatonError && error.code !== "INVALID_ARGUMENT") return "unreadable";
    throw error;
  }
}

/** Finds the files that an edit by glob would change. It reads the disk directly: the draft would cache every file. */
async function findMatchingFiles(edit: GlobEdit, folder: CheckedPath, context: EditContext): Promise<GlobMatches> {
  const { workspace, search, slow, call } = context;
  const {
    files,
    notes,
    matches: covers,
  } = await search.files({ workspace, path: folder, glob: edit.glob, signal: call.signal });
  const matching: CheckedPath[] = [];
  const skipped = new Map<Skip, string[]>();
  const guesses = new Map<string, string>();
  // ASCII is found whichever encoding was guessed.
  const dependsOnGuess = edit.op === "regex" || /[^\0-\x7f]/.test(edit.old_str);

  const searchGroup = async (names: readonly string[], mostBytes: number): Promise<void> => {
    await pace(call.signal);
    const reads = await Promise.all(names.map((name) => textOnDisk(name, mostBytes, edit, context)));
    const texts = reads.filter((read) => typeof read === "object");
    for (const { path, encoding } of texts) if (dependsOnGuess && isGuess(encoding)) guesses.set(path, encoding.name);
    const hits =
      edit.op === "regex"
        ? await slow.filterByPattern(edit, texts)
        : texts.filter(({ path, text }) => locateAll(new EditedText(path, text), edit.old_str).length > 0);
    if (matching.push(...hits.map(({ checked }) => checked)) > LIMITS.transactionFiles) {
      const message = `It matches in more than ${count(LIMITS.transactionFiles, "file")}.`;
      throw new BatonError("TOO_LARGE", message, "Narrow the glob, and change the rest in another call.");
    }
    for (const [index, name] of names.entries()) {
      const read = reads[index];
      if (typeof read !== "string") continue;
      if (read === "too large to edit" && mostBytes === GROUPED_FILE_BYTES)
        await searchGroup([name], LIMITS.editableBytes);
      else addTo(skipped, read, name);
    }
  };
  for (let first = 0; first < files.length; first += GROUP_FILES) {
    await searchGroup(files.slice(first, first + GROUP_FILES), GROUPED_FILE_BYTES);
  }

  const skips = [...skipped].map(
    ([why, names]) => `Skipped ${count(names.length, "file")} (${why}): ${listSome(names.map(showName), 3)}.`,
  );
  const searched = files.length - [...skipped.values()].flat().length;
  return { matching, covers, searched, notes: [...notes, ...skips, ...notesOnGuesses(guesses)] };
}

interface FileMatches {
  readonly count: number;
  replace(): void;
}

async function matchesIn(file: EditedText, edit: GlobEdit, { slow }: EditContext): Promise<FileMatches> {
  if (edit.op === "regex") {
    const splices = await slow.patternSplices(edit, file.path, file.toString());
    return { count: splices.length, replace: () => file.splice(splices) };
  }
  const ranges = locateAll(file, edit.old_str);
  return { count: ranges.length, replace: () => replaceRanges(file, ranges, edit.old_str, edit.new_str) };
}

/** The files that earlier edits of the call have changed or made, where the disk says nothing about a match. */
async function changedCandidates(covers: Matcher, folder: string, context: EditContext): Promise<CheckedPath[]> {
  const { draft, texts, arrivals } = context;
  const isCovered = ({ realRelative }: CheckedPath): boolean => isWithin(folder, realRelative) && covers(realRelative);
  const paths = texts
    .all()
    .map(({ path }) => path)
    .filter(isCovered);
  for (const path of [...arrivals.files].filter(isCovered)) {
    const entry = await draft.stat(path);
    const mayBeText = entry?.kind === "file" && entry.size <= LIMITS.editableBytes && !isDocument(path.realRelative);
    if (mayBeText && !isBinary((await draft.read(path)).bytes)) paths.push(path);
  }
  return paths;
}

function checkTotal(
  edit: GlobEdit,
  total: number,
  perFile: readonly string[],
  found: GlobMatches,
  force: boolean,
): void {
  const label = edit.op === "regex" ? "pattern" : "old_str";
  if (total === 0) {
    const message = [
      `${label} is in none of the ${count(found.searched, "text file")} that the glob covers.`,
      ...found.notes,
    ];
    throw new BatonError("NO_MATCH", message.join(" "), "Look for it with search_files.");
  }
  if (edit.expectedMatches === undefined) return force ? undefined : guardBreadth(total, perFile.length);
  if (total === edit.expectedMatches) return;
  throw new BatonError(
    total > edit.expectedMatches ? "AMBIGUOUS_MATCH" : "NO_MATCH",
    `${label} has ${count(total, "match", "matches")}, but expectedMatches is ${edit.expectedMatches}: ${listSome(perFile, 20)}.`,
    "Check them with search_files, then correct the glob or expectedMatches.",
    { details: { matches: total } },
  );
}

/** Replaces in every text file that a glob covers. `expectedMatches` counts the matches in all of them together. */
export async function replaceEverywhere(edit: GlobEdit, number: number, context: EditContext): Promise<void> {
  const { draft, texts, report, slow, call, arrivals } = context;
  if (arrivals.folder) {
    const message = "A glob cannot see into a folder that the same call has moved or copied.";
    throw invalid(message, "Put this edit before the move, or into another call.");
  }
  const folder = await draft.resolve(edit.path, "read");
  const found = await slow.once(edit, "", "", () => findMatchingFiles(edit, folder, context));
  const all: FileMatches[] = [];
  const perFile: string[] = [];
  const candidates = [...found.matching, ...(await changedCandidates(found.covers, folder.realRelative, context))];
  for (const [name, path] of new Map(candidates.map((each) => [each.realRelative, each]))) {
    await pace(call.signal);
    if ((await draft.stat(path))?.kind !== "file") continue;
    const { text } = await texts.open(path, number, { basis: "context", fallback: edit.encoding });
    const matches = await matchesIn(text, edit, context);
    if (matches.count === 0) continue;
    all.push(matches);
    perFile.push(`${matches.count} in ${showName(name)}`);
  }
  const total = all.reduce((sum, matches) => sum + matches.count, 0);
  checkTotal(edit, total, perFile, found, draft.force);
  for (const matches of all) {
    await pace(call.signal);
    matches.replace();
  }
  report.replacements += total;
  for (const note of found.notes) report.note(note);
}
