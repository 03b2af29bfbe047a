// Go's module cache and some build tools make their folders read-only, which binds everyone but root.
import { execSync } from "node:child_process";
import { expect, test, type TestContext } from "vitest";
import { DONE, isolate, write } from "../project/landing/landing.js";
import { spawnBaton } from "../support/baton.js";
import { Folder, temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { needs, needsLinux } from "../support/programs.js";
import { namesIn } from "./kills.js";

const lock = (folder: string) => `mkdir -p ${folder}/x && touch ${folder}/x/f && chmod -R a-w ${folder}`;

async function startProject(t: TestContext, check: string) {
  needsLinux(t);
  needs(t, "setpriv");
  if (process.getuid() !== 0) t.skip("Only root can start a server with fewer rights, and clean up after it");
  const worktrees = temporaryFolder();
  const baton = await spawnBaton({
    launcher: ["setpriv", "--bounding-set=-dac_override"],
    args: ["--check", check],
    env: { WORKTREE_DIR: worktrees.root, RUN_SANDBOX: "off" },
  });
  const repo = new GitFolder(baton.root);
  repo.commit("First", { "src/a.txt": "", ".gitignore": "node_modules\n*.local\n" });
  repo.write({ "node_modules/lent/index.js": "" });
  const builder = await baton.connect({ agent: "builder" });
  await builder.ok("update_plan", { tasks: [{ title: "One" }, { title: "Two" }] });
  return { builder, worktrees };
}

test.for(["cache.local", "node_modules/made", "src"])(
  "a check that leaves %s read-only stops no later landing",
  async (folder, t) => {
    const { builder } = await startProject(t, `test ! -e ${folder}/x && ${lock(folder)}`);
    for (const taskId of ["T1", "T2"]) {
      await builder.ok("claim_task", { taskId });
      await builder.ok("write_file", write(`src/${taskId}.txt`));
      await builder.ok("checkpoint", DONE);
      expect((await builder.ok("resume", { taskId })).task.verified).toBe(true);
    }
  },
);

test("a worktree goes with its read-only folders and odd names, and what is no package is kept", async (t) => {
  const { builder, worktrees } = await startProject(t, "true");
  const { copy } = await isolate(builder);
  await builder.ok("write_file", write("b.txt"));
  const latin1 = `touch "node_modules/$(printf 'caf\\351')"`;
  execSync([latin1, lock("node_modules/made"), lock("cache.local")].join(" && "), { cwd: copy.root });
  await builder.ok("checkpoint", DONE);
  await expect.poll(() => namesIn(worktrees.root), { timeout: 20_000 }).toEqual([expect.stringMatching(/-kept$/)]);
  expect(new Folder(`${copy.root}-kept`).tree()).toEqual({ "cache.local/x/f": "" });
});
