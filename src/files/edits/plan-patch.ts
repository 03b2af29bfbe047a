import { BatonError, invalid } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { ancestorsOf, foldPath, parentOf } from "../../base/paths.js";
import { requireEncoding } from "../../base/text/codecs.js";
import { encodeText } from "../../base/text/encoding.js";
import type { FilePatch, PatchHunk } from "../../base/text/patch/file-patch.js";
import { PatchedText } from "../../base/text/patch/patched-text.js";
import { showName } from "../../base/wording.js";
import { alreadyExists } from "../changes/planning/refusals.js";
import type { EditContext } from "./edits.js";
import { checkNewText } from "./misnamed.js";
import { planDelete, planEdit } from "./plan-edit.js";

/** One file's part of a patch. `number` is its place there, from 1. */
interface PatchPart extends FilePatch {
  readonly number: number;
  readonly encoding: string | undefined;
}

/** Such a hunk is placed by its number alone, so nothing in it would show that the file has changed. */
const goesByLine = ({ lines, linesBefore }: PatchHunk): boolean =>
  linesBefore !== undefined && lines.every(({ sign }) => sign === "+");

/** Whoever may read the file may run it, as with git. */
const withExecutable = (mode: number, executable: boolean): number =>
  executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;

/** Undefined when a hunk failed, which is then among the failures. */
async function patched(
  path: string,
  text: string,
  part: PatchPart,
  { failures, call }: EditContext,
): Promise<PatchedText | undefined> {
  const result = new PatchedText(path, text);
  const failedBefore = failures.count;
  for (const [index, hunk] of part.hunks.entries()) {
    await pace(call.signal);
    await failures.attempt({ edit: part.number }, () => result.add(hunk, `Hunk ${index + 1}`));
  }
  return failures.count === failedBefore ? result : undefined;
}

async function planAdd(part: PatchPart, context: EditContext): Promise<void> {
  const { draft, report, texts } = context;
  const path = await draft.resolve(part.path, "write", { followLink: false });
  if ((await draft.stat(path, { followLink: false })) !== undefined) throw alreadyExists(path);
  const lines = part.hunks.flatMap((hunk) => hunk.lines);
  if (lines.some(({ sign }) => sign !== "+")) {
    const message = `The patch makes ${showName(path.relative)} anew, but has lines for it that are not added.`;
    throw invalid(message, "Start each line of a new file with +.");
  }
  const text = lines.map((line) => `${line.text}\n`).join("");
  const content = part.hunks.at(-1)?.finalBreak === false ? text.slice(0, -1) : text;
  checkNewText(path, content, context);
  const bytes = encodeText(content, { name: requireEncoding(part.encoding ?? "utf-8"), bom: false }, path.relative);
  await texts.replacing(path, () =>
    draft.write(path, bytes, { basis: "context", mode: part.executable ? 0o755 : undefined }),
  );
  report.touched.add(path.realRelative);
}

async function planRemoval(part: PatchPart, context: EditContext): Promise<void> {
  if (part.hunks.length === 0) {
    const entry = await context.draft.stat(part.path, { followLink: false });
    if (entry?.kind !== "folder") return planDelete(part.path, {}, context);
    const message = `${showName(part.path)} is a folder, and a patch deletes only files.`;
    throw invalid(message, "Use delete_file.");
  }
  const { text } = await context.texts.open(part.path, part.number, { basis: "context", encoding: part.encoding });
  const result = await patched(text.path, text.toString(), part, context);
  if (result === undefined) return;
  if (result.toString() === "") return planDelete(part.path, { basis: "context" }, context);
  const message = `The patch deletes ${showName(text.path)}, which has lines that the patch does not show.`;
  throw new BatonError("NO_MATCH", message, "Read the file again. If it should still go, use delete_file.");
}

async function planMode(path: string, executable: boolean, { draft, texts, report }: EditContext): Promise<void> {
  const target = await draft.resolve(path, "write");
  await texts.save(target);
  const { bytes } = await draft.read(target);
  const mode = withExecutable((await draft.stat(target))?.mode ?? 0o644, executable);
  await draft.write(target, bytes, { basis: "context", mode });
  report.touched.add(target.realRelative);
}

