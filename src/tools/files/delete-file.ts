import * as z from "zod";
import { invalid } from "../../base/errors.js";
import { changeOptions, expectedHash, pathArgument } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES } from "../tool.js";

export const deleteFile = defineTool({
  name: "delete_file",
  title: "Delete a file or folder",
  description: "Deletes a file, a link, or a folder with all that it holds. confirm must be true. Can be undone.",
  returns: "`changeId`, `files: [{path, hash, action}]` and, for a dry run, the `diff`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({ path: pathArgument, confirm: z.boolean(), expectedHash, ...changeOptions }),
  async run(args, { edits, call }) {
    if (!args.confirm) {
      throw invalid("Nothing was deleted, since confirm is not true.", "Set confirm to true.");
    }
    return describeChange(await edits.one(call, { op: "delete", ...args }, args));
  },
});
