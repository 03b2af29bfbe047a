import { escapeRegex } from "../../../base/escape-regex.js";
import { DOCUMENT_GLOB } from "../../../files/documents/formats.js";
import type { SearchPosition } from "../../../files/search/content/matches.js";
import type { ServerParts } from "../parts.js";

const WORD = /[\p{ID_Start}_$][\p{ID_Continue}$]*/gu;

export interface Word {
  readonly name: string;
  readonly offset: number;
}

/** What looks like an identifier between two offsets, in comments and strings too. */
export function* wordsIn(text: string, start = 0, end = text.length): Generator<Word> {
  for (const match of text.slice(start, end).matchAll(WORD)) yield { name: match[0], offset: start + match.index };
}

/** The files that hold a name as a whole word, in path order. */
export function filesMentioning(
  parts: Pick<ServerParts, "workspace" | "search">,
  name: string,
  signal: AbortSignal,
): Promise<string[]> {
  const text = `${/^\w/.test(name) ? "(?-u:\\b)" : ""}${escapeRegex(name)}${/\w$/.test(name) ? "(?-u:\\b)" : ""}`;
  return filesMatching(parts, { text, caseSensitive: true }, signal);
}

/** The files in which a regular expression matches, in path order. */
export async function filesMatching(
  { workspace, search }: Pick<ServerParts, "workspace" | "search">,
  pattern: { readonly text: string; readonly caseSensitive: boolean },
  signal: AbortSignal,
): Promise<string[]> {
  const query = { ...pattern, kind: "regex" } as const;
  const scope = { workspace, path: await workspace.resolve(".", "read"), glob: `!${DOCUMENT_GLOB}`, signal };
  const paths: string[] = [];
  let after: SearchPosition | undefined;
  do {
    const page = await search.find(scope, { query, wanted: "files", most: Infinity, context: 0, after });
    paths.push(...page.items.map(({ path }) => path));
    after = page.next;
  } while (after !== undefined);
  return paths;
}