async function planUpdate(path: string, part: PatchPart, context: EditContext): Promise<void> {
  if (part.hunks.length > 0) {
    const basis = part.hunks.some(goesByLine) ? "lines" : "context";
    const file = await context.texts.open(path, part.number, { basis, encoding: part.encoding });
    const { text } = file;
    const result = await patched(text.path, text.toString(), part, context);
    if (result === undefined) return;
    text.splice([{ start: 0, end: text.rope.length, text: result.toString() }]);
    for (const note of result.notes) text.notes.add(note);
    if (result.bom !== undefined && file.encoding.name === "utf-8") file.encoding = { name: "utf-8", bom: result.bom };
  }
  if (part.executable !== undefined) await planMode(path, part.executable, context);
}

/** A plain diff may compare two names, and may show a new file only by a hunk that starts from nothing. */
async function planInPlace(part: PatchPart, context: EditContext): Promise<void> {
  const { path, otherPath, hunks } = part;
  const exists = async (name: string): Promise<boolean> => (await context.draft.stat(name)) !== undefined;
  const mayBeNew = hunks.length === 1 && hunks.every((hunk) => goesByLine(hunk) && hunk.linesBefore === 0);
  if ((otherPath === undefined && !mayBeNew) || (await exists(path))) return planUpdate(path, part, context);
  if (otherPath !== undefined && (await exists(otherPath))) return planUpdate(otherPath, part, context);
  return mayBeNew ? planAdd(part, context) : planUpdate(path, part, context);
}

async function planPart(part: PatchPart, context: EditContext): Promise<void> {
  const { action, path, destination = path } = part;
  if (action === "add") return planAdd(part, context);
  if (action === "delete") return planRemoval(part, context);
  if (action === "update") return planInPlace(part, context);
  if (action === "move") await planUpdate(path, part, context);
  if (destination !== path) await planEdit({ op: action, path, destination }, part.number, context);
  if (action === "copy") await planUpdate(destination, part, context);
}

const takesAway = ({ action }: PatchPart): boolean => action === "delete" || action === "move";

/**
 * git lists files by name, so a part may precede those that clear its path: when a file and a folder trade places, or
 * `A.js` takes the place of `a.js`.
 */
function waitingParts(parts: readonly PatchPart[]): Set<PatchPart> {
  const leaving = new Map(parts.filter(takesAway).map(({ path, number }) => [path, number]));
  const emptying = new Set([...leaving.keys()].flatMap(ancestorsOf));
  const alike = new Map(parts.filter(takesAway).map((part) => [foldPath(part.path), part]));
  const followsNamesake = (name: string, number: number): boolean => {
    const other = alike.get(foldPath(name));
    return other !== undefined && other.path !== name && other.number > number;
  };
  const mustWait = ({ action, path, destination = path, number }: PatchPart): boolean =>
    (action === "add" || action === "move") &&
    (emptying.has(destination) ||
      followsNamesake(destination, number) ||
      ancestorsOf(destination).some((name) => (leaving.get(name) ?? 0) > number));
  return new Set(parts.filter(mustWait));
}

async function planParts(parts: readonly PatchPart[], context: EditContext): Promise<void> {
  const { draft, failures, call } = context;
  for (const part of parts) {
    await pace(call.signal);
    await failures.attempt({ edit: part.number }, () => planPart(part, context));
  }
  if (failures.count > 0) return;
  // A patch cannot name a folder. As with git, one goes with its last file.
  const oneInEach = new Map(parts.filter(takesAway).map(({ path }) => [parentOf(path), path]));
  for (const path of oneInEach.values()) await draft.prune(path);
}

export async function planPatch(
  files: readonly FilePatch[],
  encoding: string | undefined,
  context: EditContext,
): Promise<void> {
  const given = files.map((file, index): PatchPart => ({ ...file, number: index + 1, encoding }));
  // In a git diff, a copy is made from the file as it was before the patch.
  const parts = given.toSorted((a, b) => Number(b.action === "copy") - Number(a.action === "copy"));
  const waiting = waitingParts(parts);
  await planParts(
    parts.filter((part) => !waiting.has(part)),
    context,
  );
  await planParts([...waiting], context);
}
