import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { DONE, isolate, startLanding, write } from "../../project/landing/landing.js";
import { startBaton } from "../../support/baton.js";
import { GitFolder } from "../../support/git.js";
import { needsPosix } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";

const IGNORED = { ".gitignore": "node_modules\n.venv\n.env\ndist\nlocal\n" };
const tasks = [{ title: "One" }, { title: "Two" }, { title: "Three" }];

describe.for(["on", "off"])("with RUN_SANDBOX=%s", (RUN_SANDBOX) => {
  beforeEach(RUN_SANDBOX === "on" ? needsSandbox : needsPosix);
  const start = ({ files, env, ...options }: any) =>
    startLanding({ files: { ...IGNORED, ...files }, tasks, env: { RUN_SANDBOX, ...env }, ...options });

  test("a task does not pass on its own patch of a package", async () => {
    const files = { "node_modules/x/index.js": "original\n" };
    const { first } = await start({ files, check: "grep patched node_modules/x/index.js" });
    await first.ok("claim_task");
    await first.ok("write_file", write("a.js"));
    await first.ok("str_replace", { path: "node_modules/x/index.js", old_str: "original", new_str: "patched" });
    expect((await first.fails("checkpoint", DONE)).message).toContain("not lent to it: node_modules/x/index.js");
  });

  test.for(["by an edit", "by a reinstall"])("a package that was patched and put back %s is lent", async (how) => {
    const path = "node_modules/x/index.js";
    const { baton, first } = await start({ files: { [path]: "original\n" }, check: `grep original ${path}` });
    await first.ok("claim_task");
    await first.ok("write_file", write("a.js"));
    await first.ok("str_replace", { path, old_str: "original", new_str: "patched" });
    if (how === "by an edit") await first.ok("str_replace", { path, old_str: "patched", new_str: "original" });
    else baton.write({ [path]: "original\n" });
    await first.ok("checkpoint", DONE);
  });

  test("links among packages lead into the tree under test, and the project's packages are unharmed", async () => {
    const files = {
      "packages/a/index.js": "module.exports = 1;\n",
      "node_modules/a": { link: "../packages/a" },
      "node_modules/x/index.js": "",
    };
    const check = `node -e 'require("x"); process.exit(require("a") + require("b") === 4 ? 0 : 1)' && rm -rf node_modules/x && git status --short && git log -1`;
    const { baton, first, second } = await start({ files, check });
    symlinkSync(baton.path("packages/a"), baton.path("node_modules/b"));
    await isolate(first);
    await first.ok("write_file", write("packages/a/index.js", "module.exports = 2;\n"));
    expect((await first.ok("run_command", { command: `node -p 'require("b")'` })).output).toBe("2\n");
    await first.ok("checkpoint", DONE);
    await second.ok("checkpoint", { ...DONE, taskId: "T2" });
    expect(baton.exists("node_modules/x/index.js")).toBe(true);
  });

  test("a warm checkout has nothing of the checks before, and covers a secret file that has come since", async () => {
    const files = { "src/deep/kept": "old\n", "local/lent": "" };
    const { first, repo, baton } = await start({ files });
    const finish = (taskId: string, check: string) => {
      baton.inside.project.projectCheck.command = check;
      return first.call("checkpoint", { ...DONE, taskId });
    };
    expect((await finish("T1", "echo new > src/deep/kept")).text).toContain("The check changed src/deep/kept");
    expect((await finish("T2", "grep old src/deep/kept && touch local/lent src/junk")).isError).toBeFalsy();
    rmSync(baton.path("local"), { recursive: true });
    repo.commit("A key", { "src/deep/key.pem": "the-key\n" });
    const { text } = await finish("T3", "find src local -type f; cat src/deep/key.pem; false");
    expect(text).toContain(RUN_SANDBOX === "on" ? "Baton hides this file" : "the-key");
    expect(text).not.toMatch(/junk|local\/lent/);
  });

  test("an editable Python install imports the tree under test", async (t) => {
    if (!existsSync("/usr/bin/python3")) t.skip("The system has no Python");
    const { baton, first } = await start({ files: { "src/app.py": "VALUE = 1\n" }, check: ".venv/bin/check" });
    execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", baton.path(".venv")]);
    const [python] = readdirSync(baton.path(".venv/lib"));
    baton.write({
      [`.venv/lib/${python}/site-packages/app.pth`]: `${baton.path("src")}\n`,
      ".venv/bin/check": `#!${baton.path(".venv/bin/python")}\nimport app\nassert app.VALUE == 2\n`,
    });
    execFileSync("chmod", ["+x", baton.path(".venv/bin/check")]);
    await isolate(first);
    await first.ok("write_file", write("src/app.py", "VALUE = 2\n"));
    expect((await first.ok("run_command", { command: ".venv/bin/check" })).exitCode).toBe(0);
    await first.ok("checkpoint", DONE);
  });

  test("build output, secrets and the task's own ignored files are not lent, unless the operator says so", async () => {
    const files = {
      "dist/a.js": "built",
      ".env": "the-secret",
      "local/settings.json": "settings",
      "local/key.pem": "the-key",
      ".venv/id_rsa": "the-id",
    };
    const check = "cat local/settings.json; cat .env local/key.pem .venv/id_rsa local/mine dist/a.js";
    const { baton, first } = await start({ files, check });
    await first.ok("claim_task");
    await first.ok("write_file", write("a.js"));
    await first.ok("write_file", write("local/mine", "the-work"));
    const { message } = await first.fails("checkpoint", DONE);
    expect(message).toMatch(/settings[^]*not lent to it: local\/mine, \.env, dist/);
    expect(message).not.toMatch(/the-(secret|key|id|work)|built/);

    baton.env.LENT_PATHS = ".env,dist";
    await baton.restart();
    expect((await first.fails("checkpoint", DONE)).message).toMatch(/the-secret[^]*built/);
    const other = await baton.connect({ agent: "other" });
    expect((await isolate(other)).copy.read(".env")).toBe("the-secret");
    expect((await other.fails("read_file", { path: ".env" })).code).toBe("PROTECTED_PATH");
  });

  test("a changed lockfile runs PROJECT_SETUP once, and later checks and worktrees get its packages", async () => {
    const files = { "package-lock.json": "1", "node_modules/version": "1" };
    const PROJECT_SETUP =
      "rm -rf node_modules; mkdir node_modules; cp package-lock.json node_modules/version; date +%N > node_modules/run";
    const { baton, planner, first, second } = await start({
      files,
      check: "cmp package-lock.json node_modules/version",
    });
    await isolate(first);
    await first.ok("write_file", write("package-lock.json", "2"));
    expect((await first.fails("checkpoint", DONE)).message).toContain("may be stale");

    baton.env.PROJECT_SETUP = PROJECT_SETUP;
    await baton.restart();
    await first.ok("checkpoint", DONE);
    const run = (await isolate(second)).copy.read("node_modules/run");
    await second.ok("checkpoint", DONE);
    expect([(await isolate(planner)).copy.read("node_modules/run"), baton.read("node_modules/version")]).toEqual([
      run,
      "1",
    ]);
  });

  test("without PROJECT_SETUP, what a task installs in its worktree is checked, and lent from then on", async () => {
    const files = { "package-lock.json": "1", "node_modules/version": "1" };
    const { baton, first, second } = await start({ files, check: "cmp package-lock.json node_modules/version" });
    (await isolate(first)).copy.write({ "package-lock.json": "2", "node_modules/version": "2" });
    await first.ok("checkpoint", DONE);
    await second.ok("checkpoint", { ...DONE, taskId: "T2" });
    expect(baton.read("node_modules/version")).toBe("1");
  });

  test("nothing is lent through a link that the commit has in a folder's place", async () => {
    const { baton, first } = await start({
      files: { "web/a.js": "", "web/node_modules/x": "", "web/local": "" },
      check: "true",
    });
    const outside = baton.outside.write({ "other/node_modules/precious": "" });
    const { copy } = await isolate(first);
    execFileSync("rm", ["-r", copy.path("web")]);
    symlinkSync(outside.path("other"), copy.path("web"));
    await first.call("checkpoint", { ...DONE, status: "review" });
    expect(Object.keys(outside.tree("other/"))).toEqual(["other/node_modules/precious"]);
  });

  test("a served subfolder and a submodule are checked too", async () => {
    const baton = await startBaton({ files: { "a.txt": "old", "node_modules/x": "" }, env: { RUN_SANDBOX } });
    new GitFolder(baton.path("lib")).init().commit("Inner", { "inner.txt": "" });
    const repo = new GitFolder(baton.outside.root).init().write({ ...IGNORED, ".gitmodules": "" });
    repo.git("add", ".gitignore", ".gitmodules", "workspace");
    repo.git("commit", "--quiet", "--message", "Outer");
    baton.write({ "stray.txt": "" }).inside.project.projectCheck.command =
      "grep new a.txt && ls node_modules/x lib/inner.txt && test ! -e stray.txt";
    const client = await baton.connect({ agent: "builder" });
    await client.ok("update_plan", { tasks });
    await client.ok("write_file", write("a.txt", "new"));
    const { commit } = await client.ok("checkpoint", { ...DONE, taskId: "T1" });
    expect((await client.ok("resume", { taskId: "T1" })).task.verifiedCommit).toBe(commit);
  });
});

