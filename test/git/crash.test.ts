import { expect, test } from "vitest";
import { spawnBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { needsPosix } from "../support/programs.js";

test.for([
  { step: "write-tree", commits: "1", status: ["?? a.txt"] },
  { step: "update-ref", commits: "2", status: [] },
])(
  "a server killed after $step leaves no lock, and an index that agrees with HEAD",
  async ({ step, commits, status }, t) => {
    needsPosix(t);
    const bin = new GitFolder(temporaryFolder().root);
    // Git's parent is the server.
    bin.script("git", `PATH='${process.env.PATH}'; git "$@"; code=$?; [ "$1" = ${step} ] && kill -9 $PPID; exit $code`);
    const baton = await spawnBaton({ files: { "first.txt": "" }, env: { PATH: bin.root } });
    const repo = new GitFolder(baton.root).init();
    repo.commit("First");
    repo.write({ "a.txt": "a" });
    await expect((await baton.connect()).call("git_commit", { message: "x" })).rejects.toThrow();
    await baton.exited;
    expect(repo.exists(".git/index.lock")).toBe(true);

    await baton.start();
    await expect.poll(() => repo.exists(".git/index.lock"), { timeout: 10_000 }).toBe(false);
    expect([repo.git("rev-list", "--count", "HEAD"), repo.status()]).toEqual([commits, status]);
  },
);
