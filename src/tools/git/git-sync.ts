import * as z from "zod";
import { fitting } from "../../base/budget.js";
import { count, showName } from "../../base/wording.js";
import { mergeBranch } from "../../project/git/branches.js";
import { defineTool, OVERWRITES } from "../tool.js";
import { optionalText, repo } from "./arguments.js";
import { describeBranchUpdate, short } from "./replies.js";

export const gitSync = defineTool({
  name: "git_sync",
  title: "Fetch, pull or push",
  description:
    "Fetches a remote, pulls (merges) its version of the current branch, or pushes the current branch. Only remotes " +
    "that the owner allows, and never forced.",
  returns:
    "`remote`. For `fetch`, `updated: [{name, commit}]`. Otherwise `outcome`, `branch` and `commit`, and for `pull` also " +
    "`changeId` and `files`.",
  needs: "builder",
  hints: { ...OVERWRITES, openWorld: true },
  input: z.object({
    action: z.enum(["fetch", "pull", "push"]),
    remote: optionalText.describe("A name, never a URL"),
    repo,
  }),
  async run({ action, remote: name, repo }, context) {
    const repository = await context.git.open(context.call, { repo });
    const { sync } = repository;
    if (action === "pull") {
      const { remote, ...merge } = await sync.fetchUpstream(name);
      return describeBranchUpdate(await mergeBranch(context, repository, merge), { remote });
    }
    if (action === "push") {
      const { notes, ...data } = await sync.push(name);
      return {
        data,
        text: `${data.outcome}: ${showName(`${data.remote}/${data.branch}`)} is at ${short(data.commit)}.`,
        notes,
      };
    }
    const { remote, updated: all } = await sync.fetch(name);
    const updated = fitting(all.map(({ name, commit }) => ({ name, commit })));
    const isCut = updated.length < all.length;
    const headline = `Fetched ${showName(remote)}: ${count(all.length, "branch", "branches")} new or moved.`;
    return {
      data: { remote, updated, ...(isCut && { truncated: true }) },
      text: [headline, ...updated.map((branch) => `${showName(branch.name)} ${short(branch.commit)}`)].join("\n"),
      notes: isCut ? ['The list is cut. git_branch with action "list" has them all.'] : [],
    };
  },
});
