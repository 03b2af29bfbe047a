import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { count, formatBytes, showName } from "../../base/wording.js";
import { type ListedEntry, SORT_ORDERS } from "../../files/search/listing.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { cursor, flag, lowered, pathArgument } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, READS } from "../tool.js";

const DEFAULT_LIMIT = 200;
const DEFAULT_DEPTH = 5;
const position = z.object({ rank: z.number(), path: z.string() });

function lineFor({ path, type, size, modified, target }: ListedEntry): string {
  const labels = [type === "file" ? formatBytes(size) : type, target && `to ${showName(target)}`, modified];
  if (type === "folder") return `${showName(path)}/${modified === undefined ? "" : ` (${modified})`}`;
  return `${showName(path)} (${labels.filter(Boolean).join(", ")})`;
}

function aboutRoot(workspace: Workspace): { data: object; lines: string[] } {
  const { name: principal, role, paths } = workspace.principal;
  const { readOnly } = workspace.mounts.root;
  const mounts = workspace.mounts.others
    .filter(({ name }) => workspace.allows(name, "read", "folder"))
    .map((mount) => ({ name: mount.name, readOnly: mount.readOnly }));
  const limits = paths === undefined ? "" : `, limited to ${paths.map(showName).join(", ")}`;
  return {
    data: { mounts, rights: { principal, role, paths, readOnly } },
    lines: [
      `Your role is ${role}${limits}.${readOnly ? " The workspace is read-only." : ""}`,
      ...mounts.map((mount) => `${mount.name}/ is a mounted folder${mount.readOnly ? ", read-only" : ""}.`),
    ],
  };
}

export const listFiles = defineTool({
  name: "list_files",
  title: "List files",
  description:
    "Lists a folder with sizes, hidden files included. Leaves out what .gitignore names, node_modules and secrets. " +
    "A recursive listing gives shallow entries first. At the root it also shows your rights.",
  returns:
    "`entries: [{path, type, size, modified?, target?}]`, where `type` is `file`, `folder`, `link` or `special`; " +
    "`total`; `skipped: {ignored, unreadable}`; at the root also `mounts` and `rights`.",
  needs: "reader",
  hints: READS,
  input: z.object({
    path: pathArgument.default("."),
    recursive: flag,
    depth: z.int().min(1).default(DEFAULT_DEPTH).describe("Levels, when recursive or with glob"),
    glob: z.string().optional().describe("Such as *.ts, which matches at any depth. Commas join, ! excludes"),
    sort: z.enum(SORT_ORDERS).optional().describe("Largest or newest first"),
    includeIgnored: z.boolean().optional(),
    limit: z.int().min(1).optional(),
    cursor,
  }),
  async run({ cursor: from, limit: asked = DEFAULT_LIMIT, ...query }, { workspace, search, call }) {
    const { glob, includeIgnored, sort = "name" } = query;
    const path = await workspace.resolve(query.path, "read");
    const limit = lowered("limit", asked, LIMITS.listEntries);
    const depth = query.recursive || glob ? query.depth : 1;
    const pager = new Pager(query, from, position);
    const after = pager.start;
    const { items, next, total, skipped, notes } = await search.list(
      { workspace, path, glob, includeIgnored, signal: call.signal },
      { depth, sort, limit: limit.value, after },
    );

    if (depth !== query.depth && query.depth !== DEFAULT_DEPTH) {
      notes.push("This is one level only. For depth to count, set recursive to true.");
    }

    const root = path.relative === "." && after === undefined ? aboutRoot(workspace) : undefined;
    const share = items.length === total ? "" : `${items.length} of `;
    const amount = total === 0 && !glob ? "nothing to list" : share + count(total, "entry", "entries");
    const lines = [
      `${showName(path.relative)}: ${amount}${glob ? ` for ${showName(glob)}` : ""}`,
      ...items.map(lineFor),
      ...(root?.lines ?? []),
    ];
    const data = { entries: items, total, skipped, truncated: false, ...root?.data };
    return pager.reply({ data, text: lines.join("\n"), notes: [...limit.notes, ...notes] }, next);
  },
});
