import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { withBackupLock } from "../../../src/base/store/locks.js";
import { Store } from "../../../src/base/store/store.js";
import { backUp } from "../../../src/cli/backup.js";
import { disk } from "../../../src/files/changes/disk.js";
import { openEngine } from "../../files/changes/engine.js";
import { auditLines } from "../../server/audit/lines.js";
import { startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";

test("a backup made under load restores with history, tokens and audit intact", async () => {
  const large = randomBytes(3_000_000);
  const baton = await startBaton({
    files: { "large.bin": large, "small.txt": "small" },
    env: { AUTH_TOKEN: undefined },
  });
  const owner = await baton.token();
  const client = await baton.connect({ role: "builder", name: "ci" });
  const deletions = [];
  for (const path of ["large.bin", "small.txt"])
    deletions.push(await client.ok("delete_file", { path, confirm: true }));
  await baton.inside.audit.recent();

  const backup = baton.outside.path("backups/monday");
  let result: any;
  void baton.command("backup", backup).then((ended) => (result = ended));
  let writes = 0;
  while (result === undefined) await client.ok("write_file", { path: "busy.txt", content: `${++writes}` });
  expect(result).toMatchObject({ exitCode: 0, stderr: "" });
  expect(readdirSync(backup).toSorted()).toEqual(["audit", "baton.db", "contents"]);
  await client.ok("write_file", { path: "busy.txt", content: "newer than the backup" });

  await baton.stop();
  rmSync(baton.stateFolder, { recursive: true });
  cpSync(backup, baton.stateFolder, { recursive: true });
  // As after a restart of the machine, which is when unsettled changes are replayed.
  const store = await Store.open(baton.stateFolder);
  store.setMetadata("boot", "another");
  await store.close();
  await baton.start();

  const again = await baton.connect({ name: "ci" });
  for (const { changeId } of deletions) await again.ok("undo", { changeId });
  expect(baton.bytes("large.bin").equals(large)).toBe(true);
  expect(baton.read("small.txt")).toBe("small");
  expect(baton.read("busy.txt")).toBe("newer than the backup");
  expect((await again.ok("history", { path: "busy.txt" })).changes[0]).toMatchObject({ principal: "ci" });
  await (await baton.connect({ token: owner })).ok("list_files");
  expect(auditLines(baton.stateFolder, "calls")[0]).toMatchObject({ changeId: deletions[0].changeId });
});

test("a purge waits for a backup, which would otherwise name versions that it lacks, and edits do not", async () => {
  const files = { "a.bin": randomBytes(500_000), "b.bin": randomBytes(500_000) };
  const engine = await openEngine({ files });
  const { changeId } = await engine.apply((draft) => draft.delete("a.bin").then(() => draft.delete("b.bin")));

  const backup = engine.outside.path("backup");
  let purging: Promise<{ changes: number }> | undefined;
  // The backup's first flush follows the copies of the database and of one file.
  const flush = vi.spyOn(disk, "flush").mockImplementation(async (path) => {
    if (purging !== undefined || !path.startsWith(backup)) return;
    purging = engine.changes.purge({});
    await engine.put("meanwhile", "written");
    await Promise.race([purging, sleep(300)]);
  });
  cleanUp(() => flush.mockRestore());
  await backUp({ ...engine.core, projects: { all: () => [] } }, backup);
  expect(await purging).toMatchObject({ changes: 1 });
  // The change that was made while the purge waited.
  expect(await engine.ids()).toHaveLength(1);

  await engine.close();
  rmSync(engine.stateFolder, { recursive: true });
  cpSync(backup, engine.stateFolder, { recursive: true });
  await (await engine.open()).undo(changeId);
  for (const [name, bytes] of Object.entries(files)) expect(engine.bytes(name).equals(bytes)).toBe(true);
});

test("a purge that waits for a backup can be cancelled", async () => {
  const engine = await openEngine();
  await engine.put("a.txt", "a");
  await withBackupLock(engine.stateFolder, () =>
    expect(engine.changes.purge({}, AbortSignal.timeout(20))).rejects.toThrow("aborted"),
  );
  expect(await engine.ids()).toHaveLength(1);
});

test("a backup goes neither into the workspace, nor into the state folder, nor over other files", async () => {
  const baton = await startBaton();
  baton.env.WORKTREE_DIR = baton.outside.write({ "full/mine.txt": "mine" }).path("trees");
  const places = {
    "workspace/backup": "inside the workspace",
    "trees/project/T1/backup": "inside the workspace",
    "state/backup": "inside the state folder",
    full: "is not empty",
    "full/mine.txt": "already exists",
  };
  for (const [place, reason] of Object.entries(places)) {
    const result = await baton.command("backup", baton.outside.path(place));
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(reason) });
  }
  expect([baton.exists("backup"), baton.outside.exists("state/backup")]).toEqual([false, false]);
  expect(baton.outside.tree("full/")).toEqual({ "full/mine.txt": "mine" });
});

test("a backup holds what is needed to take Baton out of a client again", async () => {
  const baton = await startBaton();
  expect((await baton.command("connect", "cursor", "--install")).exitCode).toBe(0);
  await baton.command("backup", baton.outside.path("copy"));
  expect(baton.outside.read("copy/clients/cursor.token")).toBe(baton.outside.read("state/clients/cursor.token"));
});
