import { cutToLength } from "../../base/budget.js";
import { isObject } from "../../base/collections.js";

const MOST_PATHS = 20;
const LONGEST_PATH = 300;

const firstOf = (list: unknown): unknown[] => (Array.isArray(list) ? list.slice(0, MOST_PATHS) : []);

/** The first few paths in a call's written files and its arguments. */
export function namedPaths(args: unknown, writtenFiles?: unknown): string[] {
  const given = isObject(args) ? args : {};
  const named: unknown[] = [];
  for (const each of [...firstOf(writtenFiles), given, ...firstOf(given.edits)]) {
    if (isObject(each)) named.push(each.path, each.source, each.destination);
  }
  const paths = [...named, ...firstOf(given.paths)].filter((path) => typeof path === "string");
  return [...new Set(paths.map((path) => cutToLength(path, LONGEST_PATH)))].slice(0, MOST_PATHS);
}