describe("a check does not borrow ignored files that an agent", () => {
  beforeEach(needsPosix);
  const files = { ...IGNORED, "local/mine.txt": "" };
  const check = "test -e local/mine.txt && test ! -e local/w.js";

  test("made with a command", async () => {
    const { first } = await startLanding({ files, tasks, check: "test -e local/w.js" });
    await first.ok("claim_task");
    await first.ok("run_command", { command: "sleep 0.05; touch local/w.js a.js" });
    expect((await first.fails("checkpoint", DONE)).message).toContain("not lent to it: local/w.js");
  });

  test("wrote for another task", async () => {
    const { first, second } = await startLanding({ files, tasks, check });
    await first.ok("write_file", write("local/w.js"));
    await second.ok("claim_task", { taskId: "T2" });
    await second.ok("write_file", write("b.js"));
    expect((await second.ok("checkpoint", DONE)).status).toBe("done");
  });

  test("moved there, and the reply names them", async () => {
    const { first } = await startLanding({ files: IGNORED, tasks, check: "test ! -e local/w.js" });
    await first.ok("claim_task");
    for (const path of ["a.js", "gen/w.js"]) await first.ok("write_file", write(path));
    await first.ok("move_file", { source: "gen", destination: "local" });
    expect((await first.ok("checkpoint", DONE)).notes.join()).toContain("local is ignored by git");
  });
});

test("a warm checkout has the line endings that new attributes give a clone", async (context) => {
  needsPosix(context);
  const { first } = await startLanding({ files: { "fix.txt": "a\n" }, tasks, check: "test $(wc -c < fix.txt) = 2" });
  await first.ok("checkpoint", { ...DONE, taskId: "T1" });
  await first.ok("claim_task");
  await first.ok("write_file", write(".gitattributes", "*.txt text eol=crlf\n"));
  expect((await first.fails("checkpoint", DONE)).code).toBe("CHECK_FAILED");
});
