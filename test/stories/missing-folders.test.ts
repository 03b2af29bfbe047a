// The root, a mount or the state folder goes away under a running server.
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { OWNER } from "../../src/base/caller.js";
import { Store } from "../../src/base/store/store.js";
import { notFound } from "../../src/files/workspace/not-found.js";
import { type LocalBaton, startBaton } from "../support/baton.js";
import { findings } from "../support/doctor.js";
import { temporaryFolder } from "../support/folder.js";
import { needsPosix } from "../support/programs.js";
import { INITIALIZE, send } from "../support/raw-http.js";

// Windows does not let an open store be moved.
beforeEach((t) => needsPosix(t));

const options = { files: { "a.txt": "a" }, env: { LOG_LEVEL: "silent" } };
const get = (baton: LocalBaton, route: string) => send(baton.origin + route, undefined, { method: "GET" });
const unavailable = (cause: RegExp) => ({ code: "UNAVAILABLE", message: expect.stringMatching(cause) });

async function expectOutage(baton: LocalBaton, cause: RegExp) {
  const { status, json, text } = await get(baton, "/health");
  expect([status, json.status, json.reason]).toEqual([503, "unavailable", expect.stringMatching(cause)]);
  expect(text).not.toContain(baton.outside.root);
}

const DAMAGE: Record<string, (folder: string) => void> = {
  "is deleted": (folder) => rmSync(folder, { recursive: true }),
  "is replaced by a copy": (folder) => {
    renameSync(folder, `${folder}-old`);
    cpSync(`${folder}-old`, folder, { recursive: true });
  },
  "loses its log": (folder) => rmSync(`${folder}/baton.db-wal`),
  "has its database emptied": (folder) => truncateSync(`${folder}/baton.db`),
};

