import * as z from "zod";
import { fitting } from "../base/budget.js";
import { invalid } from "../base/errors.js";
import { digestOf } from "../base/hash.js";
import type { Reply } from "./tool.js";

const markOf = (query: unknown): string => digestOf(query).slice(0, 8);

/**
 * Packs a position for the next page. The cursor holds all that is needed, so it works after a restart and on another
 * process. It is tied to its query, since with other arguments the position would silently skip items.
 */
export function encodeCursor(query: unknown, position: unknown): string {
  return Buffer.from(JSON.stringify([markOf(query), position])).toString("base64url");
}

/** Callers can forge a cursor, so a position must never be trusted further than an argument would be. */
export function decodeCursor<T>(cursor: string, query: unknown, position: z.ZodType<T>): T {
  const [madeFor, packed] = unpack(cursor);
  const parsed = position.safeParse(packed);
  if (madeFor === markOf(query) && parsed.success) return parsed.data;
  throw invalid(
    "The cursor is damaged, or belongs to a call with other arguments.",
    "Pass nextCursor unchanged with the same arguments as before, or leave it out to start again.",
  );
}

function unpack(cursor: string): unknown[] {
  try {
    const value: unknown = JSON.parse(Buffer.from(cursor, "base64url").toString());
    return Array.isArray(value) ? value : [];
  } catch {
    return [];
  }
}

/** The pages of one query's answer. A position is whatever the tool needs in order to go on. */
export class Pager<Position> {
  /** Where the asked page starts. Undefined for the first. */
  readonly start: Position | undefined;

  /** @param query The arguments that a cursor is tied to. */
  constructor(
    private readonly query: unknown,
    cursor: string | undefined,
    position: z.ZodType<Position>,
  ) {
    this.start = cursor ? decodeCursor(cursor, query, position) : undefined;
  }

  /** Marks a reply as cut and says how to go on, if there is a next position. */
  reply(page: Reply, next: Position | undefined): Reply {
    if (next === undefined) return page;
    const nextCursor = encodeCursor(this.query, next);
    return {
      ...page,
      data: { ...page.data, truncated: true, nextCursor },
      text: `${page.text.replace(/\n$/, "")}\n[Truncated. For more, call again with cursor "${nextCursor}".]`,
    };
  }
}

/** One page of a list, and the function that completes its reply. `enrich` sees only that page. */
export async function pageOf<Raw, Item>(
  all: readonly Raw[],
  { query, cursor, limit }: { query: object; cursor: string | undefined; limit: number },
  enrich: (page: Raw[]) => Item[] | Promise<Item[]>,
): Promise<{ items: Item[]; reply(page: Reply): Reply }> {
  const pager = new Pager(query, cursor, z.int().min(0));
  const start = pager.start ?? 0;
  const items = fitting(await enrich(all.slice(start, start + limit)));
  const end = start + items.length;
  const reply = (page: Reply): Reply =>
    pager.reply(
      { ...page, data: { ...page.data, total: all.length, truncated: false } },
      end < all.length ? end : undefined,
    );
  return { items, reply };
}
