import picomatch from "picomatch";
import { BatonError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { showName } from "../base/wording.js";

export type Matcher = (relative: string) => boolean;

export interface GlobOptions {
  /** Lets a glob with no `/`, such as `*.ts`, match at any depth. */
  readonly anyDepth?: boolean;
  readonly ignoreCase?: boolean;
}

/** A glob becomes a regular expression, whose worst time grows with the power of its number of wildcards. */
function checkCost(glob: string): void {
  const mostInOneName = Math.max(...glob.split(/[/,]/).map((name) => name.match(/\*+/g)?.length ?? 0));
  const total = glob.match(/\*\*|\{/g)?.length ?? 0;
  if (glob.length <= LIMITS.pathCharacters && mostInOneName <= 3 && total <= 6) return;
  throw new BatonError(
    "INVALID_ARGUMENT",
    `The glob ${showName(glob.slice(0, 100))} is too complex.`,
    "Use at most three * in one name, and at most six ** and {…} in all.",
  );
}

const tidy = (glob: string): string =>
  glob
    .normalize("NFC")
    .replaceAll("\\", "/")
    .replace(/^(\.?\/)+/, "")
    .replace(/\/$/, "");

function compile(glob: string, ignoreCase = false): Matcher {
  if (glob === "" || glob === ".") return () => true;
  checkCost(glob);
  // Parentheses and bars are ordinary in file names, and picomatch would pass them into its regular expression.
  const pattern = picomatch.makeRe(glob.replaceAll(/[()|]/g, "\\$&"), {
    dot: true,
    nonegate: true,
    noextglob: true,
    windows: false,
    flags: ignoreCase ? "is" : "s",
  });
  return (relative) => relative === glob || pattern.test(relative);
}

/** Matches workspace names against paths or globs. One that names a folder covers all that the folder holds. */
export function matcherFor(globs: readonly string[], { anyDepth, ignoreCase }: GlobOptions = {}): Matcher {
  if (globs.length === 0) return () => false;
  const rules = globs.map((glob) => ({
    matches: compile(tidy(glob), ignoreCase),
    byName: anyDepth === true && !/[\\/]./.test(glob),
  }));
  return (relative) => {
    let prefix = "";
    for (const name of relative.normalize("NFC").split("/")) {
      prefix = prefix === "" ? name : `${prefix}/${name}`;
      if (rules.some(({ matches, byName }) => matches(byName ? name : prefix))) return true;
    }
    return false;
  };
}

/** Matches the folders that one passes on the way to something that the globs cover. */
export function approachesFor(globs: readonly string[]): Matcher {
  const ways = globs.map((glob) =>
    tidy(glob)
      .split("/")
      .map((part) => (part === "**" ? part : compile(part))),
  );
  return (folder) => {
    const names = folder === "." ? [] : folder.normalize("NFC").split("/");
    return ways.some((parts) => {
      for (const [index, name] of names.entries()) {
        const part = parts[index];
        if (part === "**") return true;
        if (part?.(name) !== true) return false;
      }
      return true;
    });
  };
}
