import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { DataFolder } from "../../../src/execution/code/servers/data-folder.js";
import { cleanUp } from "../../support/clean-up.js";

test("servers that start together in one process never share a data folder", async () => {
  const stateFolder = await mkdtemp(join(tmpdir(), "baton-test-"));
  cleanUp(() => rm(stateFolder, { recursive: true }));
  const acquiring = [];
  for (let server = 0; server < 30; server++) {
    acquiring.push(DataFolder.acquire(stateFolder, "java"));
    await setImmediate();
  }
  const folders = await Promise.all(acquiring);
  expect(new Set(folders.map(({ data }) => data)).size).toBe(folders.length);

  await Promise.all(folders.map((folder) => folder.release()));
  expect((await DataFolder.acquire(stateFolder, "java")).data).toBe(join(stateFolder, "code", "java-1", "data"));
});
