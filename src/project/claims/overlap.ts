import { foldPath } from "../../base/paths.js";
import { type Matcher, matcherFor } from "../../files/workspace/globs.js";
import type { Mounts } from "../../files/workspace/mounts.js";

const WILDCARD = /[*?{]/;
const matchers = new WeakMap<readonly string[], Matcher>();

export function isGlob(entry: string): boolean {
  return WILDCARD.test(entry);
}

/** Whether a task's `files` cover a path. With mounts, their disks decide on letter case and on names such as `[slug]`. */
export function covers(files: readonly string[], path: string, mounts?: Mounts): boolean {
  let matcher = matchers.get(files);
  if (matcher === undefined) matchers.set(files, (matcher = mounts?.matcherFor(files) ?? matcherFor(files)));
  return matcher(path);
}

/**
 * Whether two lists of paths and globs could name one file. In doubt the answer is yes, which only makes a task wait.
 */
export function overlap(first: readonly string[], second: readonly string[], mounts?: Mounts): boolean {
  const parse = (glob: string): { exact: string[]; folded: string[]; isLoose: boolean } => ({
    exact: partsOf(glob.normalize()),
    folded: partsOf(foldPath(glob)),
    isLoose: mounts?.ignoresCase(glob) ?? false,
  });
  const others = second.map(parse);
  return first
    .map(parse)
    .some((one) =>
      others.some((other) =>
        one.isLoose || other.isLoose ? pathsMeet(one.folded, other.folded) : pathsMeet(one.exact, other.exact),
      ),
    );
}

function partsOf(glob: string): string[] {
  const flat = glob.replace(/\{[^{}]*\/.*/s, "**");
  return flat.split(/[\\/]/).filter((part) => part !== "" && part !== ".");
}

function pathsMeet(a: readonly string[], b: readonly string[]): boolean {
  for (const [index, one] of a.entries()) {
    const other = b[index];
    if (other === undefined) return true;
    if (one.includes("**") || other.includes("**")) {
      const ends = [a.at(-1) ?? "", b.at(-1) ?? ""] as const;
      // A last part without a dot may be a folder, and hold anything.
      return ends.some((end) => !end.includes(".")) || namesMeet(...ends);
    }
    if (!namesMeet(one, other)) return false;
  }
  return true;
}

/** Whether two path segments could match one name, judged by the text before the first wildcard and after the last. */
function namesMeet(a: string, b: string): boolean {
  if (!isGlob(a) && !isGlob(b)) return a === b;
  const [startA = "", startB = ""] = [a, b].map((name) => name.split(WILDCARD, 1)[0]);
  const [endA = "", endB = ""] = [a, b].map((name) => name.split(/[*?}]/).at(-1));
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}
