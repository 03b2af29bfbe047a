// Everything here takes decoded text with any line endings. `path` picks the language and appears in messages.
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { JobWorker } from "../../base/process/worker.js";
import { showName } from "../../base/wording.js";
import { CheckBatcher } from "./check-batcher.js";
import type { FoundSymbol, MarkdownSection, Outline, SyntaxFault } from "./declaration.js";
import { type Language, LANGUAGE_NAMES, languageOf } from "./languages.js";
import type { SyntaxCheck, SyntaxJobs } from "./worker.js";

export { outlineLines } from "./declaration.js";
export type { Declaration, FoundSymbol, Outline, MarkdownSection, TextSpan, SyntaxFault } from "./declaration.js";

const READ_BY_LINES = "Find the place with search_files, and read or edit it by lines or by text.";
const ALLOWS_COMMENTS = /\.jsonc$|(?:^|\/)(?:[jt]sconfig[^/]*|\.vscode\/[^/]+|devcontainer\.json)$/i;

const worker = new JobWorker<SyntaxJobs>({
  script: "files/syntax/worker.js",
  activity: "Parsing the file",
  suggestion: READ_BY_LINES,
  seconds: LIMITS.parseSeconds,
  memoryBytes: LIMITS.parseMemoryBytes,
  idleSeconds: 30,
});

const MOST_BATCHED_CHARACTERS = 32 * 1024;
const batcher = new CheckBatcher<SyntaxCheck>((checks) => worker.run("whichParse", checks));

function requireLanguage(path: string, text: string): Language {
  const language = languageOf(path);
  if (!language) {
    const message = `${showName(path)} has no outline or symbols. They exist for ${LANGUAGE_NAMES.join(", ")}.`;
    throw invalid(message, READ_BY_LINES);
  }
  if (language.reader !== "markdown" && text.length > LIMITS.parsedCharacters) {
    const message = `${showName(path)} is too long to parse: the limit is ${LIMITS.parsedCharacters} characters.`;
    throw new BatonError("TOO_LARGE", message, READ_BY_LINES);
  }
  return language;
}

/** Whether a file of this name has an outline and symbols. */
export function hasOutline(path: string): boolean {
  return languageOf(path) !== undefined;
}

/** Throws `INVALID_ARGUMENT` for an unknown language. For a converted document, pass its path plus `.md`. */
export async function outlineOf(path: string, text: string, signal?: AbortSignal): Promise<Outline> {
  return worker.run("outline", { language: requireLanguage(path, text), path, text }, signal);
}

/**
 * Finds the one declaration, key or heading that `name` means: `total`, `Cart.total`, `Cart::total`, or among overloads
 * `Cart.total@41`, with a line of the one meant. Throws `NO_MATCH` with near names, or `AMBIGUOUS_MATCH` with the choices.
 */
export async function findSymbol(path: string, text: string, name: string, signal?: AbortSignal): Promise<FoundSymbol> {
  return worker.run("symbol", { language: requireLanguage(path, text), path, text, name }, signal);
}

/** Finds the one Markdown section headed `Setup`, `## Setup`, `Guide > Setup` or `Setup@41`. Throws as `findSymbol`. */
export function findSection(
  path: string,
  text: string,
  heading: string,
  signal?: AbortSignal,
): Promise<MarkdownSection> {
  return worker.run("section", { path, text, heading }, signal);
}

/** Whether this text's syntax can be checked. */
export function canCheckSyntax(path: string, text: string): boolean {
  const reader = languageOf(path)?.reader;
  return reader !== undefined && reader !== "markdown" && text.length <= LIMITS.parsedCharacters;
}

/** The first error of `after`, if `before` had none. A parse that passes a limit gives `undefined`: it fails no edit. */
export async function newSyntaxError(
  path: string,
  before: string,
  after: string,
  signal?: AbortSignal,
): Promise<SyntaxFault | undefined> {
  if (!canCheckSyntax(path, before)) return undefined;
  try {
    const language = requireLanguage(path, after);
    // A file that was plain JSON is held to that. One that had comments or trailing commas may keep them.
    for (const strict of language.reader === "json" && !ALLOWS_COMMENTS.test(path) ? [true, false] : [false]) {
      const check = { language, path, text: after, strict };
      if (after.length <= MOST_BATCHED_CHARACTERS && (await batcher.passes(check, signal))) return undefined;
      const fault = await worker.run("firstError", check, signal);
      if (!fault) return undefined;
      if (!(await worker.run("firstError", { language, path, text: before, strict }, signal))) return fault;
    }
    return undefined;
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof BatonError) return undefined;
    throw error;
  }
}
