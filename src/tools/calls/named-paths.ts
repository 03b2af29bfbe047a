import { cutToLength } from "../../base/budget.js";
import { isRecord } from "./parse-arguments.js";

const MOST_PATHS = 20;
const LONGEST_PATH = 300;

const firstOf = (list: unknown): unknown[] => (Array.isArray(list) ? list.slice(0, MOST_PATHS) : []);

/** The first paths that a call's list of written files or its arguments name, for the record of calls. */
export function namedPaths(args: unknown, writtenFiles: unknown): string[] {
  const given = isRecord(args) ? args : {};
  const paths = [...firstOf(writtenFiles), given, ...firstOf(given.edits)]
    .filter(isRecord)
    .flatMap(({ path, source, destination }) => [path, source, destination])
    .concat(firstOf(given.paths))
    .filter((path) => typeof path === "string")
    .map((path) => cutToLength(path, LONGEST_PATH));
  return [...new Set(paths)].slice(0, MOST_PATHS);
}