test.each(Object.keys(DAMAGE))("when the state folder %s, every way in is refused", async (damage) => {
  const baton = await startBaton(options);
  const client = await baton.connect({ role: "builder" });
  DAMAGE[damage](baton.stateFolder);
  await expect(client.call("delete_file", { path: "a.txt", confirm: true })).rejects.toThrow("state folder");
  const answers = await Promise.all([
    send(baton.url, INITIALIZE),
    send(`${baton.origin}/oauth/register`, { redirect_uris: ["http://127.0.0.1/back"] }),
    get(baton, "/dashboard/api/pulse"),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([503, 503, 503]);
  await expectOutage(baton, /state folder/);
  // As over stdio, where there is no HTTP guard.
  const call = baton.inside.pipeline.invoke("read_file", { path: "a.txt" }, { caller: { principal: OWNER } });
  await expect(call).rejects.toMatchObject(unavailable(/state folder/));
  expect(baton.read("a.txt")).toBe("a");
});

test("a state folder that is moved is not made anew, by the audit or by doctor, and serves again once back", async () => {
  const baton = await startBaton(options);
  const client = await baton.connect();
  const { changeId } = await client.ok("write_file", { path: "b.txt", content: "b" });
  renameSync(baton.stateFolder, `${baton.stateFolder}-away`);
  await baton.inside.audit.recent();
  for (const WORKSPACE_ROOT of [baton.root, undefined]) {
    const found = await findings(baton, { PORT: new URL(baton.origin).port, WORKSPACE_ROOT });
    expect(found["State folder"].status).toBe("fail");
  }
  expect(existsSync(baton.stateFolder)).toBe(false);

  renameSync(`${baton.stateFolder}-away`, baton.stateFolder);
  await client.ok("undo", { changeId });
  expect((await get(baton, "/health")).json.status).toBe("ok");
  expect((await baton.inside.audit.recent()).calls.map(({ tool }) => tool)).toEqual(["undo", "write_file"]);
});

test("a server whose state was made anew by another process leaves the new one whole when it stops", async () => {
  const baton = await startBaton(options);
  await baton.connect();
  rmSync(baton.stateFolder, { recursive: true });
  const second = await Store.open(baton.stateFolder);
  second.setMetadata("note", "kept");
  await expectOutage(baton, /replaced/);
  await baton.stop();
  second.checkPresent();
  await second.close();
  await baton.start();
  expect(baton.inside.store.metadata("note")).toBe("kept");
});

test("while the root is away everything gives one error, and nothing names its neighbours", async () => {
  const baton = await startBaton(options);
  const client = await baton.connect();
  renameSync(baton.root, `${baton.root}2`);
  for (const tool of ["list_files", "git_status", "resume", "history"]) {
    expect(await client.fails(tool)).toMatchObject(unavailable(/root folder is gone/));
  }
  const uri = "baton://workspace/PLAN_LOG.md";
  await expect(client.sdk.readResource({ uri })).rejects.toThrow("root folder is gone");
  await expect(client.sdk.getPrompt({ name: "build" })).rejects.toThrow("root folder is gone");
  expect((await get(baton, "/dashboard/api/changes")).json.error).toMatchObject(unavailable(/root folder is gone/));
  const { workspace } = baton.inside.project.workingCopy;
  const top = {
    relative: "workspace",
    realRelative: "workspace",
    real: baton.root,
    mount: workspace.mounts.root,
  } as any;
  expect((await notFound(workspace, top)).suggestion).not.toContain("workspace2");

  mkdirSync(baton.root);
  expect(await client.fails("write_file", { path: "b.txt", content: "b" })).toMatchObject(unavailable(/replaced/));
  await expectOutage(baton, /replaced/);

  renameSync(`${baton.root}2`, baton.root);
  await client.ok("write_file", { path: "b.txt", content: "b" });
  await client.ok("git_status");
  expect((await get(baton, "/health")).status).toBe(200);
});

test("a mount that is deleted is named and stops nothing else, also when a new folder has its name and its inode", async () => {
  const mount = temporaryFolder();
  await vi.waitUntil(() => {
    const { birthtimeMs, ctimeMs } = statSync(mount.write({ [randomUUID()]: "" }).root);
    return birthtimeMs !== ctimeMs;
  });
  const baton = await startBaton({ env: { MOUNTS: `notes=${mount.root}` } });
  const client = await baton.connect();
  await client.ok("write_file", { path: "notes/a.txt", content: "a" });
  const { changeId } = await client.ok("delete_file", { path: "notes/a.txt", confirm: true });
  rmSync(mount.root, { recursive: true });
  mkdirSync(mount.root);
  expect(await client.fails("undo", { changeId })).toMatchObject(unavailable(/mount notes was replaced/));
  expect(await client.fails("list_files", { path: "notes" })).toMatchObject(unavailable(/mount notes was replaced/));
  rmSync(mount.root, { recursive: true });
  expect((await get(baton, "/health")).json).toMatchObject({
    status: "degraded",
    writable: true,
    reason: expect.stringMatching(/mount notes is gone/),
  });
  await client.ok("write_file", { path: "in-the-root.txt", content: "" });
});

test.each(["root", "stateFolder"] as const)("calls that were waiting notice that %s went away", async (folder) => {
  const baton = await startBaton(options);
  const client = await baton.connect();
  const { store, project } = baton.inside;
  await client.ok("resume");
  const [polls, holds] = [vi.spyOn(project, "snapshot"), vi.spyOn(store.lock, "hold")];
  const waiting = await store.lock.hold(async () => {
    const calls = [client.fails("wait_for_handoff"), client.fails("delete_file", { path: "a.txt", confirm: true })];
    await vi.waitUntil(() => polls.mock.calls.length > 1 && holds.mock.calls.length > 1);
    renameSync(baton[folder], `${baton[folder]}-away`);
    return calls;
  });
  expect(await Promise.all(waiting)).toMatchObject([unavailable(/moved or deleted/), unavailable(/moved or deleted/)]);
  renameSync(`${baton[folder]}-away`, baton[folder]);
  expect(baton.read("a.txt")).toBe("a");
});
