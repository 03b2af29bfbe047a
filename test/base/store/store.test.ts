import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { builtFile } from "../../../src/base/installation.js";
import { STORE_VERSION } from "../../../src/base/store/migrations.js";
import { openDatabase } from "../../../src/base/store/sqlite.js";
import { Store, STORE_FILE } from "../../../src/base/store/store.js";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";

async function open(folder = temporaryFolder().root) {
  const store = await Store.open(folder);
  cleanUp(() => store.close());
  return store;
}

/** Runs a script with the store open in another process. */
function inAnotherProcess(folder: string, script: string) {
  const opening = `const { Store } = await import(${JSON.stringify(pathToFileURL(builtFile("base/store/store.js")))});
    const store = await Store.open(${JSON.stringify(folder)});`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", opening + script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  cleanUp(() => child.kill("SIGKILL"));
  return child;
}

test("a transaction commits whole or not at all", async () => {
  const store = await open();
  const failing = () => {
    store.setMetadata("a", "1");
    store.transaction(() => store.setMetadata("b", "2"));
    throw new Error("half way");
  };
  expect(() => store.transaction(failing)).toThrow("half way");
  expect([store.metadata("a"), store.metadata("b")]).toEqual([undefined, undefined]);
});

test("bytes and large numbers come back as they went in", async () => {
  const store = await open();
  const bytes = Buffer.from([0, 255, 0, 1]);
  const row = store.sql<any>("SELECT ? AS bytes, ? AS time").get(bytes, 1_800_000_000_000);
  expect([Buffer.from(row.bytes), row.time]).toEqual([bytes, 1_800_000_000_000]);
});

test("a store of a later format is refused and left alone", async () => {
  const folder = temporaryFolder();
  await (await Store.open(folder.root)).close();
  const database = openDatabase(folder.path(STORE_FILE));
  database.exec(`PRAGMA user_version = ${STORE_VERSION + 1}`);
  database.close();
  const before = folder.bytes(STORE_FILE);
  await expect(Store.open(folder.root)).rejects.toThrow(`has format ${STORE_VERSION + 1}`);
  expect(folder.bytes(STORE_FILE).equals(before)).toBe(true);
});

test("processes that start together share one new store, and the lock keeps them apart", async () => {
  const { root } = temporaryFolder();
  const count = `for (let n = 0; n < 50; n++) await store.lock.hold(async () => {
    const seen = Number(store.metadata("n") ?? 0);
    await store.flush();
    store.setMetadata("n", String(seen + 1));
  }); await store.close();`;
  const exits = await Promise.all([1, 2, 3].map(() => once(inAnotherProcess(root, count), "exit")));
  expect(exits.map(([code]) => code)).toEqual([0, 0, 0]);
  expect((await open(root)).metadata("n")).toBe("150");
});

test("the lock is freed when its holder is killed, and what it committed stays", async () => {
  const store = await open();
  const hold = `await store.lock.hold(() => { store.setMetadata("said", "yes"); console.log("held");
    return new Promise(() => setInterval(() => {}, 1000)); });`;
  const holder = inAnotherProcess(store.folder, hold);
  await once(holder.stdout, "data");
  const mine = store.lock.hold(async () => store.metadata("said"));
  expect(await Promise.race([mine, sleep(100, "still waiting")])).toBe("still waiting");
  holder.kill("SIGKILL");
  expect(await mine).toBe("yes");
});

test("waiters are served in order, and one that gives up loses only its own turn", async () => {
  const { lock } = await open();
  const served: number[] = [];
  const impatient = new AbortController();
  const turns = [1, 2, 3, 4].map((n) => lock.hold(async () => served.push(n), n === 3 ? impatient.signal : undefined));
  impatient.abort(new Error("gave up"));
  await Promise.allSettled(turns);
  expect(served).toEqual([1, 2, 4]);
});
