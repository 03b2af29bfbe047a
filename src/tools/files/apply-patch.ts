import * as z from "zod";
import { changeOptions } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES } from "../tool.js";

export const applyPatch = defineTool({
  name: "apply_patch",
  title: "Apply a patch",
  description:
    "Applies a unified or git diff, or the *** Begin Patch form, whole or not at all. It may add, change, delete and " +
    "rename files. Line numbers and counts may be wrong, but the context must match and fit one place.",
  returns: "`changeId`, `files: [{path, hash, action}]` and a short `diff`.",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({ patch: z.string(), encoding: z.string().optional(), ...changeOptions }),
  async run({ patch, ...options }, { edits, call }) {
    return describeChange(await edits.patch(call, patch, options));
  },
});
