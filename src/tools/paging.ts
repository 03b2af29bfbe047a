import type { z } from "zod";
import { decodeCursor, encodeCursor } from "../base/cursor.js";
import type { Reply } from "./tool.js";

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
