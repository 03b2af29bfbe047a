import { BatonError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { count, listSome, showName } from "../base/wording.js";
import { isDocument } from "../documents/documents.js";
import { EditedText } from "../text/edited-text.js";
import { decodeText } from "../text/encoding.js";
import { locateAll } from "../text/locate-text.js";
import { replaceRanges } from "../text/replace-text.js";
import { fileFilter } from "../search/tree/file-filter.js";
import { type CheckedPath, isWithin } from "../workspace/checked-path.js";
import { openFile } from "../workspace/open-file.js";
import { guardBreadth } from "./guards.js";
import type { RegexEdit, ReplaceEdit } from "./operations.js";
import type { Planning } from "./planning.js";

type GlobEdit = ReplaceEdit | RegexEdit;

interface Survey {
  /** The files that matched on disk. */
  readonly matching: readonly string[];
  readonly searched: number;
  readonly notes: readonly string[];
}

interface Matches {
  readonly count: number;
  replace(): void;
}

const READ_AT_ONCE = 4;

async function matchesIn(file: EditedText, edit: GlobEdit, { slow }: Planning): Promise<Matches> {
  if (edit.op === "regex") {
    const splices = await slow.patternSplices(edit, file.path, file.toString());
    return { count: splices.length, replace: () => file.splice(splices) };
  }
  const ranges = locateAll(file, edit.old_str);
  return { count: ranges.length, replace: () => replaceRanges(file, ranges, edit.old_str, edit.new_str) };
}

/** A file's text, or why it is not searched. */
async function textOnDisk(
  name: string,
  edit: GlobEdit,
  planning: Planning,
): Promise<{ text: string } | { skip: string }> {
  if (isDocument(name)) return { skip: "documents" };
  try {
    const { handle, stats } = await openFile(await planning.workspace.resolve(name, "read"));
    try {
      if (stats.size > LIMITS.editableBytes) return { skip: "too large to edit" };
      const options = { fallback: edit.encoding ?? planning.defaultEncoding };
      return decodeText(await handle.readFile(), options) ?? { skip: "binary" };
    } finally {
      await handle.close();
    }
  } catch (error) {
    if (error instanceof BatonError && error.code !== "INVALID_ARGUMENT") return { skip: "unreadable" };
    throw error;
  }
}

/** Reads past the draft, which would keep every file of the project in memory. */
async function survey(edit: GlobEdit, folder: CheckedPath, planning: Planning): Promise<Survey> {
  const { workspace, search, call, pace } = planning;
  const { files, notes } = await search.files({ workspace, path: folder, glob: edit.glob, signal: call.signal });
  const matching: string[] = [];
  const skipped = new Map<string, string[]>();
  for (let first = 0; first < files.length; first += READ_AT_ONCE) {
    const names = files.slice(first, first + READ_AT_ONCE);
    const reads = await Promise.all(
      names.map(async (name) => ({ name, read: await textOnDisk(name, edit, planning) })),
    );
    for (const { name, read } of reads) {
      await pace();
      if ("skip" in read) (skipped.get(read.skip) ?? skipped.set(read.skip, []).get(read.skip))?.push(showName(name));
      else if ((await matchesIn(new EditedText(name, read.text), edit, planning)).count > 0) matching.push(name);
    }
    if (matching.length > LIMITS.transactionFiles) {
      const message = `It matches in more than ${count(LIMITS.transactionFiles, "file")}.`;
      throw new BatonError("TOO_LARGE", message, "Narrow the glob, and change the rest in another call.");
    }
  }
  const skips = [...skipped].map(
    ([why, names]) => `Skipped ${count(names.length, "file")} (${why}): ${listSome(names, 3)}.`,
  );
  return { matching, searched: files.length - [...skipped.values()].flat().length, notes: [...notes, ...skips] };
}

/** The files that earlier edits of the call have changed or made, where the disk says nothing about a match. */
async function changedCandidates(edit: GlobEdit, folder: string, planning: Planning): Promise<string[]> {
  const { workspace, draft, texts, arrivals } = planning;
  const filter = fileFilter(edit.glob, folder, workspace);
  const isCovered = (name: string): boolean => isWithin(folder, name) && filter.matches(name);
  const names = texts
    .all()
    .map(({ path }) => path.realRelative)
    .filter(isCovered);
  for (const name of [...arrivals.files].filter(isCovered)) {
    const entry = await draft.stat(name, { followLink: false });
    const isText = entry?.kind === "file" && entry.size <= LIMITS.editableBytes && !isDocument(name);
    if (isText && decodeText((await draft.read(name)).bytes) !== undefined) names.push(name);
  }
  return names;
}

function checkTotal(edit: GlobEdit, total: number, perFile: readonly string[], found: Survey, force: boolean): void {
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
export async function replaceEverywhere(edit: GlobEdit, number: number, planning: Planning): Promise<void> {
  const { draft, texts, report, slow, pace, arrivals } = planning;
  if (arrivals.folder) {
    const message = "A glob cannot see into a folder that the same call has moved or copied.";
    throw new BatonError("INVALID_ARGUMENT", message, "Put this edit before the move, or into another call.");
  }
  const folder = await draft.resolve(edit.path, "read");
  const found = await slow.once(edit, "", "", () => survey(edit, folder, planning));
  const all: Matches[] = [];
  const perFile: string[] = [];
  for (const name of new Set([...found.matching, ...(await changedCandidates(edit, folder.realRelative, planning))])) {
    await pace();
    if ((await draft.stat(name, { followLink: false }))?.kind !== "file") continue;
    const { text } = await texts.open(name, number, { basis: "context", fallback: edit.encoding });
    const matches = await matchesIn(text, edit, planning);
    if (matches.count === 0) continue;
    all.push(matches);
    perFile.push(`${matches.count} in ${showName(name)}`);
  }
  const total = all.reduce((sum, matches) => sum + matches.count, 0);
  checkTotal(edit, total, perFile, found, draft.force);
  for (const matches of all) {
    await pace();
    matches.replace();
  }
  report.replacements += total;
  for (const note of found.notes) report.note(note);
}
