import * as z from "zod";
import { cutToLength } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import type { Match } from "../../files/search/content/matches.js";
import type { SearchQuery } from "../../files/search/content/pattern.js";
import type { SearchHit, SearchResults } from "../../files/search/find.js";
import { cursor, flag, lowered, pathArgument } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, READS } from "../tool.js";

const WANTED = { content: "lines", files: "files", count: "counts", names: "names", identifier: "lines" } as const;
const LOOKS_LIKE_REGEX = /\||\.[*+?]|\\[bdsw.([]|^\^|\$$|\[.+\]/i;
const position = z.object({ path: z.string(), line: z.number() });

/** As ripgrep prints them: the file once, then `12:` for a match and `13-` for context, and no line twice. */
function linesOfMatches(matches: readonly Match[]): string[] {
  const files = new Map<string, Map<number, string>>();
  for (const { path, line, text, before = [], after = [] } of matches) {
    const shown = files.get(path) ?? new Map<number, string>();
    files.set(path, shown);
    for (const [index, near] of [...before, text, ...after].entries()) {
      const number = line - before.length + index;
      if (number === line || !shown.has(number)) shown.set(number, `${number}${number === line ? ":" : "-"} ${near}`);
    }
  }
  return [...files].flatMap(([path, shown]) => [showName(path), ...shown.values()]);
}

function linesOf(items: readonly SearchHit[]): string[] {
  if (items.every((item) => "line" in item)) return linesOfMatches(items);
  return items.map((item) => {
    if ("count" in item) return `${showName(item.path)}: ${item.count}`;
    return showName(item.path) + ("type" in item && item.type === "folder" ? "/" : "");
  });
}

function headline({ totalMatches, totalFiles }: SearchResults): string {
  if (totalFiles === undefined) return count(totalMatches, "matching path");
  return `${count(totalMatches, "matching line")} in ${count(totalFiles, "file")}`;
}

function whatWasSearched(
  query: SearchQuery,
  where: string,
  { glob, mode }: { glob?: string | undefined; mode?: string | undefined },
  { searchedFiles = 0 }: SearchResults,
): string[] {
  const isGlob = mode === "names" && query.kind === "literal" && /[*?]/.test(query.text);
  const manner = { literal: isGlob ? "glob" : "literal text", regex: "regular expression", identifier: "identifier" }[
    query.kind
  ];
  const letterCase = query.caseSensitive && query.kind !== "identifier" ? "this letter case" : "any letter case";
  const files = count(searchedFiles, "file") + (glob ? ` matching ${showName(glob)}` : "");
  const mayMeanRegex = query.kind === "literal" && LOOKS_LIKE_REGEX.test(query.text);
  return [
    `Searched ${mode === "names" ? "the paths of " : ""}${files} in ${where} for the ${manner} "${cutToLength(query.text, 200)}", in ${letterCase}.`,
    ...(isGlob && /^[^*].*\//.test(query.text) ? ["To match a glob with / at any depth, start it with **/."] : []),
    ...(mayMeanRegex ? ["If the query is meant as a regular expression, set regex to true."] : []),
    ...(query.text.includes("\\n") ? ["Each line is searched alone, so nothing matches across a line break."] : []),
    "Secret and protected files are never searched, and links are not followed.",
  ];
}

export const searchFiles = defineTool({
  name: "search_files",
  title: "Search files",
  description:
    "Finds text line by line, in path order, also in hidden files and in Office and PDF files. Leaves out " +
    "ignored and binary files. Modes: files gives just the paths, count the matches per file, names searches paths " +
    "instead of content, and identifier finds userId, user_id, USER_ID and user-id together.",
  returns:
    "`matches`, each `{path, line, text, before?, after?}`, or by mode `{path}`, `{path, count}` or `{path, type}`; " +
    "`totalMatches` and `totalFiles` over all pages; `skipped: {ignored, unreadable, binary, documents}`.",
  needs: "reader",
  hints: READS,
  input: z.object({
    query: z.string().describe("Literal unless regex is true"),
    path: pathArgument.default("."),
    maxMatches: z.int().min(1).default(20),
    regex: flag,
    caseSensitive: flag,
    glob: z.string().optional().describe("As in list_files"),
    context: z.int().min(0).optional().describe("Lines around each match"),
    mode: z.enum(["content", "files", "count", "names", "identifier"]).optional(),
    includeIgnored: z.boolean().optional(),
    cursor,
  }),
  async run({ cursor: from, maxMatches, context: around = 0, ...args }, { workspace, search, call }) {
    const { glob, includeIgnored, caseSensitive, mode = "content" } = args;
    const kind = mode === "identifier" ? mode : args.regex ? "regex" : "literal";
    const query: SearchQuery = { text: args.query, kind, caseSensitive };
    const path = await workspace.resolve(args.path, "read");
    const most = lowered("maxMatches", maxMatches, LIMITS.maxMatches);
    const context = lowered("context", around, LIMITS.contextLines);
    const pager = new Pager(args, from, position);
    const findings = await search.find(
      { workspace, path, glob, includeIgnored, signal: call.signal },
      { query, wanted: WANTED[mode], most: most.value, context: context.value, after: pager.start },
    );

    const { items, next, notes, ...totals } = findings;

    const data = { matches: items, ...totals, truncated: false };
    const allNotes = [...most.notes, ...context.notes, ...notes];
    if (totals.totalMatches === 0) {
      const where = path.relative === "." ? "the workspace" : showName(path.relative);
      return { data, text: "No matches.", notes: [...whatWasSearched(query, where, args, findings), ...allNotes] };
    }
    return pager.reply({ data, text: [headline(findings), ...linesOf(items)].join("\n"), notes: allNotes }, next);
  },
});
