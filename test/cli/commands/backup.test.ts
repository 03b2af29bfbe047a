import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Store } from "../../../src/base/store/store.js";
import { backUp } from "../../../src/cli/backup.js";
import { auditLines } from "../../server/audit/lines.js";
import { startBaton } from "../../support/baton.js";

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

test("a backup holds a large version that expires just after the database was copied", async () => {
  const large = randomBytes(3_000_000);
  const baton = await startBaton({ files: { "large.bin": large } });
  const { changeId } = await (await baton.connect()).ok("delete_file", { path: "large.bin", confirm: true });
  await baton.stop();

  const store = await Store.open(baton.stateFolder);
  const sql = store.sql.bind(store);
  const run = (file) => {
    sql("VACUUM INTO ?").run(file);
    rmSync(join(baton.stateFolder, "contents"), { recursive: true });
  };
  vi.spyOn(store, "sql").mockReturnValue({ run });
  const backup = baton.outside.path("backup");
  await backUp({ store, settings: { mounts: [] }, projects: { all: () => [] } }, backup).finally(() => store.close());

  rmSync(baton.stateFolder, { recursive: true });
  cpSync(backup, baton.stateFolder, { recursive: true });
  await baton.start();
  await (await baton.connect()).ok("undo", { changeId });
  expect(baton.bytes("large.bin").equals(large)).toBe(true);
});

test("a backup goes neither into the workspace, nor into the state folder, nor over other files", async () => {
  const baton = await startBaton();
  baton.outside.write({ "full/mine.txt": "mine" });
  const places = {
    "workspace/backup": "inside the workspace",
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
