import * as z from "zod";
import { invalid } from "../../base/errors.js";
import { openForRefs } from "../../project/git/history.js";
import { RECORD_FILES } from "../../project/record/record-files.js";
import { changeOptions, pathArgument } from "../arguments.js";
import { describeChange } from "../describe-change.js";
import { defineTool, OVERWRITES } from "../tool.js";

export const undo = defineTool({
  name: "undo",
  title: "Undo",
  description:
    "Takes back the change changeId, deletions included, unless later work would be lost. Or restores files to ref without moving the branch. path narrows either; alone, it steps that file one version back each time. An undo can be undone.",
  returns: "`changeId`, `files` and `diff`, as for any change. `changeId` is null when there was nothing left to undo",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({
    changeId: z.string().optional(),
    ref: z.string().optional().describe("A commit, branch or checkpoint id"),
    path: pathArgument.optional(),
    repo: pathArgument.optional().describe("With ref, where the workspace holds several repositories"),
    ...changeOptions,
  }),
  async run({ changeId, ref, path, repo, dryRun, force }, context) {
    if (ref && changeId) {
      throw invalid("changeId and ref cannot be combined.", "Pass one of them.");
    }
    if (!ref) {
      return describeChange(
        await context.changes.undo(context.call, { path, dryRun, force, changeId: changeId || undefined }),
      );
    }
    const checked =
      path === undefined
        ? undefined
        : await context.workspace.resolve(path, "read", { followLink: false, kind: "folder" });
    const repository = await openForRefs(context, { repo, path: checked }, ref);
    const spared = { paths: RECORD_FILES, why: "so that the record of the work stays whole" };
    return describeChange(await repository.restore({ ref, path: checked, spared }, { dryRun, force }));
  },
});
