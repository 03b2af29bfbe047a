import { accessSync, constants } from "node:fs";
import { cutToLength } from "../../../base/budget.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { explainSystemError } from "../../../base/system-errors.js";
import { count, formatBytes, showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import { notRegular } from "../../workspace/open-file.js";
import { LONGEST_PATH, type TreeNode } from "./tree-node.js";

const LONGEST_NAME = 255;
/** Room in a path for the name of a temporary file. */
const SPARE = 40;

const lengthOf = (text: string): number => (process.platform === "linux" ? Buffer.byteLength(text) : text.length);

export function demandFile(path: CheckedPath, { kind }: TreeNode): "file" {
  const name = showName(path.relative);
  if (kind === "file") return kind;
  if (kind === "special") throw notRegular(path.relative);
  throw kind === "folder"
    ? invalid(`${name} is a folder.`, "Name a file. list_files shows what it holds.")
    : new BatonError("CONFLICT", `${name} became a link during this call.`, "Edit it in a call of its own.");
}

/** A rename needs write permission only on the folder, so the file's own permission is checked here. */
export function demandWritable(path: CheckedPath, node: TreeNode): void {
  demandFile(path, node);
  const name = showName(path.relative);
  if (node.mode !== undefined && (node.mode & 0o222) === 0) {
    const message = `${name} is read-only (mode ${node.mode.toString(8)}).`;
    throw new BatonError("FORBIDDEN", message, "Ask the owner to make it writable.");
  }
  if (node.onDisk === undefined || node.uid === process.geteuid?.()) return;
  try {
    accessSync(node.onDisk.real, constants.W_OK);
  } catch (error) {
    throw explainSystemError(error, `write ${name}`);
  }
}

export function demandNotRoot({ realRelative, mount }: CheckedPath): void {
  if (realRelative !== (mount.name || ".")) return;
  const what = mount.name === "" ? "The root" : `The mount ${mount.name}`;
  throw invalid(`${what} cannot be deleted, moved or replaced.`, "Name something in it.");
}

/** Checked ahead: below a new folder, the system would refuse a long name only after half of the change is written. */
export function checkLength(name: string, real: string): void {
  const fits = name.split("/").every((part) => lengthOf(part) <= LONGEST_NAME);
  if (fits && Buffer.byteLength(real) + SPARE <= LONGEST_PATH) return;
  const message = `The path that starts with ${showName(cutToLength(name, 100))} is too long for the file system.`;
  throw invalid(message, "Choose a shorter name, or fewer folders.");
}

export function alreadyExists(
  path: CheckedPath,
  suggestion = "Read it and edit it, or choose another name.",
): BatonError {
  return new BatonError("ALREADY_EXISTS", `${showName(path.relative)} already exists.`, suggestion);
}

export function overlapping(source: CheckedPath, destination: CheckedPath): BatonError {
  return invalid(
    `${showName(source.relative)} and ${showName(destination.relative)} are the same, or one lies within the other.`,
    source.mount.naming.ignoresCase
      ? "Choose a destination apart from the source. To change a folder's letter case, move the folder."
      : "Choose a destination apart from the source.",
  );
}

export function tooLargeToEdit(path: CheckedPath, size: number): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `${showName(path.relative)} has ${formatBytes(size)}, and a file to edit may have ${formatBytes(LIMITS.editableBytes)}.`,
    "It can still be read in parts, appended to, moved and deleted.",
  );
}

export function folderTooLarge(name: string): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `${showName(name)} takes this change past ${count(LIMITS.transactionFiles, "file")}, the most that Baton keeps for one undo. Nothing was changed.`,
    "To get it out of the way, use move_file, which takes a folder of any size. To delete or copy it, take its subfolders " +
      "in several calls, use run_command if you have it, or ask the owner.",
  );
}

export function tooManyFiles(): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `One change may touch at most ${count(LIMITS.transactionFiles, "file")}.`,
    "Split it into several calls, such as one for each subfolder.",
  );
}
