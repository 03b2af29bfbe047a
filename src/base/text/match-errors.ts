import { BatonError } from "../errors.js";
import { showName } from "../wording.js";
import { closestText } from "./closest-text.js";
import { linesAt } from "./lines.js";

const LISTED_LINES = 20;

/** What is looked for, and where. */
export interface Needle {
  /** The name of the argument, such as `old_str`. */
  readonly label: string;
  readonly text: string;
  readonly path: string;
}

export function noMatch(fileText: string, { label, text, path }: Needle): BatonError {
  const closest = closestText(fileText, text, label);
  const message = `${label} is not in ${showName(path)}.`;
  if (/^ *\d+(?:\t|: |→|\| ?)/.test(text) && !closest?.description.includes(text.slice(0, 12))) {
    return new BatonError("NO_MATCH", message, "It seems to start with a line number. Copy the text without those.");
  }
  if (closest === undefined) {
    return new BatonError("NO_MATCH", `${message} Nothing there is close.`, "Read the file again, and copy the text.");
  }
  return new BatonError(
    "NO_MATCH",
    `${message} ${closest.description}`,
    "Copy the text from these lines, without their numbers, and try again.",
    { details: { line: closest.line, column: closest.column } },
  );
}

/** Such as "lines 1, 2 and 9". `total` counts also those that are not given. */
export function describeLines(lines: readonly number[], total = lines.length): string {
  const shown = [...new Set(lines.slice(0, LISTED_LINES))].map(String);
  if (total > LISTED_LINES) shown.push("more");
  return shown.length === 1 ? `line ${shown[0]}` : `lines ${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** The error for a text that is there, but more or less often than the caller said. */
export function wrongCount(fileText: string, offsets: readonly number[], expected: number, sought: Needle): BatonError {
  const lines = linesAt(fileText, offsets.slice(0, LISTED_LINES));
  const times = offsets.length === 1 ? "once" : `${offsets.length} times`;
  const found = `${sought.label} is in ${showName(sought.path)} ${times}, at ${describeLines(lines, offsets.length)}`;
  const extras = { details: { matches: offsets.length, lines } };
  const orAll = /^(old_str|pattern)$/.test(sought.label) ? `, or set expectedMatches to ${offsets.length} for all` : "";
  if (offsets.length < expected) {
    const suggestion = `Check the other places${orAll}.`;
    return new BatonError("NO_MATCH", `${found}, but expectedMatches is ${expected}.`, suggestion, extras);
  }
  return new BatonError(
    "AMBIGUOUS_MATCH",
    `${found}.`,
    `Add text from around the place that you mean${orAll}.`,
    extras,
  );
}
