// Moves or copies each file that a glob matches, as from `img/*.jpeg` to `img/*.jpg`.
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { baseOf, childName, parentOf } from "../../base/paths.js";
import { listSome, showName } from "../../base/wording.js";
import { tooManyFiles } from "../changes/planning/refusals.js";
import { withEndingInAnyCase } from "../search/tree/file-filter.js";
import { occursIn, preferRealNames } from "../workspace/brackets.js";
import { capturesFor } from "../workspace/globs.js";
import type { EditContext } from "./edits.js";
import type { TransferEdit } from "./operations.js";
import { planEdit } from "./plan-edit.js";

const STARS = /\*+/g;
const countStars = (text: string): number => text.match(STARS)?.length ?? 0;

/** A last `**` means every file below. */
const endingInName = (glob: string): string => (baseOf(glob) === "**" ? `${glob}/*` : glob);

/** Gives a file's new path from what the stars of the source matched. */
function renamer(source: string, destination: string): (path: string, captures: readonly string[]) => string {
  const inFolders = countStars(source) - countStars(baseOf(source));
  // From `*.png` to `out/*`, nobody means to drop the ending. From `*.bak` to `*`, nothing else can be meant.
  const keepsName = baseOf(destination) === "*" && parentOf(destination) !== parentOf(source);
  const inName = keepsName ? 1 : countStars(baseOf(source));
  const wanted = countStars(destination);
  if (wanted === 0 || (wanted !== inName && wanted !== inFolders + inName)) {
    throw invalid(
      "destination needs a * for each * in source, or only for those in its last name.",
      "For example, move img/*.jpeg to img/*.jpg, or to photos/* to keep the names.",
    );
  }
  return (path, captures) => {
    const parts = (keepsName ? [...captures.slice(0, inFolders), baseOf(path)] : captures).slice(-wanted);
    if (parts.includes("..")) throw invalid(`In ${showName(path)}, a * stands for "..".`, "Move that file by itself.");
    // A `**` that matched no folder leaves a slash too many.
    return destination.replaceAll(STARS, () => parts.shift() ?? "").replaceAll(/(?<=^|\/)\/+/g, "");
  };
}

/** The files that a glob matches, each with what its stars stand for. */
async function matchingFiles(source: string, context: EditContext): Promise<[string, string[]][]> {
  const { workspace, search, report, call } = context;
  const names = source.split("/");
  const rest = names.splice(names.findIndex((name) => /[*?{]/.test(name)));
  if (rest.filter((name) => name === "**").length > 1) throw invalid("source has ** twice.", "Use one ** at most.");
  const folder = await workspace.resolve(names.join("/") || ".", "read");
  // Whoever names the very folder means its ignored files too, as in `logs/*.log`.
  const request = { workspace, path: folder, includeIgnored: rest.length === 1, signal: call.signal };
  const depth = rest.includes("**") ? Infinity : rest.length;
  const { files, others, notes } = await search.files(request, { depth });
  const inFolder = (path: string): string =>
    folder.realRelative === "." ? path : path.slice(folder.realRelative.length + 1);
  const below = files.map(inFolder);
  const capture = capturesFor(withEndingInAnyCase(preferRealNames(rest.join("/"), occursIn(below))));
  // A shell's `mv old/* new` takes folders too. With `**`, a folder's files go, so only links and empty folders count.
  const entered = new Set([...files, ...others].map(parentOf));
  const left = others.filter((path) => capture(inFolder(path)) && !(depth === Infinity && entered.has(path)));
  if (left.length > 0)
    notes.push(`A glob takes only files, so these folders or links stay: ${listSome(left.sort().map(showName))}.`);
  const found = below.flatMap((path): [string, string[]][] => {
    const captures = capture(path);
    return captures === undefined ? [] : [[childName(folder.relative, path), captures]];
  });
  if (found.length === 0) {
    const message = [`No file matches ${showName(source)}.`, ...notes].join(" ");
    throw new BatonError("NOT_FOUND", message, "A glob here starts at the root and matches files. Try list_files.");
  }
  for (const note of notes) report.note(note);
  return found;
}

/** Refuses what would lose a file even with `overwrite`: two that get one name, or one that gets another's old name. */
function demandDistinct(pairs: readonly (readonly [string, string])[], { workspace: { mounts } }: EditContext): void {
  const owners = new Map(pairs.map(([from]) => [mounts.keyOf(from), from]));
  for (const [from, to] of pairs) {
    const owner = owners.get(mounts.keyOf(to)) ?? from;
    if (owner !== from) {
      const message =
        mounts.keyOf(owner) === mounts.keyOf(to)
          ? `${showName(from)} would take the name of ${showName(owner)}, which matches source too.`
          : `${showName(from)} and ${showName(owner)} both match source, and would share the name ${showName(to)}.`;
      throw invalid(message, "Narrow source, or keep more of it in destination.");
    }
    owners.set(mounts.keyOf(to), from);
  }
}

/** With a `*` on either side, the source is a glob, unless something has that very name. */
export async function planTransfers(edit: TransferEdit, context: EditContext): Promise<void> {
  const { workspace, draft, report, call } = context;
  const hasStar = edit.path.includes("*") || edit.destination.includes("*");
  const isGlob = hasStar && !(await draft.stat(edit.path, { followLink: false }).catch(() => false));
  if (!isGlob && edit.destination.includes("*")) report.note("source is no glob, so the * is part of the new name.");
  if (!isGlob) return planEdit(edit, 1, context);
  const source = endingInName(workspace.normalize(edit.path));
  const rename = renamer(source, endingInName(workspace.normalize(edit.destination)));
  const pairs = (await matchingFiles(source, context)).map(
    ([path, captures]) => [path, rename(path, captures)] as const,
  );
  const changing = pairs.filter(([from, to]) => from !== to);
  if (changing.length > LIMITS.transactionFiles) throw tooManyFiles();
  demandDistinct(pairs, context);
  for (const [path, destination] of changing) {
    await pace(call.signal);
    await planEdit({ ...edit, path, destination }, 1, context);
  }
}
