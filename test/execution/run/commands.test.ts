import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { beforeEach, describe, expect, test } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { ERAS } from "../../support/client.js";
import { temporaryFolder } from "../../support/folder.js";
import { GitFolder } from "../../support/git.js";
import { needsSandbox, processesNamed } from "../../support/sandbox.js";
import { OWNER_TOKEN } from "../../support/site.js";
import { startProject, TOOLSETS, toTheEnd } from "./project.js";

beforeEach(needsSandbox);

const waitFor = (client, processId, until) => client.ok("process", { action: "wait", processId, until });
const expectGone = (word) => expect.poll(() => processesNamed(word), { timeout: 30_000 }).toBe(0);

describe("run_command", () => {
  test("npm test passes in a sample project", async () => {
    const { builder } = await startProject({
      files: {
        "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
        "sum.test.js": 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));',
      },
    });
    const result = await toTheEnd(builder, "run_command", { command: "npm test" });
    expect(result).toMatchObject({ state: "exited", exitCode: 0, output: expect.stringMatching(/pass 1/) });
    expect(result.changeId).toBeUndefined();
  });

  test("says where its changes are not recorded: in a mount, and beyond the repository that it runs in", async () => {
    const [docs, vendor] = [temporaryFolder(), temporaryFolder()];
    const { builder } = await startProject({ env: { MOUNTS: `docs=${docs.root},vendor=${vendor.root}:ro` } });
    expect((await toTheEnd(builder, "run_command", { command: "true" })).text).toContain("in docs are not recorded");

    const baton = await startBaton({ env: { TOOLSETS } });
    for (const name of ["api", "web"]) new GitFolder(baton.path(name)).init().commit("Start", { a: "" });
    const { text } = await toTheEnd(await baton.connect(), "run_command", { command: "rm a ../web/a", cwd: "api" });
    expect(text).toMatch(/api\/a.*outside api are not recorded/s);
  });

  test("gives the exit code and both outputs in order, from cwd and with stdin", async () => {
    const { builder } = await startProject({ files: { "app/x": "" } });
    const command = String.raw`ls; echo two > /dev/stderr; cat; printf '\033[31mred\033[0m\r\n'; exit 3`;
    const result = await builder.ok("run_command", { command, cwd: "app", stdin: "thrée\n" });
    expect(result).toMatchObject({ exitCode: 3, output: "x\ntwo\nthrée\nred\n" });
  });

  test.each([
    [{}, "INVALID_ARGUMENT"],
    [{ command: " " }, "INVALID_ARGUMENT"],
    [{ command: "ls", script: "test" }, "INVALID_ARGUMENT"],
    [{ command: "a\0b" }, "INVALID_ARGUMENT"],
    [{ script: "constructor" }, "NOT_FOUND"],
    [{ command: "ls", cwd: "gone" }, "NOT_FOUND"],
    [{ command: "ls", cwd: "a.txt" }, "INVALID_ARGUMENT"],
    [{ command: "ls", cwd: ".." }, "OUTSIDE_WORKSPACE"],
  ])("refuses %j", async (args, code) => {
    const { builder } = await startProject({ files: { "a.txt": "" } });
    expect((await builder.fails("run_command", args)).code).toBe(code);
  });

  test("long output is cut in the middle, and pages give all of it", async () => {
    const { builder } = await startProject();
    const { processId, output, truncated } = await builder.ok("run_command", { command: "seq 20000" });
    expect(truncated).toBe(true);
    expect(output).toMatch(/^1\n2\n[^]*\n\[[\d.]+ KiB left out\]\n[^]*\n20000\n$/);
    let [whole, cursor] = ["", undefined];
    do {
      const page = await builder.ok("process", { action: "output", processId, cursor });
      [whole, cursor] = [whole + page.output, page.nextCursor];
    } while (cursor);
    expect(whole).toBe(Array.from({ length: 20_000 }, (_, index) => `${index + 1}\n`).join(""));
  });

  test("endless output is stopped", async () => {
    const { builder } = await startProject();
    const result = await toTheEnd(builder, "run_command", { command: "yes" });
    expect(result).toMatchObject({ state: "stopped", stoppedFor: "output", exitCode: null, truncated: true });
    expect(result.text.length).toBeLessThan(LIMITS.replyBytes);
  });

  test("the time limit ends a child that ignores SIGTERM", async () => {
    const { builder } = await startProject();
    const word = randomUUID();
    const command = `trap '' TERM; sh -c 'sleep 100; : ${word}' & wait`;
    expect(await builder.ok("run_command", { command, timeoutSeconds: 1 })).toMatchObject({ stoppedFor: "time" });
    await expectGone(word);
  });

  test("one that outlasts the call reports progress, carries on and can be awaited", async () => {
    const { baton, builder } = await startProject({ env: { RUN_WAIT_SECONDS: "3" } });
    const messages: string[] = [];
    const command = "echo working; until [ -e go ]; do sleep 0.05; done; echo finished";
    const first = await builder.ok("run_command", { command }, { onprogress: ({ message }) => messages.push(message) });
    expect(first).toMatchObject({ state: "running", exitCode: null, output: "working\n" });
    expect(messages.at(-1)).toContain("working");
    baton.write({ go: "" });
    const rest = await builder.ok("process", { action: "wait", processId: first.processId, cursor: first.nextCursor });
    expect(rest).toMatchObject({ exitCode: 0, output: "finished\n" });
  });

  test.each(ERAS)("a client of %i that cancels the call stops the command", async (era) => {
    const { baton } = await startProject();
    const client = await baton.connect({ era });
    const [word, controller] = [randomUUID(), new AbortController()];
    const call = client.call(
      "run_command",
      { command: `touch begun; sleep 100; : ${word}` },
      { signal: controller.signal },
    );
    await expect.poll(() => baton.exists("begun"), { timeout: 30_000 }).toBe(true);
    controller.abort();
    await expect(call).rejects.toThrow(/abort/i);
    await expectGone(word);
  });

  test("what it changed is listed, signed and undone, and another agent's edit is left alone", async () => {
    const files = { ".gitignore": "out\n", "edit.txt": "old\n", "gone.txt": "kept\n", "theirs.txt": "a\n" };
    const { baton, builder } = await startProject({ files });
    baton.write({ "draft.txt": "uncommitted\n" });
    const command = "echo new | tee edit.txt draft.txt made.txt out; rm gone.txt; echo ready; cat";
    const { processId } = await builder.ok("run_command", {
      command,
      background: true,
    });
    await waitFor(builder, processId, "ready");
    const other = await baton.connect({ name: "other" });
    await other.ok("write_file", { path: "theirs.txt", content: "b\n" });

    const { changeId, files: changed } = await builder.ok("process", { action: "stop", processId });
    expect(changed.map(({ action, path }) => `${action} ${path}`).toSorted()).toEqual([
      "changed draft.txt",
      "changed edit.txt",
      "created made.txt",
      "deleted gone.txt",
    ]);
    expect((await builder.ok("history")).changes[0]).toMatchObject({ changeId, agent: "ada", tool: "run_command" });
    await builder.ok("undo", { changeId });
    expect(baton.tree()).toEqual({ ...files, "draft.txt": "uncommitted\n", "theirs.txt": "b\n", out: "new\n" });
  });

  test("a repository that it makes is named, ignored or not, and is read-only from then on", async () => {
    const { builder } = await startProject({ files: { ".gitignore": "out\n" } });
    const { notes } = await builder.ok("run_command", { command: "git init -q sub; git init -q out/deep" });
    expect(notes.join()).toContain("A new git repository is in out/deep, sub.");
    const later = await builder.ok("run_command", { command: "touch sub/.git/hooks/pre-commit" });
    expect([later.exitCode, String(later.notes)]).toEqual([1, expect.not.stringContaining("repository")]);
  });

  test("changes are recorded in a folder that is no repository, which stays none", async () => {
    const baton = await startBaton({ files: { "a.txt": "old" }, env: { TOOLSETS } });
    const owner = await baton.connect();
    await owner.ok("undo", { changeId: (await owner.ok("run_command", { command: "rm a.txt" })).changeId });
    expect([baton.read("a.txt"), baton.exists(".git")]).toEqual(["old", false]);
  });
});

