import { fitting } from "../../base/budget.js";
import { ContentSearch, type FileCount } from "./content/content-search.js";
import type { Match, SearchPosition } from "./content/matches.js";
import { checkQuery, type SearchQuery } from "./content/pattern.js";
import type { Ripgrep } from "./content/ripgrep.js";
import { findNames } from "./names.js";
import type { EntryType } from "./tree/folders.js";
import { INCLUDE_IGNORED, type SearchScope } from "./tree/scope.js";

export interface FindOptions {
  readonly query: SearchQuery;
  /** What an item of the result is. */
  readonly wanted: "lines" | "files" | "counts" | "names";
  readonly most: number;
  readonly context: number;
  readonly after?: SearchPosition | undefined;
}

export type SearchHit = Match | FileCount | { readonly path: string; readonly type?: EntryType };

export interface SearchResults {
  readonly items: SearchHit[];
  /** The next page starts after this. Absent on the last page. */
  readonly next?: SearchPosition;
  readonly notes: string[];
  /** Over all pages: matching lines, or in a search of names matching paths. */
  readonly totalMatches: number;
  readonly totalFiles?: number;
  /** Counted only when nothing matched. */
  readonly searchedFiles?: number;
  readonly skipped: Readonly<Record<string, number>>;
}

function pageOfPaths(all: readonly SearchHit[], { most, after }: FindOptions): Pick<SearchResults, "items" | "next"> {
  const ahead = after === undefined ? all : all.filter(({ path }) => path > after.path);
  const items = fitting(ahead.slice(0, most));
  const last = items.length < ahead.length ? items.at(-1) : undefined;
  return { items, next: last && { path: last.path, line: 0 } };
}

async function aboutScope(
  scope: SearchScope,
  foundNothing: boolean,
): Promise<Pick<SearchResults, "searchedFiles" | "notes"> & { skipped: { ignored: number; unreadable: number } }> {
  return {
    searchedFiles: foundNothing ? (await scope.entries(({ type }) => type === "file")).length : undefined,
    skipped: { ignored: scope.ignored.length, unreadable: scope.unreadable.length },
    notes: scope.notes({ withIgnored: foundNothing, foundNothing, remedy: INCLUDE_IGNORED }),
  };
}

export async function find(
  ripgrep: Ripgrep,
  scope: SearchScope,
  options: FindOptions,
  defaultEncoding: string | undefined,
): Promise<SearchResults> {
  const { query, wanted } = options;
  checkQuery(query);
  if (wanted === "names") {
    const names = (await findNames(ripgrep, scope, query)).map(({ path, type }) => ({ path, type }));
    return { ...pageOfPaths(names, options), totalMatches: names.length, ...(await aboutScope(scope, !names.length)) };
  }

  const search = new ContentSearch(ripgrep, scope, query, defaultEncoding);
  const files = await search.countFiles();
  const page =
    wanted === "lines"
      ? await search.readMatches(files, options)
      : pageOfPaths(wanted === "counts" ? files : files.map(({ path }) => ({ path })), options);
  const { searchedFiles, skipped, notes } = await aboutScope(scope, files.length === 0);
  return {
    ...page,
    totalMatches: files.reduce((sum, file) => sum + file.count, 0),
    totalFiles: files.length,
    searchedFiles,
    skipped: { ...skipped, ...search.skipped, unreadable: skipped.unreadable + search.unreadable.length },
    notes: [...notes, ...search.notes(files.length === 0)],
  };
}
