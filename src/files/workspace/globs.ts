import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { showName } from "../../base/wording.js";
import { escapesAsSets } from "./brackets.js";
import { nameMatcherFor, type NameTest, nameTestFor } from "./name-glob.js";

export type Matcher = (relative: string) => boolean;

export interface GlobOptions {
  /** Lets a glob with no `/`, such as `*.ts`, match at any depth. */
  readonly anyDepth?: boolean;
  readonly ignoreCase?: boolean;
}

/** A glob with its braces expanded, cut at each `**` into runs of names that follow one another. */
type Runs = readonly (readonly NameTest[])[];

const INNERMOST_CHOICE = /\{(?!\])([^{},]*,[^{}]*)\}/;

const tidy = (glob: string): string =>
  escapesAsSets(glob)
    .normalize("NFC")
    .replaceAll("\\", "/")
    .replace(/^(\.?\/)+/, "");

/** Whether a glob is one name, with no folder before it. */
export const isBareName = (glob: string): boolean => !/[\\/]./.test(escapesAsSets(glob));

const namesOf = (relative: string): string[] => (relative === "." ? [] : relative.normalize("NFC").split("/"));

function withOneChoiceMade(glob: string): string[] {
  const match = INNERMOST_CHOICE.exec(glob);
  if (match?.[1] === undefined) return [glob];
  const [before, after] = [glob.slice(0, match.index), glob.slice(match.index + match[0].length)];
  return match[1].split(",").map((choice) => before + choice + after);
}

/** What `{a,b}` stands for, and the glob as it is, since a file's own name may hold braces. */
function expandBraces(glob: string): string[] {
  let expansions = [glob];
  while (expansions.reduce((total, { length }) => total + length, 0) <= LIMITS.pathCharacters) {
    // An empty expansion, as of `{a,}`, would cover everything.
    if (!expansions.some((expansion) => INNERMOST_CHOICE.test(expansion))) {
      return [...new Set([glob, ...expansions.filter((expansion) => /[^./]/.test(expansion))])];
    }
    expansions = [...new Set(expansions.flatMap(withOneChoiceMade))];
  }
  throw invalid(
    `The glob ${showName(glob.slice(0, 100))} is too complex.`,
    `It may have ${LIMITS.pathCharacters} characters in all once each choice in {…} is written out.`,
  );
}

function runsOf(glob: string, ignoreCase: boolean): Runs {
  const parts = glob.split("/").filter((part) => part !== "" && part !== ".");
  // `src/**` covers `src` itself, but `src/*/**` must not cover the files directly in `src`.
  if (parts.at(-1) === "**" && parts.at(-2)?.endsWith("*")) parts.push("*");
  const runs: NameTest[][] = [[]];
  for (const part of parts) {
    if (part === "**") runs.push([]);
    else runs.at(-1)?.push(nameTestFor(part, ignoreCase));
  }
  return runs;
}

function compile(globs: readonly string[], { anyDepth = false, ignoreCase = false }: GlobOptions): Runs[] {
  // A backslash may be an escape or a separator, and a list such as the protected paths must cover both.
  const readings = new Set(globs.flatMap((glob) => [glob, glob.replaceAll("\\", "/")]));
  return [...readings].flatMap((glob) => {
    const start = anyDepth && isBareName(glob) ? [[]] : [];
    return expandBraces(tidy(glob)).map((expansion) => [...start, ...runsOf(expansion, ignoreCase)]);
  });
}

/** The first run must start the path. Each later one is matched at its earliest position, so there is no backtracking. */
export function covers(runs: Runs, names: readonly string[]): boolean {
  let at = 0;
  const fitsHere = (test: NameTest, offset: number): boolean => test(names[at + offset] ?? "");
  return runs.every((run, index) => {
    const last = Math.min(names.length - run.length, index === 0 ? 0 : Infinity);
    while (at <= last && !run.every(fitsHere)) at++;
    const fits = at <= last;
    at += run.length;
    return fits;
  });
}

/** Matches workspace names against paths or globs. One that names a folder covers all that the folder holds. */
export function matcherFor(globs: readonly string[], options: GlobOptions = {}): Matcher {
  if (globs.length === 0) return () => false;
  const all = compile(globs, options);
  return (relative) => {
    const names = namesOf(relative);
    return all.some((runs) => covers(runs, names));
  };
}

/** Matches the folders that are ancestors of a path that the globs could cover. */
export function approachesFor(globs: readonly string[], options: GlobOptions = {}): Matcher {
  const all = compile(globs, options);
  return (folder) => {
    const names = namesOf(folder);
    return all.some(([start = [], ...rest]) => names.every((name, index) => start[index]?.(name) ?? rest.length > 0));
  };
}

/** Gives what each `*` and `**` stands for in a path that a glob matches whole. The glob may have one `**`. */
export function capturesFor(glob: string): (relative: string) => string[] | undefined {
  const expansions = expandBraces(tidy(glob)).map((expansion) =>
    expansion.split("/").map((part) => (part === "**" ? part : nameMatcherFor(part, false))),
  );
  return (relative) => {
    for (const parts of expansions) {
      const names = namesOf(relative);
      const gap = parts.indexOf("**");
      const spare = names.length - parts.length + 1;
      if (gap !== -1 && spare >= 0) names.splice(gap, spare, names.slice(gap, gap + spare).join("/"));
      if (names.length !== parts.length) continue;
      const taken = parts.map((part, index) => (part === "**" ? [names[index] ?? ""] : part(names[index] ?? "")));
      if (taken.every((some) => some !== undefined)) return taken.flat();
    }
    return undefined;
  };
}
