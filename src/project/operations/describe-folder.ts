import { posix } from "node:path";
import { groupBy } from "../../base/collections.js";
import { count, listSome, showName } from "../../base/wording.js";
import { oneLine } from "../wording.js";

const MOST_KINDS = 3;
const MOST_ENTRIES = 6;

/** What a folder with no repository holds: how many files, of which kinds, and its largest parts. */
export function describeFolder(files: readonly string[]): string {
  if (files.length === 0) return "Empty, with no git repository.";
  const kinds = largestFirst(files, (path) => posix.extname(path).toLowerCase() || "other");
  const entries = largestFirst(files, (path) => path.replace(/\/.*/s, "/"));
  const shownKinds = kinds.slice(0, MOST_KINDS).map(([kind, size]) => `${size} ${kind}`);
  const shownEntries = entries.map(([name, size]) => (size === 1 ? name : `${name} (${size})`));
  return `${count(files.length, "file")} (${shownKinds.join(", ")}), with no git repository: ${listSome(shownEntries, MOST_ENTRIES)}.`;
}

function largestFirst(files: readonly string[], keyOf: (path: string) => string): [name: string, size: number][] {
  const groups = [...groupBy(files, keyOf)].toSorted(([, a], [, b]) => b.length - a.length);
  return groups.map(([key, { length }]) => [oneLine(showName(key), 40), length]);
}
