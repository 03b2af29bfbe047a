import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { count, showName } from "../../base/wording.js";
import type { Status } from "../../git/types.js";
import { cursor } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, READS } from "../tool.js";
import { repo } from "./arguments.js";
import { describeFile, NO_REPOSITORY, short } from "./replies.js";

function headline({ branch, commit, upstream, files }: Status): string {
  const place = branch === null ? "Detached HEAD" : `On ${showName(branch)}`;
  const distance = upstream && `, ${upstream.ahead} ahead of and ${upstream.behind} behind ${showName(upstream.name)}`;
  const state = files.length === 0 ? "Clean." : `${count(files.length, "uncommitted file")}:`;
  return `${place} ${commit === null ? "with no commit yet" : `at ${short(commit)}`}${distance ?? ""}. ${state}`;
}

export const gitStatus = defineTool({
  name: "git_status",
  title: "Git status",
  description: "Shows the branch and every uncommitted file.",
  returns:
    "`branch` (null when detached), `commit`, `clean`, `files: [{path, status, from?, staged?}]`, and where they apply " +
    "`upstream` and `operation`. `status` is `untracked`, `added`, `modified`, `deleted`, `renamed` or `conflicted`.",
  needs: "reader",
  hints: READS,
  input: z.object({ repo, cursor }),
  async run({ cursor, ...query }, { git, call }) {
    const repository = await git.open(call, query);
    const status = await repository.status(await repository.rawStatus({ renames: true, upstream: true }));
    const { files: all, notes, ...position } = status;
    const pager = new Pager(query, cursor, z.string());
    const rest = all.filter(({ path }) => path >= (pager.start ?? ""));
    const files = fitting(rest);
    const reply = {
      data: {
        ...position,
        clean: all.length === 0,
        files,
        ...(files.length < all.length && { fileCount: all.length }),
      },
      text: [headline(status), ...files.map(describeFile)].join("\n"),
      notes: [
        ...(repository.exists ? [] : [NO_REPOSITORY]),
        ...(status.operation === undefined
          ? []
          : [`A ${status.operation} is in progress. Commits are refused until the owner ends it.`]),
        ...notes,
      ],
    };
    return pager.reply(reply, rest[files.length]?.path);
  },
});
