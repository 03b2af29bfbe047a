// The form that starts with `*** Begin Patch`. It has no line numbers: a hunk is placed by its lines and its anchors.
import {
  type FilePatch,
  hunkOf,
  isHunkLine,
  type PatchHunk,
  type PatchLines,
  withoutTrailingBlanks,
} from "./file-patch.js";

export const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/;
const END = /^\*\*\* End Patch\s*$/;

function takeBody(patch: PatchLines): readonly string[] {
  const body: string[] = [];
  while (isHunkLine(patch.peek())) body.push(patch.take());
  if (!/^(?:@@|\*\*\* )/.test(patch.peek() ?? "@@")) throw patch.unsigned();
  return withoutTrailingBlanks(body);
}

function takeNewFile(patch: PatchLines): PatchHunk {
  const body: string[] = [];
  while (/^(?:[+\\]|$)/.test(patch.peek() ?? "***")) body.push(patch.take());
  if (patch.peek()?.startsWith("*** ") === false) {
    throw patch.fault("is in a new file but does not start with +", "Start each line of a new file with +.");
  }
  const lines = withoutTrailingBlanks(body).map((line) => line || "+");
  return hunkOf(lines, { atEnd: true });
}

function takeHunk(patch: PatchLines): PatchHunk {
  const anchors: string[] = [];
  while (patch.peek()?.startsWith("@@")) {
    // Models often write a unified header here. Its numbers are made up, so only what follows them counts.
    const anchor = patch
      .take()
      .replace(/^@@(?: -\d[\d,]* \+\d[\d,]* @@)?/, "")
      .replace(/@@\s*$/, "")
      .trim();
    if (anchor !== "") anchors.push(anchor);
  }
  const body = takeBody(patch);
  const isMarkedLast = patch.peek()?.startsWith("*** End of File") === true;
  if (isMarkedLast) patch.take();
  const onlyAdds = body.every((line) => line.startsWith("+"));
  return hunkOf(body, { anchors, atEnd: isMarkedLast || (onlyAdds && anchors.length === 0) });
}

function takeUpdate(patch: PatchLines, path: string): FilePatch {
  const destination = /^\*\*\* Move to:(.*)$/.exec(patch.peek() ?? "")?.[1]?.trim();
  if (destination !== undefined) patch.take();
  const hunks: PatchHunk[] = [];
  while (patch.peek()?.startsWith("*** ") === false) {
    const hunk = takeHunk(patch);
    if (hunk.lines.length > 0) hunks.push(hunk);
  }
  if (destination !== undefined) return { action: "move", path, destination, hunks };
  if (hunks.length > 0) return { action: "update", path, hunks };
  throw patch.fault("ends an update that has no hunk", "Give the lines to change, each after a space, - or +.");
}

export function parseBeginPatch(patch: PatchLines): FilePatch[] {
  const files: FilePatch[] = [];
  let isOpen = false;
  for (let line = patch.peek(); line !== undefined; line = patch.peek()) {
    const [, verb, name = ""] = FILE_HEADER.exec(line) ?? [];
    const isFrame = END.test(line) || line.startsWith("*** Begin Patch");
    if (verb === undefined && !isFrame && isOpen && line.trim() !== "") {
      throw patch.fault(
        "is not understood",
        "Start each file with *** Add File:, *** Update File: or *** Delete File:.",
      );
    }
    if (verb !== undefined && name.trim() === "") throw patch.fault("names no file", "Put the path after the colon.");
    patch.take();
    if (verb !== undefined || isFrame) isOpen = !END.test(line);
    const path = name.trim();
    if (verb === "Add") files.push({ action: "add", path, hunks: [takeNewFile(patch)] });
    if (verb === "Delete") files.push({ action: "delete", path, hunks: [] });
    if (verb === "Update") files.push(takeUpdate(patch, path));
  }
  if (isOpen) throw patch.fault("should be *** End Patch, so the patch may be cut short", "Send all of it again.");
  return files;
}
