import * as z from "zod";
import { changeOptions, flag, pathArgument } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES } from "../tool.js";

export const moveFile = defineTool({
  name: "move_file",
  title: "Move or copy",
  description:
    "Moves, renames or copies a file or folder. destination is the whole new path, not the folder to put it in. " +
    "For many files use *, as from img/*.jpeg to img/*.jpg. Can be undone.",
  returns: "`changeId` and `files: [{path, hash, action, from}]`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({ source: pathArgument, destination: pathArgument, copy: flag, overwrite: flag, ...changeOptions }),
  async run({ source, destination, copy, overwrite, ...options }, { edits, call }) {
    const op = copy ? "copy" : "move";
    return describeChange(await edits.transfer(call, { op, path: source, destination, overwrite }, options));
  },
});
