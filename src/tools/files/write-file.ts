import * as z from "zod";
import { changeOptions, expectedHash, pathArgument } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES } from "../tool.js";

export const writeFile = defineTool({
  name: "write_file",
  title: "Write a file",
  description:
    "Writes a whole file and makes its folders. A file that exists keeps its encoding, BOM and line ends. " +
    "To change a part, use str_replace. Send a large file in parts with mode append. Can be undone.",
  returns: "`changeId`, `files: [{path, hash, action}]` and a short `diff`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({
    path: pathArgument,
    content: z.string(),
    mode: z.enum(["overwrite", "create", "append"]).default("overwrite"),
    encoding: z.string().optional().describe("base64 for exact bytes, or a text encoding to write in"),
    expectedHash,
    ...changeOptions,
  }),
  async run(args, { edits, call }) {
    return describeChange(await edits.one(call, { op: "write", ...args }, args));
  },
});
