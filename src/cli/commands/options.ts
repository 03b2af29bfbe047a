// Reads the values that the options of several commands take.
import { InvalidArgumentError } from "commander";
import { duration } from "../../base/duration.js";
import { splitList } from "../../base/text/lists.js";

/** For an option that may be repeated, or hold a list with commas. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...splitList(value)];
}

/** Gives milliseconds. */
export function timeSpan(value: string): number {
  const milliseconds = duration(value);
  if (milliseconds !== undefined) return milliseconds;
  throw new InvalidArgumentError("Use a number and s, m, h, d, w or y, such as 30d or 90m.");
}
