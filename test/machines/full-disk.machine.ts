import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { openSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { commitAll } from "../project/team.js";
import { spawnBaton, startBaton } from "../support/baton.js";
import { cleanUp } from "../support/clean-up.js";
import { connectOverStdio, ERAS, type TestClient } from "../support/client.js";
import { TestClock } from "../support/clock.js";
import { findings } from "../support/doctor.js";
import { Folder } from "../support/folder.js";
import { send } from "../support/raw-http.js";
import { Site } from "../support/site.js";
import { needsToMount, SmallDisk } from "./small-disk.js";

beforeEach((t) => needsToMount(t));

const files = { "a.txt": "one\n", "folder/b.txt": "two\n" };
const edit = { path: "a.txt", old_str: "one", new_str: "three" };
const diskFull = { code: "IO_FAILED", message: expect.stringMatching(/disk.* is full/) };

async function healthOf({ origin }: Site) {
  const response = await fetch(`${origin}/health`);
  return { code: response.status, ...((await response.json()) as object) };
}

async function readEverything(client: TestClient) {
  expect((await client.ok("read_file", { path: "a.txt" })).content).toContain("one");
  expect((await client.ok("resume")).notes ?? []).toEqual([]);
  await client.ok("search_files", { query: "two" });
  await client.ok("wait_for_handoff", { timeoutSeconds: 0 });
  for (const tool of ["list_files", "history", "git_status", "git_diff", "git_log"]) await client.ok(tool);
}

test.each([true, false])(
  "on a full state disk new clients read, and writes wait for room (git: %s)",
  async (hasGit) => {
    const disk = new SmallDisk();
    const baton = await spawnBaton({ files, env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "silent" } });
    if (hasGit) commitAll(baton);
    disk.fill();
    baton.write({ "PLAN_LOG.md": "# Plan\n\n## Tasks\n\n- [ ] T1 Written by hand\n" });
    const before = baton.tree();

    const stdio = { command: process.execPath, args: baton.nodeArguments("--stdio"), env: baton.env };
    const clients = await Promise.all(ERAS.flatMap((era) => [baton.connect({ era }), connectOverStdio(stdio, era)]));
    for (const client of clients) {
      await readEverything(client);
      expect(await client.fails("str_replace", edit)).toMatchObject(diskFull);
    }
    const [client] = clients;
    const large = { path: "large.txt", content: randomBytes(400_000).toString("hex") };
    expect(await client.fails("write_file", large)).toMatchObject(diskFull);
    expect(await client.fails("delete_file", { path: "folder", confirm: true, force: true })).toMatchObject(diskFull);
    for (const [tool, args] of Object.entries({
      claim_task: {},
      update_plan: { goal: "More" },
      checkpoint: { summary: "Done" },
      git_commit: { message: "All", paths: ["PLAN_LOG.md"] },
    })) {
      expect([tool, await client.fails(tool, args)]).toMatchObject([tool, diskFull]);
    }
    expect(baton.tree()).toEqual(before);
    expect((await send(`${baton.origin}/dashboard/api/board`, undefined, { method: "GET" })).status).toBe(200);
    expect((await send(`${baton.origin}/dashboard/api/sign-in`, { token: await baton.token() })).status).toBe(507);
    expect(await healthOf(baton)).toMatchObject({ code: 200, status: "degraded", writable: false });
    expect(await findings(baton)).toMatchObject({
      "State disk": { status: "fail" },
      Store: { status: "ok" },
      Server: { detail: expect.stringContaining("works in part") },
    });

    disk.free();
    const { changeId } = await client.ok("str_replace", edit);
    expect(await healthOf(baton)).toMatchObject({ code: 200, status: "ok" });
    // The session that began in memory has been saved, and the audit has caught up.
    await baton.restart();
    await client.ok("undo", { changeId });
    expect(disk.read("state/audit/calls-000001.jsonl")).toContain("IO_FAILED");
  },
);

test("sessions and leases that are due for renewal do not fail a read", async () => {
  const [disk, clock] = [new SmallDisk(), new TestClock()];
  const baton = await startBaton({ files, clock, env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "silent" } });
  const client = await baton.connect({ agent: "builder" });
  await client.ok("update_plan", { tasks: [{ title: "Work" }] });
  await client.ok("claim_task");
  disk.fill();
  clock.advance(baton.inside.project.claims.leaseMs + 60_000);
  await readEverything(client);
});

test("a server starts on a full disk, which its log is on too, and recovers", async () => {
  const disk = new SmallDisk();
  const baton = await spawnBaton({ files, env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "debug" } });
  await baton.stop();
  const log = openSync(disk.path("log"), "a");
  disk.fill();
  const env = { ...baton.env, PORT: new URL(baton.origin).port };
  const child = spawn(process.execPath, baton.nodeArguments(), { env, stdio: ["ignore", log, log] });
  const exited = once(child, "exit");
  cleanUp(() => (child.kill(), exited));
  await vi.waitFor(async () => expect(await healthOf(baton)).toMatchObject({ status: "degraded" }), 60_000);

  // This takes what is left of the reserve, and the lines overflow the log's buffer.
  disk.fill();
  const client = await baton.connect();
  await readEverything(client);
  for (let round = 0; round < 25; round++) await Promise.all(Array.from({ length: 100 }, () => healthOf(baton)));
  disk.free();
  await client.ok("str_replace", edit);
  await vi.waitFor(() => expect(disk.read("log")).toContain("request completed"), 30_000);
});