describe("process", () => {
  test("a dev server is started, awaited, used, listed and stopped", async () => {
    const { baton, builder } = await startProject();
    const serve = `node -e 'http.createServer((q, r) => r.end("page")).listen(5173, () => console.log("Listening"))'`;
    const visit = `node -e 'fetch("http://127.0.0.1:5173").then(r => r.text()).then(console.log, () => console.log("down"))'`;
    const { processId } = await builder.ok("run_command", { command: serve, background: true });
    expect(await waitFor(builder, processId, "Listening")).toMatchObject({ matched: true, state: "running" });
    expect((await builder.ok("run_command", { command: visit })).output).toBe("page\n");
    const missed = await builder.ok("process", { action: "wait", processId, until: "never", timeoutSeconds: 0 });
    expect(missed.matched).toBe(false);

    const other = await baton.connect({ name: "other" });
    expect((await other.ok("process", { action: "list" })).processes).toEqual([]);
    expect((await other.fails("process", { action: "stop", processId })).code).toBe("NOT_FOUND");
    const owner = await baton.connect();
    expect((await owner.ok("process", { action: "list" })).processes[0]).toMatchObject({ processId, agent: "ada" });

    expect(await builder.ok("process", { action: "stop", processId })).toMatchObject({ stoppedFor: "request" });
    expect((await builder.ok("run_command", { command: visit })).output).toBe("down\n");
  });

  test.each(["SIGTERM", "SIGKILL"])("the server's end by %s is the end of its commands", async (signal) => {
    const baton = await spawnBaton({ env: { TOOLSETS } });
    const owner = await baton.connect();
    const word = randomUUID();
    const command = `setsid sh -c 'echo ready; sleep 100; : ${word}' & wait`;
    await waitFor(owner, (await owner.ok("run_command", { command, background: true })).processId, "ready");
    await baton.kill(signal as any);
    await expectGone(word);
  });
});

