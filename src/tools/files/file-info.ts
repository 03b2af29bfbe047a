import * as z from "zod";
import { Budget, densePageBytes, pageBytes } from "../../base/budget.js";
import { SECOND } from "../../base/clock.js";
import { LIMITS } from "../../base/limits.js";
import { showName } from "../../base/wording.js";
import { isAsLeft } from "../../files/changes/history/authorship.js";
import type { FileMetadata } from "../../files/reading/metadata.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { cursor, pathList } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, READS, type ToolContext } from "../tool.js";
import { changeFields } from "./history.js";
import { asFailure, type PathFailure, textOfFailure } from "./read-reply.js";

type Checksum = { readonly path: string; readonly size: number; readonly sha256: string } | PathFailure;

interface PathInfo extends FileMetadata {
  readonly files?: number;
  readonly lastChange?: object;
  readonly manifest?: Checksum[];
}

/** The path to go on with, and the last file of its manifest so far. */
const position = z.object({ index: z.int().min(0), after: z.string() });
/** A page ends early rather than lose its work to the time limit. */
const PAGE_MS = (LIMITS.callSeconds / 3) * SECOND;

function lastChangeOf(
  { changes }: ToolContext,
  path: CheckedPath,
  { type, hash, modified }: FileMetadata,
): object | undefined {
  const entry = changes.pathHistory.last(path.realRelative);
  if (entry === undefined) return undefined;
  const now = type === "file" ? { hash, modifiedMs: Date.parse(modified) } : {};
  return { ...changeFields(entry), changedOutsideSince: !isAsLeft(entry, now) || undefined };
}

async function describe(path: CheckedPath, checksums: boolean, context: ToolContext): Promise<PathInfo> {
  const { workspace, reader, search, call } = context;
  const metadata = await reader.metadata(workspace, path, { checksums, signal: call.signal });
  if (metadata.type !== "folder") return { ...metadata, lastChange: lastChangeOf(context, path, metadata) };
  const { files, size, notes } = await search.totals({ workspace, path, signal: call.signal });
  return { ...metadata, files, size, note: notes.join(" ") || undefined };
}

async function* checksumsOf(path: CheckedPath, after: string, context: ToolContext): AsyncGenerator<Checksum> {
  const { workspace, reader, search } = context;
  const { signal } = context.call;
  for (const name of (await search.files({ workspace, path, signal })).files) {
    if (name <= after) continue;
    try {
      yield { path: name, ...(await reader.checksum(workspace, await workspace.resolve(name, "read"), signal)) };
    } catch (error) {
      yield { ...asFailure(name, error, signal), path: name };
    }
  }
}

function pairs(record: object): string {
  return Object.entries(record)
    .filter(([, value]) => value !== undefined)
    .map(
      ([key, value]) => `${key} ${typeof value === "object" ? `(${pairs(value as object)})` : showName(String(value))}`,
    )
    .join(", ");
}

function textOf(info: PathInfo | PathFailure): string {
  if ("error" in info) return textOfFailure(info);
  const { path, note, manifest = [], ...metadata } = info;
  const sums = manifest.map((sum) => ("error" in sum ? textOfFailure(sum) : `${sum.sha256}  ${showName(sum.path)}`));
  return [`${showName(path)}: ${pairs(metadata)}`, ...(note ? [note] : []), ...sums].join("\n");
}

export const fileInfo = defineTool({
  name: "file_info",
  title: "Describe files",
  description:
    "Describes files and folders without their content: size, times, encoding, line ends, lines, words, characters, " +
    "hash and who changed them last.",
  returns:
    "`files`, each `{path, type, size, modified, created, hash, encoding, bom, lineEnds, lines, words, characters, lastChange}` or " +
    "`{path, error}`. `encodingGuessed` marks a guess. A folder has `files` and their `size`. `checksums` adds `sha256` to a file and " +
    "`manifest: [{path, size, sha256}]` to a folder.",
  needs: "reader",
  hints: READS,
  input: z.object({
    paths: pathList.max(LIMITS.pathsAtOnce),
    checksums: z.boolean().optional().describe("Adds the SHA-256 of each file, also of those in a folder"),
    cursor,
  }),
  async run({ cursor: from, ...query }, context) {
    const { paths, checksums = false } = query;
    const pager = new Pager(query, from, position);
    const start = pager.start ?? { index: 0, after: "" };
    const budget = new Budget(checksums ? densePageBytes() : pageBytes());
    const deadline = performance.now() + PAGE_MS;
    const hasRoom = (item: object): boolean => budget.take(item) && performance.now() < deadline;
    const files: (PathInfo | PathFailure)[] = [];

    async function fill(): Promise<z.infer<typeof position> | undefined> {
      for (const [index, input] of paths.entries()) {
        if (index < start.index) continue;
        let path: CheckedPath | undefined;
        let info: PathInfo | PathFailure;
        try {
          path = await context.workspace.resolve(input, "read", { followLink: false });
          info = await describe(path, checksums, context);
        } catch (error) {
          info = asFailure(input, error, context.call.signal);
        }
        if (!hasRoom(info) && files.length > 0) return { index, after: "" };
        if (!checksums || !path || "error" in info || info.type !== "folder") {
          files.push(info);
          continue;
        }
        const manifest: Checksum[] = [];
        files.push({ ...info, manifest });
        for await (const sum of checksumsOf(path, index === start.index ? start.after : "", context)) {
          const last = manifest.at(-1);
          if (!hasRoom(sum) && last) return { index, after: last.path };
          manifest.push(sum);
        }
      }
      return undefined;
    }

    const next = await fill();
    return pager.reply({ data: { files, truncated: false }, text: files.map(textOf).join("\n") }, next);
  },
});
