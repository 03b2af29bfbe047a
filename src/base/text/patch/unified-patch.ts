import { nameInGitHeader, nameOnLine, type Names, unquoted, withoutPrefixes } from "./diff-names.js";
import {
  type FilePatch,
  hunkOf,
  isHunkLine,
  type PatchHunk,
  type PatchLines,
  withoutTrailingBlanks,
} from "./file-patch.js";

const NUMBERS = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const GIT_FIELD =
  /^(old mode|new mode|deleted file mode|new file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)$/;
/** The start of git's hash of an empty file, in SHA-1 and in SHA-256. */
const EMPTY_BLOB = /^(?:e69de29|473a0f4)/;
/** Not the item of a list, a rule, an option or an arrow. */
const CHANGE_AMONG_PROSE = /^(?:\+|@@|-(?![ >-]))/;
const BINARY = /^(?:GIT binary patch|Binary files .* differ)$/;

const atNames = (patch: PatchLines, ahead = 0): boolean =>
  patch.peek(ahead)?.startsWith("--- ") === true && patch.peek(ahead + 1)?.startsWith("+++ ") === true;

/** Two such lines could also remove `-- x` and add `++ y`, but then a hunk header would hardly follow. */
const atNextFile = (patch: PatchLines, ahead = 0): boolean =>
  atNames(patch, ahead) && patch.peek(ahead + 2)?.startsWith("@@") === true;

/** `git format-patch` ends with these two lines. */
const atSignature = (patch: PatchLines, ahead = 0): boolean =>
  patch.peek(ahead) === "-- " && /^\d+\.\d/.test(patch.peek(ahead + 1) ?? "");

const atHunkEnd = (patch: PatchLines, ahead: number): boolean =>
  !isHunkLine(patch.peek(ahead)) || atNextFile(patch, ahead) || atSignature(patch, ahead);

/** The number of lines in the hunk by its header, if the header is right. */
function countedLength(patch: PatchLines, oldLines: number, newLines: number): number | undefined {
  let [length, before, after] = [0, oldLines, newLines];
  for (let line = patch.peek(); before > 0 || after > 0 || line?.startsWith("\\"); line = patch.peek(++length)) {
    if (!isHunkLine(line)) return undefined;
    if (!/^[+\\]/.test(line)) before--;
    if (!/^[-\\]/.test(line)) after--;
  }
  let next = length;
  while (patch.peek(next) === "") next++;
  return before === 0 && after === 0 && atHunkEnd(patch, next) ? length : undefined;
}

interface TakenHunk {
  readonly hunk: PatchHunk;
  readonly isCounted: boolean;
}

function takeHunk(patch: PatchLines): TakenHunk {
  if (patch.peek()?.startsWith("@@@"))
    throw patch.fault("is from a diff of a merge", "Send a diff against one parent.");
  const header = patch.take();
  const [, start, oldLines = "1", newLines = "1"] = NUMBERS.exec(header) ?? [];
  const counted = start === undefined ? undefined : countedLength(patch, Number(oldLines), Number(newLines));
  const taken: string[] = [];
  while (counted === undefined ? !atHunkEnd(patch, 0) : taken.length < counted) taken.push(patch.take());
  const body = counted === undefined ? withoutTrailingBlanks(taken) : taken;
  if (body.length === 0) throw patch.fault("follows a hunk with no lines", "Start each with a space, - or +.");
  while (patch.peek() === "") patch.take();

  if (start !== undefined) {
    const onlyAdds = body.every((line) => /^[+\\]/.test(line));
    const linesBefore = Math.max(0, Number(start) - (onlyAdds && oldLines === "0" ? 0 : 1));
    return { hunk: hunkOf(body, { linesBefore }), isCounted: counted !== undefined };
  }
  const anchor = header.slice(2).replace(/^.*@@/, "").trim();
  return { hunk: hunkOf(body, { anchors: /\p{L}/u.test(anchor) ? [anchor] : [] }), isCounted: false };
}

/**
 * Prose or a fence may follow the last hunk. If changes follow that, a line has lost its sign, and they would be lost.
 * @param isCounted Whether the hunk's header confirms its end. If not, the fence too may be a line of the file.
 */
