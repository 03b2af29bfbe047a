// Permissions bind everyone but root: Go makes its module cache read-only, and a container leaves another user's files.
import { execSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { basename } from "node:path";
import { expect, test, type TestContext } from "vitest";
import { DONE, isolate, write } from "../project/landing/landing.js";
import { spawnBaton } from "../support/baton.js";
import { Folder, temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { needs, needsLinux } from "../support/programs.js";
import { needsSandbox } from "../support/sandbox.js";
import { namesIn } from "./kills.js";

const lock = (folder: string) => `mkdir -p ${folder}/x && touch ${folder}/x/f && chmod -R a-w ${folder}`;
const foreign = (folder: string) => `mkdir -m 700 ${folder} && echo mine > ${folder}/f && chown -R 54321 ${folder}`;
const LATIN_1 = `"$(printf 'caf\\351')"`;
const SANDBOXED = { RUN_SANDBOX: undefined };

async function startProject(t: TestContext, check: string, env = {}) {
  needsLinux(t);
  needs(t, "setpriv");
  if (process.getuid() !== 0) t.skip("Only root can start a server with fewer rights, and clean up after it");
  const worktrees = temporaryFolder();
  const baton = await spawnBaton({
    launcher: ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"],
    args: ["--check", check],
    env: { WORKTREE_DIR: worktrees.root, RUN_SANDBOX: "off", ...env },
  });
  const repo = new GitFolder(baton.root);
  repo.commit("First", { "src/a.txt": "", "src/b.txt": "", ".gitignore": "node_modules\n*.local\n" });
  repo.write({ "node_modules/lent/index.js": "" });
  const builder = await baton.connect({ agent: "builder" });
  await builder.ok("update_plan", { tasks: [{ title: "One" }, { title: "Two" }] });
  const land = async (taskId: string, isolated = false) => {
    await builder.ok("claim_task", { taskId, isolated });
    await builder.ok("write_file", write(`${taskId}.txt`));
    await builder.ok("checkpoint", DONE);
    expect((await builder.ok("resume", { taskId })).task.verified).toBe(true);
  };
  return { baton, repo, builder, worktrees, land };
}

test.for(["cache.local", "node_modules/made", "src"])(
  "a check that leaves %s read-only stops no later landing",
  async (folder, t) => {
    const { land } = await startProject(t, `test ! -e ${folder}/x && ${lock(folder)}`);
    await land("T1");
    await land("T2");
  },
);

test("a file that git could not delete from the checkout does not pass the check for a commit that lacks it", async (t) => {
  needsSandbox(t);
  const { builder, land } = await startProject(t, "test -e src/a.txt && chmod a-w src", SANDBOXED);
  await land("T1");
  await builder.ok("claim_task");
  await builder.ok("delete_file", { path: "src/a.txt", confirm: true });
  expect((await builder.fails("checkpoint", DONE)).code).toBe("CHECK_FAILED");
});

test.for([
  ["a folder whose original is unreadable", "mkdir -p database.local && touch database.local/made"],
  ["a folder that cannot be listed", "touch src/made && chmod 311 src"],
])("what a check leaves in %s is gone for the next", async ([, command], t) => {
  const { repo, land } = await startProject(t, `test ! -e database.local/made -a ! -e src/made && ${command}`);
  execSync(foreign("database.local"), { cwd: repo.root });
  await land("T1");
  await land("T2");
});

test("a filter that complains of permissions, and works, stops no landing", async (t) => {
  const { repo, builder, land } = await startProject(t, "true", { GIT_FILTERS: "noisy" });
  for (const way of ["smudge", "clean"])
    repo.git("config", `filter.noisy.${way}`, "echo 'noisy: log: Permission denied' >&2; cat");
  repo.commit("Filtered", { ".gitattributes": "*.dat filter=noisy\n", "a.dat": "a\n" });
  await land("T1");
  repo.write({ "a.dat": "b\n" });
  expect((await builder.ok("git_status")).notes ?? []).toEqual([]);
});

test("a tracked folder that a check has closed is open for the next", async (t) => {
  needsSandbox(t);
  const { land } = await startProject(t, "cat src/a.txt && chmod 000 src", SANDBOXED);
  await land("T1");
  await land("T2");
});

test("another user's folder, in the project or left by a check, stops no landing", async (t) => {
  const { baton, repo, land } = await startProject(t, "test -e node_modules/lent/index.js");
  execSync([foreign("database.local"), foreign("node_modules/.cache")].join(" && "), { cwd: repo.root });
  await land("T1", true);
  execSync(foreign("coverage"), { cwd: `${baton.stateFolder}/checkout/tree/${basename(repo.root)}` });
  await land("T2");
  const aside = namesIn(baton.stateFolder).filter((name) => name.startsWith("checkout-undeletable"));
  expect(aside.map((name) => Object.keys(new Folder(`${baton.stateFolder}/${name}`).tree()))).toEqual([
    [`tree/${basename(repo.root)}/coverage/f`],
  ]);
});

test("a read-only folder that stops a landing is named, and git_status says when it cannot see all", async (t) => {
  const { repo, builder } = await startProject(t, "true");
  await isolate(builder);
  await builder.ok("delete_file", { path: "src/a.txt", confirm: true });
  chmodSync(repo.path("src"), 0o555);
  expect((await builder.fails("checkpoint", DONE)).message).toContain("'src/a.txt': Permission denied");
  chmodSync(repo.path("src"), 0o755);
  await builder.ok("checkpoint", DONE);
  execSync(foreign("data"), { cwd: repo.root });
  expect((await builder.ok("git_status")).notes.join()).toContain("may not read some folders");
});

test.for([
  ["a closed folder", "mkdir work && echo mine > work/f && chmod 000 work"],
  ["an edit in a closed folder", "echo mine > src/a.txt && chmod 000 src"],
  ["an edit in a folder that can only be listed", "echo mine > src/a.txt && chmod 444 src"],
  ["another user's ignored folder", foreign("database.local")],
  ["a name that is not UTF-8", `echo mine > ${LATIN_1}`],
  ["such a name that is ignored", `echo mine > ${LATIN_1}.local`],
])("a worktree that holds %s is kept whole", async ([, command], t) => {
  const { repo, builder } = await startProject(t, "true");
  const { copy } = await isolate(builder);
  await builder.ok("write_file", write("b.txt"));
  execSync(command, { cwd: copy.root });
  const { notes } = await builder.ok("checkpoint", DONE);
  expect(notes.join()).toContain(`is kept as ${basename(copy.root)}-kept`);
  expect(execSync("grep -rh mine .", { cwd: `${copy.root}-kept`, encoding: "utf8" })).toBe("mine\n");
  expect([repo.read("b.txt"), repo.git("worktree", "list").split("\n").length]).toEqual(["text\n", 1]);
});

test("a worktree goes with its read-only folders and odd names, and what is no package is kept", async (t) => {
  const { builder, worktrees } = await startProject(t, "true");
  const { copy } = await isolate(builder);
  await builder.ok("write_file", write("b.txt"));
  execSync([`touch node_modules/${LATIN_1}`, lock("node_modules/made"), lock("cache.local")].join(" && "), {
    cwd: copy.root,
  });
  await builder.ok("checkpoint", DONE);
  await expect.poll(() => namesIn(worktrees.root), { timeout: 20_000 }).toEqual([expect.stringMatching(/-kept$/)]);
  expect(new Folder(`${copy.root}-kept`).tree()).toEqual({ "cache.local/x/f": "" });
});
