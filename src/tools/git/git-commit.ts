import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { isWithin, parentOf } from "../../base/paths.js";
import { count, showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { Committed } from "../../git/types.js";
import { commitFiles } from "../../project/git/commit.js";
import { pathList } from "../arguments.js";
import { ADDS, defineTool, type Reply } from "../tool.js";
import { repo } from "./arguments.js";
import { describeFile } from "./replies.js";

/** The caller knows what it changed, so long lists would only cost it tokens. */
const LIST_BYTES = 6_000;

function describeCommit({ commit, branch, notes, ...all }: Committed): Reply {
  const files = fitting(all.files, LIST_BYTES);
  const leftOut = fitting(all.leftOut, LIST_BYTES);
  const isCut = files.length < all.files.length || leftOut.length < all.leftOut.length;
  const counts = isCut && { truncated: true, fileCount: all.files.length, leftOutCount: all.leftOut.length };
  const place = branch === null ? "" : ` on ${showName(branch)}`;
  const lines = [
    commit === null ? "Nothing to commit." : `Committed ${count(all.files.length, "file")} as ${commit}${place}:`,
    ...files.map(describeFile),
    ...(leftOut.length === 0 ? [] : [`Still uncommitted, ${count(all.leftOut.length, "file")}:`]),
    ...leftOut.map(({ path, reason }) => `${showName(path)} (${reason})`),
  ];
  const cut = isCut ? ["The lists are cut. git_diff with stat and git_status give them in full."] : [];
  return { data: { commit, branch, files, leftOut, ...counts }, text: lines.join("\n"), notes: [...notes, ...cut] };
}

export const gitCommit = defineTool({
  name: "git_commit",
  title: "Git commit",
  description:
    "Commits in your name, with no need to stage. By default it takes every change but secrets and the files of " +
    "another agent's claim, so pass paths to take only yours.",
  returns:
    "`commit` (the full hash, or null when nothing changed), `branch`, `files: [{path, status}]`, `leftOut: [{path, reason}]`.",
  needs: "planner",
  hints: ADDS,
  input: z.object({
    message: z.string(),
    paths: pathList.max(LIMITS.transactionFiles).optional().describe("Files or folders, not globs"),
    repo,
  }),
  async run({ message, paths: inputs, repo }, context) {
    const { git, workspace, call } = context;
    const paths: CheckedPath[] = [];
    for (const input of inputs ?? []) {
      // A link is committed as the link that it is.
      paths.push(await workspace.resolve(input, "read", { followLink: false, kind: "folder" }));
    }
    const narrower = paths.filter(({ realRelative }) => realRelative !== ".");
    // By its folder, so that naming a submodule commits its pointer and not the work inside it.
    const first =
      narrower[0] && (await workspace.resolve(parentOf(narrower[0].realRelative), "read").catch(() => undefined));
    const repository = await git.open(call, { repo, path: repo === undefined ? first : undefined });
    const stranger = narrower.find(({ realRelative }) => !isWithin(repository.folder, realRelative));
    if (stranger !== undefined) {
      throw invalid(
        `${showName(stranger.relative)} is not in the repository ${showName(repository.folder)}.`,
        "Paths are relative to the root, and a commit is made in one repository.",
      );
    }
    return describeCommit(await commitFiles(context, repository, message, inputs && paths));
  },
});