function checkNothingIsLeft(patch: PatchLines, isCounted: boolean): void {
  let change = /^(?:[+-]|@@)/;
  for (let ahead = 0, line = patch.peek(); line !== undefined; line = patch.peek(++ahead)) {
    if (line.startsWith("diff ") || atNames(patch, ahead) || atSignature(patch, ahead)) return;
    if (change.test(line)) throw patch.unsigned();
    if (!line.startsWith("```")) continue;
    if (isCounted) return;
    change = CHANGE_AMONG_PROSE;
  }
}

function takeHunks(patch: PatchLines): PatchHunk[] {
  const taken: TakenHunk[] = [];
  while (patch.peek()?.startsWith("@@")) taken.push(takeHunk(patch));
  checkNothingIsLeft(patch, taken.at(-1)?.isCounted ?? true);
  return taken.map(({ hunk }) => hunk);
}

function takeGitFields(patch: PatchLines): Map<string, string> {
  const fields = new Map<string, string>();
  for (;;) {
    const [, field, value = ""] = GIT_FIELD.exec(patch.peek() ?? "") ?? [];
    if (field === undefined) return fields;
    if (/mode|^index/.test(field) && /\b1[26]0000$/.test(value)) {
      throw patch.fault("is about a link or a submodule", "Leave it out: a patch can change only ordinary files.");
    }
    fields.set(field, unquoted(value));
    patch.take();
  }
}

/** git's own header, where it gives the name, also settles whether `a/` is a prefix or a folder. */
function takeNames(patch: PatchLines, isGit: boolean, named: string | undefined): Names {
  const [before, after] = [nameOnLine(patch.take()), nameOnLine(patch.take())];
  return named === undefined ? withoutPrefixes([before, after], isGit) : [before && named, after && named];
}

function takeFile(patch: PatchLines): FilePatch {
  const gitHeader = patch.peek()?.startsWith("diff --git ") ? patch.take() : undefined;
  const fields = gitHeader === undefined ? new Map<string, string>() : takeGitFields(patch);
  if (BINARY.test(patch.peek() ?? "")) return refuseBinary(patch);
  const named = gitHeader === undefined ? undefined : nameInGitHeader(gitHeader);
  const [before, after] = atNames(patch) ? takeNames(patch, gitHeader !== undefined, named) : [named, named];
  const source = fields.get("rename from") ?? fields.get("copy from");
  const destination = fields.get("rename to") ?? fields.get("copy to");
  const path = source ?? after ?? before;
  if (!path) throw patch.fault("follows a header that names no file", "Name it on lines that start with --- and +++.");

  const mode = fields.get("new mode") ?? fields.get("new file mode");
  const change = { path, hunks: takeHunks(patch), executable: mode === undefined ? undefined : mode.endsWith("755") };
  if (destination !== undefined) return { action: fields.has("copy to") ? "copy" : "move", destination, ...change };
  if (before === undefined || fields.has("new file mode")) return { action: "add", ...change };
  // The deletion of an empty file has no hunk. One with no lines makes sure that it is still empty.
  if (fields.has("deleted file mode") && EMPTY_BLOB.test(fields.get("index") ?? ""))
    return { action: "delete", path, hunks: [hunkOf([], { atEnd: true })] };
  if (after === undefined || fields.has("deleted file mode")) return { action: "delete", ...change };
  if (change.hunks.length === 0 && mode === undefined) {
    throw patch.fault("should start a hunk", "Start each hunk with a line such as @@ -1,3 +1,4 @@.");
  }
  if (before === after) return { action: "update", ...change };
  if (gitHeader !== undefined) return { action: "move", ...change, path: before, destination: after };
  return { action: "update", otherPath: before, ...change };
}

function refuseBinary(patch: PatchLines): never {
  throw patch.fault(
    "is about a binary file",
    'Leave it out, and write that file with write_file and encoding "base64".',
  );
}

export function parseUnifiedPatch(patch: PatchLines): FilePatch[] {
  const files: FilePatch[] = [];
  for (let line = patch.peek(); line !== undefined; line = patch.peek()) {
    if (line.startsWith("diff --git ") || atNames(patch)) files.push(takeFile(patch));
    else if (BINARY.test(line)) refuseBinary(patch);
    else if (line.startsWith("@@"))
      throw patch.fault("starts a hunk of no file", "Put --- PATH and +++ PATH before it.");
    else patch.take();
  }
  return files;
}
