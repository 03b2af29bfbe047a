import { basename, dirname } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { childName, isWithin, parentOf } from "../../../base/paths.js";
import type { FolderLocation } from "../tree/folders.js";
import type { SearchScope } from "../tree/scope.js";
import type { Ripgrep } from "./ripgrep.js";

export interface Counts {
  /** The matching lines of each file that has any. */
  readonly lines: Map<string, number>;
  readonly unreadable: string[];
  /** The files that were passed over for a NUL byte. Known only with NAME_BINARY_FILES. */
  readonly binary: string[];
}

/** The only way to make ripgrep name the binary files that it skips. It also logs each file that a filter matches. */
export const NAME_BINARY_FILES = "--debug";
/** A line of ripgrep's debug log takes about as long as searching this many source files. */
const FILES_FOR_A_LINE = 10;

const COUNT = ["--count", "--with-filename", "--null", "--path-separator=/"];
/** The scope decides what is ignored. So ripgrep opens no ignore file, and none outside the root can have a say. */
const WALK = ["--no-ignore", "--hidden", "--glob=!.git"];
/** What the operating system takes on one command line, with room to spare. */
const ARGUMENT_CHARACTERS = process.platform === "win32" ? 20_000 : 100_000;
const NEEDS_NO_ESCAPE = /^[^\\*?[\]{}\p{Cc}]*[^\\*?[\]{}\p{Cc}\s]$/u;

/** Spares ripgrep from reading what is outside the scope. It need not be complete, since results are filtered too. */
function pruningArguments(scope: SearchScope, root: FolderLocation): string[] {
  const { mounts } = scope.request.workspace;

  const unwanted = [
    ...scope.ignored.filter(({ type }) => type === "folder").map(({ path }) => path),
    ...scope.forbidden,
    ...scope.folders.flatMap(({ closed }) => closed),
    ...scope.ignored.filter(({ type }) => type === "file").map(({ path }) => path),
  ];
  const args = (scope.filter.endings ?? []).flatMap((ending) => [`--type-add=wanted:*${ending}`, "--type=wanted"]);
  let room = ARGUMENT_CHARACTERS;
  for (const path of unwanted) {
    if (!isWithin(root.path, path) || mounts.mountOf(path) !== mounts.mountOf(root.path) || !NEEDS_NO_ESCAPE.test(path))
      continue;
    const argument = `--glob=!/${root.path === "." ? path : path.slice(root.path.length + 1)}`;
    if ((room -= argument.length + 3) < 0) break;
    args.push(argument);
  }
  return args;
}

/** Whether NAME_BINARY_FILES would cost less than a second pass over the scope. */
export function isLogShort({ filter, folders, ignored, forbidden, size }: SearchScope): boolean {
  if (filter.endings !== undefined) return false;
  const lines = folders.reduce(
    (sum, { media, closed }) => sum + media + closed.length,
    ignored.length + forbidden.length,
  );
  return lines * FILES_FOR_A_LINE < size;
}

/** Reads ripgrep's `./name NUL count LF`, in which a name may hold anything but NUL. */
function countReader(onCount: (name: string, lines: number) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let rest = "";
  return (chunk) => {
    rest += decoder.write(chunk);
    let start = 0;
    for (let nul = rest.indexOf("\0"); nul !== -1; nul = rest.indexOf("\0", start)) {
      const end = rest.indexOf("\n", nul);
      if (end === -1) break;
      onCount(rest.slice(start + "./".length, nul), Number(rest.slice(nul + 1, end)));
      start = end + 1;
    }
    rest = rest.slice(start);
  };
}

function coverageTest(scope: SearchScope): (path: string) => boolean {
  const walked = new Set(scope.folders.map(({ path }) => path));
  const ignored = new Set(scope.ignored.map(({ path }) => path));
  return (path) =>
    walked.has(parentOf(path)) &&
    !ignored.has(path) &&
    scope.filter.matches(path) &&
    scope.request.workspace.allows(path, "read");
}

/**
 * Lets ripgrep count, on all cores and so in no order, the matching lines of the scope's files as they lie on disk.
 * That is right for UTF-8 and for UTF-16 with a BOM. It passes over a file with a NUL byte, and follows no link.
 */
export async function countOnDisk(ripgrep: Ripgrep, scope: SearchScope, pattern: readonly string[]): Promise<Counts> {
  const { signal, path: start } = scope.request;
  const counts: Counts = { lines: new Map(), unreadable: [], binary: [] };
  if (scope.single?.type === "file") {
    const args = [...COUNT, "--text", "--no-mmap", ...pattern, `./${basename(start.real)}`];
    const onOutput = countReader((_, lines) => counts.lines.set(start.realRelative, lines));
    const { unreadable } = await ripgrep.run({ args, cwd: dirname(start.real), signal, onOutput });
    if (unreadable.length > 0) counts.unreadable.push(start.realRelative);
  }

  const isCovered = coverageTest(scope);
  const unopened = new Set(scope.unreadable);
  for (const root of scope.roots.filter(({ path }) => !unopened.has(path))) {
    const onOutput = countReader((name, lines) => {
      const path = childName(root.path, name);
      if (isCovered(path)) counts.lines.set(path, lines);
    });
    const args = [...COUNT, ...WALK, ...pruningArguments(scope, root), ...pattern, "./"];
    const passedOver = await ripgrep.run({ args, cwd: root.real, signal, onOutput });
    for (const kind of ["unreadable", "binary"] as const) {
      for (const path of passedOver[kind].map((name) => childName(root.path, name))) {
        if (isCovered(path) && !unopened.has(path)) counts[kind].push(path);
      }
    }
  }
  return counts;
}