test("the reserve lets the owner revoke a token on a full disk, and without it the command names the cause", async () => {
  const disk = new SmallDisk();
  const baton = await startBaton({ files, env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "silent" } });
  const client = await baton.connect({ name: "ci" });
  disk.fill();
  expect((await baton.command("token", "revoke", "ci")).exitCode).toBe(0);
  await expect(client.call("list_files")).rejects.toThrow("revoked");
  disk.fill();
  expect((await baton.command("token", "create", "other", "--role", "reader")).stderr).toMatch(
    /^baton: The disk .* is full.*\n$/,
  );
});

test("a first start on a full disk says so, and the next one with room works", async () => {
  const disk = new SmallDisk();
  const site = new Site({ files, env: { STATE_DIR: disk.path("state") } });
  for (const spare of [0, 8_192, 40_960, 65_536]) {
    disk.fill(spare);
    expect(await site.command("status")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("disk is full"),
    });
    disk.free();
  }
  expect((await site.command("status")).exitCode).toBe(0);
});

test("wherever the state disk runs out during a change, the reply is true once there is room", async () => {
  const disk = new SmallDisk(32);
  const baton = await startBaton({ env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "silent" } });
  const client = await baton.connect();
  const outcomes = new Set<boolean>();
  for (let pages = 0; pages < 40; pages++) {
    const [source, destination] = [`from-${pages}`, `to-${pages}/moved`];
    baton.write({ [`${source}/a.txt`]: "a" });
    disk.fill(pages * 4096);
    const { isError = false, text } = await client.call("move_file", { source, destination });
    disk.free();
    await baton.inside.project.workingCopy.changes.recover();
    const isMoved = baton.exists(`${destination}/a.txt`);
    expect(baton.exists(`${source}/a.txt`)).toBe(!isMoved);
    expect((await client.ok("history", { path: destination })).changes).toHaveLength(Number(isMoved));
    if (!text.includes("Baton will complete it or take it back")) expect(isMoved).toBe(!isError);
    outcomes.add(isError);
  }
  expect(outcomes.size).toBe(2);
});

test("a checkpoint that runs out of room half way says so, and is completed later", async () => {
  const [disk, clock] = [new SmallDisk(), new TestClock()];
  const baton = await startBaton({ files, clock, env: { STATE_DIR: disk.path("state"), LOG_LEVEL: "silent" } });
  commitAll(baton);
  const client = await baton.connect();
  let completedLater = 0;
  for (let pages = 0; pages < 24; pages += 4) {
    const summary = `With ${pages} pages`;
    await client.ok("write_file", { path: `${pages}.txt`, content: "work" });
    disk.fill(pages * 4096);
    const { isError = false, text } = await client.call("checkpoint", { summary });
    disk.free();
    clock.advance(60_000);
    await baton.inside.project.workingCopy.changes.recover();
    const isRecorded = baton.exists("CHECKPOINTS.md") && baton.read("CHECKPOINTS.md").includes(summary);
    if (text.includes("Baton will complete it or take it back")) completedLater += Number(isRecorded);
    else expect([text, isRecorded]).toEqual([text, !isError]);
  }
  expect(completedLater).toBeGreaterThan(0);
});

test("on a full workspace disk, edits and undo are refused whole and leave no temporary file", async () => {
  const disk = new SmallDisk();
  const workspace = new Folder(disk.path("project")).write({ ...files, "large.bin": randomBytes(2_000_000) });
  const baton = await startBaton({ env: { WORKSPACE_ROOT: workspace.root } });
  const client = await baton.connect();
  const { changeId } = await client.ok("delete_file", { path: "large.bin", confirm: true });
  const edits = [
    { op: "replace", ...edit },
    { op: "replace", path: "folder/b.txt", old_str: "two", new_str: "x".repeat(20_000) },
  ];
  for (const spare of [0, 8_192]) {
    disk.fill(spare);
    expect(await client.fails("edit_files", { edits })).toMatchObject(diskFull);
    expect(await client.fails("write_file", { path: "new/c.txt", content: "c".repeat(20_000) })).toMatchObject(
      diskFull,
    );
    expect(await client.fails("undo", { changeId })).toMatchObject(diskFull);
    expect(workspace.tree()).toEqual(files);
    expect((await client.ok("history")).changes).toMatchObject([{ changeId }]);
    expect(await healthOf(baton)).toMatchObject({ code: 200, reason: "The workspace's disk is full." });
    disk.free();
  }
  expect((await findings(baton))["Workspace disk"].status).toBe("fail");
  await client.ok("undo", { changeId });
  await client.ok("edit_files", { edits });
});