describe("who may run what", () => {
  test("a lesser role, path limits and read-only mode get none of the tools", async () => {
    const { baton } = await startProject();
    const readOnly = await startBaton({ env: { TOOLSETS, READ_ONLY: "true" } });
    const clients = [
      await baton.connect({ role: "planner" }),
      await baton.connect({ name: "narrow", paths: ["docs"] }),
      await readOnly.connect(),
    ];
    for (const client of clients) {
      expect((await client.toolNames()).filter((name) => /^run_|^process$/.test(name))).toEqual([]);
      expect((await client.fails("run_command", { command: "touch x" })).code).toBe("FORBIDDEN");
    }
  });

  test("with only scripts allowed, nothing else runs and a script cannot be steered", async () => {
    const config = { scripts: { lint: "echo linted" } };
    const { builder } = await startProject({ files: { "app/x": "" }, config, env: { RUN_ONLY_SCRIPTS: "true" } });
    expect((await builder.ok("run_command", { script: "lint" })).output).toBe("linted\n");
    expect((await builder.ok("run_command", { command: "echo linted" })).exitCode).toBe(0);
    expect((await builder.fails("run_command", { script: "lnt" })).suggestion).toBe("Did you mean lint?");
    for (const args of [
      { command: "echo linted; id" },
      { script: "lint", cwd: "app" },
      { script: "lint", stdin: "id" },
    ]) {
      expect((await builder.fails("run_command", args)).code).toBe("FORBIDDEN");
    }
    expect(await builder.toolNames()).not.toContain("run_tests");
  });

  test("a server of the host is reached only by the script that the owner gave the network", async () => {
    const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    cleanUp(() => server.close());
    await once(server, "listening");
    const command = `echo > /dev/tcp/127.0.0.1/${(server.address() as any).port}`;
    const { builder } = await startProject({ config: { scripts: { fetch: { command, network: true } } } });
    expect((await builder.ok("run_command", { command })).output).toContain("Connection refused");
    expect((await builder.ok("run_command", { script: "fetch" })).exitCode).toBe(0);
  });

  test("with the sandbox off, the banner says so, the environment is withheld and strays are ended", async () => {
    const baton = await spawnBaton({ env: { TOOLSETS, RUN_SANDBOX: "off" } });
    await expect.poll(() => baton.stdout + baton.stderr).toContain("RUN_SANDBOX=off");
    baton.outside.write({ "beside.txt": "in reach" });
    const word = randomUUID();
    const command = `cat ../beside.txt; env; sh -c 'sleep 100; : ${word}' &`;
    const { output } = await (await baton.connect()).ok("run_command", { command });
    expect(output).toContain("in reach");
    expect(output).not.toContain(OWNER_TOKEN);
    await expectGone(word);
  });
});
