import { escapeRegex } from "../../base/escape-regex.js";
import { pacedForEach } from "../../base/pace.js";
import { baseOf, byPath } from "../../base/paths.js";
import { preferRealNames, withoutEscapes } from "../workspace/brackets.js";
import { matcherFor } from "../workspace/globs.js";
import { matchTexts } from "./content/match-texts.js";
import { patternArguments, type SearchQuery, unicodeForms } from "./content/pattern.js";
import type { Ripgrep } from "./content/ripgrep.js";
import type { FolderEntry } from "./tree/folders.js";
import type { SearchScope } from "./tree/scope.js";

function plainTest({ text, caseSensitive }: SearchQuery, scope: SearchScope): (path: string) => boolean {
  if (/[*?]/.test(text)) {
    const glob = preferRealNames(text, (set) => scope.isInAName(set));
    const matches = matcherFor([glob], { ignoreCase: !caseSensitive });
    return /[\\/]/.test(glob) ? matches : (path) => matches(baseOf(path));
  }
  const forms = unicodeForms(withoutEscapes(text).replaceAll("\\", "/")).map(escapeRegex);
  const pattern = new RegExp(forms.join("|"), caseSensitive ? "" : "i");
  return (path) => pattern.test(path);
}

/** The entries whose path matches, in order. A query with `*` or `?` is a glob, unless it is a regular expression. */
export async function findNames(ripgrep: Ripgrep, scope: SearchScope, query: SearchQuery): Promise<FolderEntry[]> {
  const folder = scope.request.path.realRelative;
  // The searched folder's own name would make every path below it match.
  const skipped = folder === "." || scope.single ? 0 : folder.length + 1;
  const spellings = (path: string): string[] =>
    skipped > 0 && query.text.includes("/") ? [path, path.slice(skipped)] : [path.slice(skipped)];

  if (query.kind !== "regex") {
    const test = plainTest(query, scope);
    return (await scope.entries(({ path }) => spellings(path).some(test))).sort(byPath);
  }

  const lines: string[] = [];
  const owners: FolderEntry[] = [];
  await pacedForEach(await scope.entries(() => true), scope.request.signal, (entry) => {
    for (const spelling of spellings(entry.path)) {
      lines.push(spelling.replaceAll("\n", " "));
      owners.push(entry);
    }
  });
  const found = new Set<FolderEntry | undefined>();
  await matchTexts(ripgrep, {
    texts: [{ path: folder, chunks: [Buffer.from(lines.join("\n"))] }],
    args: patternArguments(query),
    signal: scope.request.signal,
    onLine: ({ line }) => void found.add(owners[line - 1]),
  });
  return [...found].filter((entry) => entry !== undefined).sort(byPath);
}
