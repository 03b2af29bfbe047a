import { fitting } from "../../base/budget.js";
import { pace, pacedForEach } from "../../base/pace.js";
import { byPath } from "../../base/paths.js";
import { count } from "../../base/wording.js";
import type { EntryType, FolderEntry } from "./tree/folders.js";
import { INCLUDE_IGNORED, type SearchScope } from "./tree/scope.js";

export const SORT_ORDERS = ["name", "size", "modified"] as const;
export type SortOrder = (typeof SORT_ORDERS)[number];

/** An entry's place in the order. It names no index, so paging stays right while files come and go. */
export interface ListPosition {
  readonly rank: number;
  readonly path: string;
}

export interface FileListingOptions {
  readonly depth: number;
  readonly sort: SortOrder;
  readonly limit: number;
  readonly after?: ListPosition | undefined;
}

export interface ListedEntry {
  readonly path: string;
  readonly type: EntryType;
  /** In bytes, and 0 for all but files. */
  readonly size: number;
  readonly modified?: string;
  /** Where a link leads, when the caller may go there. */
  readonly target?: string;
}

export interface FileListing {
  readonly items: ListedEntry[];
  /** The next page starts after this. Absent on the last page. */
  readonly next?: ListPosition;
  readonly notes: string[];
  readonly total: number;
  readonly skipped: { readonly ignored: number; readonly unreadable: number };
}

const inOrder = (a: ListPosition, b: ListPosition): number => a.rank - b.rank || byPath(a, b);

function rankOf(entry: FolderEntry, sort: SortOrder, scope: SearchScope): number {
  // Shallow entries come first, so that one deep branch cannot fill the page.
  if (sort === "name") return entry.path.split("/").length;
  if (sort === "size" && entry.type !== "file") return 1;
  const stats = scope.statsOf(entry);
  return -((sort === "size" ? stats?.size : stats?.mtimeMs) ?? 0);
}

async function describe(entry: FolderEntry, sort: SortOrder, scope: SearchScope): Promise<ListedEntry> {
  const { path, type } = entry;
  const stats = scope.statsOf(entry);
  const target =
    type === "link" ? await scope.request.workspace.resolve(path, "read").catch(() => undefined) : undefined;
  return {
    path,
    type,
    size: type === "file" ? (stats?.size ?? 0) : 0,
    ...(sort === "modified" && stats && { modified: stats.mtime.toISOString() }),
    ...(target && { target: target.realRelative }),
  };
}

/** Puts each folder's content right after it. */
function asTree(entries: readonly ListedEntry[]): ListedEntry[] {
  const keyed = entries.map((entry) => ({ entry, path: entry.path.replaceAll("/", "\0") }));
  return keyed.sort(byPath).map(({ entry }) => entry);
}

export async function listEntries(
  scope: SearchScope,
  { depth, sort, limit, after }: FileListingOptions,
): Promise<FileListing> {
  const entries = await scope.entries(() => true);
  const ahead: (ListPosition & { entry: FolderEntry })[] = [];
  await pacedForEach(entries, scope.request.signal, (entry) => {
    const position = { rank: rankOf(entry, sort, scope), path: entry.path, entry };
    if (after === undefined || inOrder(position, after) > 0) ahead.push(position);
    // Sorting a little at a time keeps each step short, and the memory small.
    if (ahead.length > 2 * limit + 1_000) ahead.sort(inOrder).length = limit + 1;
  });

  const described: ListedEntry[] = [];
  for (const { entry } of ahead.sort(inOrder).slice(0, limit)) {
    described.push(await describe(entry, sort, scope));
    await pace(scope.request.signal);
  }
  const items = fitting(described);
  const last = items.length < ahead.length ? ahead[items.length - 1] : undefined;

  const notes = scope.notes({ remedy: INCLUDE_IGNORED, foundNothing: entries.length === 0 });
  if (depth > 1 && scope.unopened > 0) {
    notes.push(`Did not open ${count(scope.unopened, "folder")} at depth ${depth}. Raise depth, or list one by path.`);
  }
  return {
    items: sort === "name" ? asTree(items) : items,
    next: last && { rank: last.rank, path: last.path },
    total: entries.length,
    skipped: { ignored: scope.ignored.length, unreadable: scope.unreadable.length },
    notes,
  };
}
