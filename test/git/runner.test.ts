import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { delimiter } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../src/base/process/find-program.js";
import { GitRunner } from "../../src/git/running/runner.js";
import { spawnBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder, startInRepository } from "../support/git.js";
import { needs, needsPosix } from "../support/programs.js";

beforeEach(needsPosix);

/** simple-git sets this in every git that it starts. */
const SIMPLE_GIT_MARK = "GIT_TEST_DISALLOW_ABBREVIATED_OPTIONS";

const newFolder = () => new GitFolder(temporaryFolder().root);

function isRunning(pid: string) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid.trim()], { encoding: "utf8" }).trim().startsWith("Z");
  } catch {
    return false;
  }
}

test("git runs through simple-git, from a path of any characters, with the safeguards and nothing inherited", async () => {
  const bin = newFolder();
  const route = `\${${SIMPLE_GIT_MARK}:+simple-git}`;
  const record = `echo "$1|${route}|$(git config core.hooksPath)|$GIT_TERMINAL_PROMPT|$PRIVATE" >> '${bin.path("log")}'`;
  bin.script("Programs (x86) é/git", `PATH='${process.env.PATH}'; ${record}; exec git "$@"`);
  const env = { PATH: bin.path("Programs (x86) é"), PRIVATE: "inherited" };
  const baton = await spawnBaton({ files: { "a.txt": "a\n" }, env });
  const client = await baton.connect();
  await client.ok("git_commit", { message: "First" });
  baton.write({ "a.txt": "b\n" });
  expect((await client.ok("git_diff")).diff).toContain("+b");

  const log = bin.read("log").split("\n");
  for (const command of ["status", "ls-files", "diff", "check-attr", "write-tree", "commit-tree"]) {
    expect(log).toContain(`${command}|simple-git|/dev/null|0|`);
  }
  expect(log).toEqual(expect.arrayContaining(["init|simple-git||0|", "config|simple-git||0|"]));
  expect(log).toContain("update-ref||/dev/null|0|");
  expect(baton.stdout + baton.stderr).not.toMatch(/simple.git/i);
});

test("names that only look like dangerous options are files and branches like any other", async () => {
  const { repo, client } = await startInRepository();
  for (const path of ["--upload-pack=x", "-c", "--template=x", "--output"]) {
    repo.write({ [path]: "text\n" });
    expect((await client.ok("git_diff", { path })).diff).toContain("+text");
    await client.ok("git_commit", { message: `${path} ext::x`, paths: [path] });
    expect((await client.ok("read_file", { path, ref: "HEAD" })).content).toContain("text");
    repo.git("update-ref", `refs/heads/${path}`, "HEAD");
    await client.ok("git_branch", { action: "delete", name: path });
  }
  repo.commit("Add", { "ext::x": "old\n" });
  repo.write({ "ext::x": "new\n" });
  expect((await client.ok("git_diff")).diff).toContain("+new");
});

test.for([
  { starter: "a listed filter", tool: "git_diff", args: {}, attributes: "*.txt filter=slow" },
  { starter: "LFS", tool: "git_diff", args: {}, attributes: "*.txt filter=lfs" },
  { starter: "ssh", tool: "git_sync", args: { action: "fetch" }, attributes: "" },
])("a cancelled call leaves nothing of $starter running", async ({ tool, args, attributes }, t) => {
  needs(t, "ps");
  const bin = newFolder();
  const hang = bin.script("git-lfs", `echo $$ > '${bin.path("pid")}'; exec sleep 60`);
  const { repo, client } = await startInRepository({
    files: { "a.txt": "a\n" },
    env: { TOOLSETS: "git,sync", GIT_FILTERS: "slow", PATH: `${bin.root}${delimiter}${process.env.PATH}` },
  });
  if (attributes.includes("slow")) repo.git("config", "filter.slow.clean", hang);
  repo.git("config", "core.sshCommand", hang);
  repo.git("remote", "add", "origin", "ssh://remote.invalid/x");
  repo.write({ ".gitattributes": attributes, "a.txt": "b\n" });

  const cancel = new AbortController();
  const call = client.call(tool, args, { signal: cancel.signal });
  await expect.poll(() => bin.exists("pid") && isRunning(bin.read("pid")), { timeout: 10_000 }).toBe(true);
  cancel.abort();
  await expect(call).rejects.toThrow();
  await expect.poll(() => isRunning(bin.read("pid")), { timeout: 10_000 }).toBe(false);
});

describe.for([
  { route: "through simple-git", ownProcessGroup: false },
  { route: "in its own process group", ownProcessGroup: true },
])("a command $route", ({ ownProcessGroup }) => {
  function runnerOf(body: string, signal?: AbortSignal) {
    const folder = newFolder();
    const program = folder.script("git", body);
    const setup = { program, cwd: folder.root, environment: { PATH: process.env.PATH }, overrides: [] };
    return { folder, git: new GitRunner({ ...setup, ownProcessGroup }, signal) };
  }

  test("gets its input, even an empty one, and gives its exit code and errors", async () => {
    const { git } = runnerOf('cat; printf "$1" >&2; exit 1');
    expect(await git.attempt(["said"], { input: "é\0" })).toMatchObject({ exitCode: 1, stdout: "é\0", stderr: "said" });
    await expect(git.run([""], { input: "" })).rejects.toMatchObject({ code: "GIT_FAILED" });
  });

  test("waits for no timer when it prints nothing", async () => {
    const { git } = runnerOf("");
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    expect(await git.run(["status"])).toBe("");
  });

  test("is stopped when its output passes the bound", async () => {
    const { git } = runnerOf("yes");
    await expect(git.run(["status"], { maxOutputBytes: 1_000 })).rejects.toMatchObject({ code: "TOO_LARGE" });
  });

  test("has ended by the time that an abort is reported", async (t) => {
    needs(t, "ps");
    const cancel = new AbortController();
    const { folder, git } = runnerOf("echo $$ > pid; exec sleep 60", cancel.signal);
    const result = git.run(["status"]);
    await expect.poll(() => folder.exists("pid") && isRunning(folder.read("pid")), { timeout: 10_000 }).toBe(true);
    cancel.abort(new Error("Cancelled"));
    await expect(result).rejects.toThrow("Cancelled");
    expect(isRunning(folder.read("pid"))).toBe(false);
  });

  test("finishes although Ctrl-C reaches the server's process group", async () => {
    const { git } = runnerOf(`[ -z "$${SIMPLE_GIT_MARK}" ] || kill -INT $$; cat`);
    expect(await git.run(["status"], { input: "answer" })).toBe("answer");
  });

  test("says so when git has been removed", async () => {
    const { folder, git } = runnerOf("");
    rmSync(folder.path("git"));
    await expect(git.run(["status"])).rejects.toMatchObject({
      code: "UNAVAILABLE",
      message: "Cannot start git: it is not installed.",
    });
  });
});

test("running out of file descriptors fails the command, and not the process", async () => {
  const setup = {
    program: await findProgram("git", process.env),
    cwd: newFolder().root,
    environment: {},
    overrides: [],
  };
  const script = `
    import { openSync } from "node:fs";
    import { GitRunner } from "${new URL("../../dist/git/running/runner.js", import.meta.url).href}";
    const git = new GitRunner(${JSON.stringify(setup)});
    await git.run(["version"]);
    try { for (;;) openSync("/dev/null"); } catch {}
    await git.run(["version"]).catch(() => console.log("failed"));`;
  const command = ["-c", 'ulimit -n 256; exec "$0" --input-type=module -e "$1"', process.execPath, script];
  expect(execFileSync("sh", command, { encoding: "utf8" })).toBe("failed\n");
});
