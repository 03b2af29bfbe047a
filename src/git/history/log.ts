import * as z from "zod";
import { Budget } from "../../base/budget.js";
import type { Checkout } from "../checkout.js";
import type { CommitSummary } from "../types.js";
import { headOf, resolveRange, resolveRef } from "./refs.js";
import { walkLog } from "./walk.js";

/** It keeps the hashes that the first page resolved, so that new commits do not shift the later pages. */
export const LOG_POSITION = z.object({
  revisions: z.string().regex(/^[0-9a-f]{40,64}(\.\.\.?[0-9a-f]{40,64})?$/),
  skip: z
    .number()
    .int()
    .min(0)
    .max(2 ** 31 - 1),
});
export type LogPosition = z.output<typeof LOG_POSITION>;

export interface LogRequest {
  /** A workspace name. */
  readonly path?: string | undefined;
  readonly ref?: string | undefined;
  readonly limit: number;
  readonly start?: LogPosition | undefined;
}

export interface LogPage {
  readonly commits: readonly CommitSummary[];
  readonly next?: LogPosition;
}

async function revisionsOf(checkout: Checkout, ref: string | undefined): Promise<string | null> {
  if (ref === undefined) return headOf(checkout);
  const range = await resolveRange(checkout, ref);
  return range === undefined
    ? resolveRef(checkout, ref)
    : `${range.from}${range.sinceParting ? "..." : ".."}${range.to}`;
}

/** Newest first. A credential with path limits sees only the commits that changed a file which it may read. */
export async function log(
  checkout: Checkout,
  { path = checkout.found.folder, ref, limit, start }: LogRequest,
): Promise<LogPage> {
  const revisions = start?.revisions ?? (await revisionsOf(checkout, ref));
  if (revisions === null) return { commits: [] };

  const { workspace } = checkout;
  const isLimited = workspace.principal.paths !== undefined;
  const isReadable = (gitPath: string): boolean => {
    const name = checkout.nameOf(gitPath);
    return name !== undefined && workspace.allows(name, "read");
  };
  let skip = start?.skip ?? 0;
  const extent = isLimited ? ["--name-only", "--no-renames", "--root"] : [`--max-count=${limit + 1}`];
  const commits: CommitSummary[] = [];
  const budget = new Budget();
  for await (const { summary, files } of walkLog(checkout, [
    ...extent,
    `--skip=${skip}`,
    revisions,
    ...checkout.only(path),
  ])) {
    if (!isLimited || files.some(isReadable)) {
      if (commits.length === limit || !budget.take(summary)) return { commits, next: { revisions, skip } };
      commits.push(summary);
    }
    skip++;
  }
  return { commits };
}
