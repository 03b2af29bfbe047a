import { stat } from "node:fs/promises";
import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { decodeCursor, encodeCursor } from "../../base/cursor.js";
import { BatonError } from "../../base/errors.js";
import type { LanguageServers } from "../../execution/code/servers/servers.js";
import { pathArgument } from "../arguments.js";
import type { ToolContext } from "../tool.js";

/** How every tool that is about one symbol names it. */
export const target = {
  symbol: z.string().optional().describe("As qualified as needed: total, Cart.total, shop.Cart.add(String, int)"),
  path: pathArgument.optional().describe("With line, in place of symbol. With symbol, narrows it"),
  line: z.int().min(1).optional(),
  column: z.int().min(1).optional(),
};

/** The files that a call is about: those at or below a path, or just the uncommitted ones among them. */
export async function filesMeant(
  servers: LanguageServers,
  { path = ".", changed }: { path?: string | undefined; changed: boolean },
  { workspace, search, git, call }: ToolContext,
): Promise<string[]> {
  const place = await workspace.resolve(path, "read");
  const { files } = await search.files({ workspace, path: place, signal: call.signal });
  const isBuildFile = servers.all.some(({ language }) => language.isBuildFile(place.realRelative));
  if (!isBuildFile && (await stat(place.real)).isFile()) servers.demandServerOf(place);
  if (!changed) return files;
  if ((await git.rootKind()) === "none") {
    throw new BatonError(
      "INVALID_ARGUMENT",
      "There is no git repository to tell what changed.",
      "Give a path instead.",
    );
  }
  const status = await (await git.open(call, { path: place })).status();
  const uncommitted = new Set(status.files.map((file) => file.path));
  return files.filter((file) => uncommitted.has(file));
}

export interface Paging {
  /** The arguments that a cursor is tied to. */
  readonly query: object;
  readonly cursor: string | undefined;
  readonly limit: number;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly data: { readonly total: number; readonly truncated: boolean; readonly nextCursor: string | undefined };
  /** The line that says how to go on, if there is more. */
  readonly more: string[];
}

/** One page of a list. `enrich` sees only that page. */
export async function pageOf<Raw, Item>(
  all: readonly Raw[],
  { query, cursor, limit }: Paging,
  enrich: (page: Raw[]) => Item[] | Promise<Item[]>,
): Promise<Page<Item>> {
  const start = cursor === undefined ? 0 : decodeCursor(cursor, query, z.int().min(0));
  const items = fitting(await enrich(all.slice(start, start + limit)));
  const end = start + items.length;
  const nextCursor = end < all.length ? encodeCursor(query, end) : undefined;
  return {
    items,
    data: { total: all.length, truncated: nextCursor !== undefined, nextCursor },
    more: nextCursor
      ? [`[Truncated after ${end} of ${all.length}. For more, call again with cursor "${nextCursor}".]`]
      : [],
  };
}
