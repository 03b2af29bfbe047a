import * as z from "zod";
import { changeOptions, expectedHash, pathArgument } from "../arguments.js";
import { defineTool, OVERWRITES } from "../tool.js";
import { describeEdits } from "./edit-files.js";

export const strReplace = defineTool({
  name: "str_replace",
  title: "Replace text",
  description:
    "Replaces old_str with new_str in one file. Both are literal. old_str must occur exactly expectedMatches times: " +
    "copy it from the file, with its indentation and enough lines to be unique. For several edits use edit_files.",
  returns: "`changeId`, `files: [{path, hash, action}]`, a short `diff` and the number of `replacements`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({
    path: pathArgument,
    old_str: z.string(),
    new_str: z.string(),
    expectedMatches: z.int().min(1).default(1),
    encoding: z.string().optional(),
    expectedHash,
    ...changeOptions,
  }),
  async run(args, { edits, call }) {
    return describeEdits(await edits.one(call, { op: "replace", ...args }, args));
  },
});
