import { invalid } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { isWithin } from "../../../base/paths.js";
import { splitList } from "../../../base/text/lists.js";
import { preferRealNames } from "../../workspace/brackets.js";
import { isBareName, type Matcher, matcherFor } from "../../workspace/globs.js";
import type { Workspace } from "../../workspace/workspace.js";

/** A caller's `glob` argument. */
export interface FileFilter {
  readonly matches: Matcher;
  /** Globs for the only endings that can match, when that is known. It spares a search from opening other files. */
  readonly endings?: readonly string[];
}

const ENDING = /\*\.(?:([\w.]+)|\{(?!\w\.\.)([\w.,]+)\})$/;

/** Cameras, scanners and Windows write `.PDF` and `.JPG`, and whoever asks for `*.pdf` means those too. */
const inAnyCase = (text: string): string =>
  text.replaceAll(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);

export const withEndingInAnyCase = (glob: string): string => glob.replace(ENDING, inAnyCase);

/** Whether a glob has letters that match in one case only. */
export function isCaseSensitive(list: string): boolean {
  return splitList(list).some((glob) => glob[0] !== "!" && /[\p{Lu}\p{Ll}]/u.test(glob.replace(ENDING, "")));
}

/** The endings in `*.ts` or `*.{ts,tsx}`. Such a glob means files, not all that a folder named `three.js` holds. */
function endingsOf(glob: string): string[] | undefined {
  const [, one, several] = ENDING.exec(glob) ?? [];
  return (one ?? several)?.split(",").map((extension) => `.${extension.toLowerCase()}`);
}

function matcherOf(glob: string, folder: string, workspace: Workspace): Matcher {
  const inRoot = workspace.mounts.anchors.some(({ absolute }) => glob.startsWith(absolute));
  const relative = inRoot ? workspace.normalizeGlob(glob) : glob;
  const covers = matcherFor([withEndingInAnyCase(relative)], { anyDepth: true });
  const endings = endingsOf(glob);
  const byName = isBareName(glob);
  return (path) => {
    if (endings?.some((ending) => path.slice(-ending.length).toLowerCase() === ending) === false) return false;
    if (folder === "." || !isWithin(folder, path)) return covers(path);
    return covers(path.slice(folder.length + 1)) || (!byName && covers(path));
  };
}

/**
 * Reads one glob or several with commas, of which those that start with `!` exclude. A glob without `/` matches at any
 * depth. One with `/` may start at `folder` or at the root, since callers mean either.
 * @param isInAName Whether a text such as `[slug]` is part of a real name.
 */
export function fileFilter(
  given: string | undefined,
  folder: string,
  workspace: Workspace,
  isInAName: (text: string) => boolean,
): FileFilter {
  const list = given ?? "";
  const globs = splitList(list.slice(0, LIMITS.pathCharacters));
  if (list.length > LIMITS.pathCharacters || globs.length > LIMITS.globsAtOnce) {
    const message = `glob may hold up to ${LIMITS.globsAtOnce} globs and ${LIMITS.pathCharacters} characters.`;
    throw invalid(message, "Use wider globs, such as *.{ts,js}.");
  }
  if (globs.length === 0) return { matches: () => true };
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const compile = (glob: string): Matcher => matcherOf(preferRealNames(glob, isInAName), folder, workspace);
  const includes = wanted.map(compile);
  const excludes = globs.filter((glob) => glob[0] === "!").map((glob) => compile(glob.slice(1)));
  const endings = wanted.map(endingsOf);
  return {
    matches: (path) =>
      (includes.length === 0 || includes.some((covers) => covers(path))) && !excludes.some((covers) => covers(path)),
    endings:
      wanted.length > 0 && endings.every((some) => some !== undefined) ? endings.flat().map(inAnyCase) : undefined,
  };
}
