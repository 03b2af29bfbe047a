import * as z from "zod";
import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { type ReadOptions, type ReadResult, VIEWS } from "../../files/reading/reading.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { openForRefs } from "../../project/git/history.js";
import { lowered, pathArgument } from "../arguments.js";
import { defineTool, READS, type ToolContext } from "../tool.js";
import { noteRead, textOfRead } from "./read-reply.js";

/** The arguments that choose a part or a view, and those that each cannot go with. */
const CLASHES: Readonly<Record<string, readonly string[]>> = {
  tail: ["startLine", "offset", "startText", "endText", "symbol"],
  offset: ["startLine", "symbol"],
  symbol: ["startText", "endText", "outline"],
  base64: ["startLine", "tail", "startText", "endText", "symbol"],
};

function checkCombination({ startLine, tail, offset, startText, endText, symbol, view = "text" }: ReadOptions): void {
  const given: Record<string, unknown> = { startLine: startLine > 1, tail, offset, startText, endText, symbol };
  given[view] = true;
  for (const [name, others] of Object.entries(CLASHES)) {
    const other = given[name] ? others.find((candidate) => given[candidate]) : undefined;
    if (other === undefined) continue;
    throw invalid(`${name} cannot be combined with ${other}.`, "Leave one of them out.");
  }
}

async function readAt(ref: string, path: CheckedPath, options: ReadOptions, context: ToolContext): Promise<ReadResult> {
  const repository = await openForRefs(context, { path }, ref);
  const { commit, bytes, notes } = await repository.readAt(ref, path);
  const reading = await context.reader.readBuffer(path, bytes, options);
  const version = `This is the file as of commit ${commit.slice(0, 12)}.`;
  return { ...reading, notes: [version, ...notes, ...reading.notes] };
}

export const readFile = defineTool({
  name: "read_file",
  title: "Read a file",
  description:
    "Reads part of a file of any size and gives its hash. Word, PDF, Excel and PowerPoint files come as Markdown, " +
    'images as images. For a long file, get view "outline" first, then just one symbol. For a notebook, use view "cells".',
  returns:
    "`path, content, hash, startLine, endLine, totalLines, encoding`, or `unchanged: true`. A cut read has `nextLine` " +
    "or `nextOffset`, and `cutLines: [{line, offset}]`. A binary file has `binary, mimeType, size` and no `content`.",
  needs: "reader",
  hints: READS,
  input: z.object({
    path: pathArgument,
    startLine: z.int().min(0).default(1),
    maxLines: z.int().min(1).default(200),
    tail: z.int().min(0).optional().describe("The last N lines"),
    startText: z.string().max(LIMITS.queryCharacters).optional().describe("From the first line with this text"),
    endText: z.string().max(LIMITS.queryCharacters).optional().describe("To the next line with this text"),
    symbol: z.string().optional().describe('A declaration, heading or key, such as "Cart.total" or "Page 3"'),
    view: z.enum(VIEWS).optional(),
    offset: z.int().min(0).optional().describe("In bytes, to continue a cut line or base64"),
    ref: z.string().optional().describe("A commit or checkpoint"),
    encoding: z.string().optional(),
    knownHash: z.string().optional().describe("Gives just unchanged: true if the hash is still this"),
  }),
  async run(args, context) {
    const { workspace, reader, call } = context;
    const path = await workspace.resolve(args.path, "read");
    const maxLines = lowered("maxLines", args.maxLines, LIMITS.maxLines);
    const tail = lowered("tail", args.tail ?? 0, LIMITS.maxLines);
    // Some models fill every argument, with 0 for numbers that they do not mean.
    const options: ReadOptions = {
      startLine: args.startLine || 1,
      maxLines: maxLines.value,
      tail: tail.value || undefined,
      offset: args.offset || undefined,
      startText: args.startText,
      endText: args.endText,
      symbol: args.symbol,
      encoding: args.encoding,
      // This is how write_file spells it.
      view: args.encoding === "base64" ? "base64" : args.view,
      knownHash: args.knownHash,
      signal: call.signal,
    };
    checkCombination(options);

    const reading = await (args.ref ? readAt(args.ref, path, options, context) : reader.read(workspace, path, options));
    if (!args.ref) noteRead(context, path, reading);
    return {
      data: { path: path.relative, ...reading.fields },
      text: textOfRead(path.relative, reading.fields),
      notes: [...maxLines.notes, ...tail.notes, ...reading.notes],
      images: reading.image && [reading.image],
    };
  },
});
