import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { isWithin } from "../../base/paths.js";
import { isBinary } from "../../base/text/detect-encoding.js";
import type { EditedText } from "../../base/text/edited-text.js";
import { locateAll } from "../../base/text/locate-text.js";
import { replaceRanges } from "../../base/text/replace-text.js";
import { count, listSome, showName } from "../../base/wording.js";
import { isDocument } from "../documents/documents.js";
import { fileFilter } from "../search/tree/file-filter.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { guardBreadth } from "./guards.js";
import type { Planning } from "./planning.js";
import { type GlobEdit, type Survey, survey } from "./survey.js";

interface Matches {
  readonly count: number;
  replace(): void;
}

async function matchesIn(file: EditedText, edit: GlobEdit, { slow }: Planning): Promise<Matches> {
  if (edit.op === "regex") {
    const splices = await slow.patternSplices(edit, file.path, file.toString());
    return { count: splices.length, replace: () => file.splice(splices) };
  }
  const ranges = locateAll(file, edit.old_str);
  return { count: ranges.length, replace: () => replaceRanges(file, ranges, edit.old_str, edit.new_str) };
}

/** The files that earlier edits of the call have changed or made, where the disk says nothing about a match. */
async function changedCandidates(edit: GlobEdit, folder: string, planning: Planning): Promise<CheckedPath[]> {
  const { workspace, draft, texts, arrivals } = planning;
  const filter = fileFilter(edit.glob, folder, workspace);
  const isCovered = ({ realRelative }: CheckedPath): boolean =>
    isWithin(folder, realRelative) && filter.matches(realRelative);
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
  const { draft, texts, report, slow, call, arrivals } = planning;
  if (arrivals.folder) {
    const message = "A glob cannot see into a folder that the same call has moved or copied.";
    throw new BatonError("INVALID_ARGUMENT", message, "Put this edit before the move, or into another call.");
  }
  const folder = await draft.resolve(edit.path, "read");
  const found = await slow.once(edit, "", "", () => survey(edit, folder, planning));
  const all: Matches[] = [];
  const perFile: string[] = [];
  const candidates = [...found.matching, ...(await changedCandidates(edit, folder.realRelative, planning))];
  for (const [name, path] of new Map(candidates.map((each) => [each.realRelative, each]))) {
    await pace(call.signal);
    if ((await draft.stat(path))?.kind !== "file") continue;
    const { text } = await texts.open(path, number, { basis: "context", fallback: edit.encoding });
    const matches = await matchesIn(text, edit, planning);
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
