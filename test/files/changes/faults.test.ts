import { randomBytes } from "node:crypto";
import { renameSync, rmSync, utimesSync } from "node:fs";
import { basename } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { DAY } from "../../../src/base/clock.js";
import { Store } from "../../../src/base/store/store.js";
import type { Draft } from "../../../src/files/changes/changes.js";
import { disk } from "../../../src/files/changes/disk.js";
import { bytes, callBy, type Engine, exactTree, openEngine, systemError } from "./engine.js";

afterEach(() => void vi.restoreAllMocks());

const LARGE = randomBytes(300_000);
const FILES = {
  "a.txt": "old a",
  "b.txt": "old b",
  "gone/x": "x",
  "gone/empty/": "",
  "gone/link": { link: "x" },
  "dir/f": "f",
  large: LARGE,
};

const PLANS: Record<string, (draft: Draft) => Promise<void>> = {
  async "writes and deletions"(draft) {
    await draft.write("a.txt", bytes("new a"));
    await draft.write("new/deep/c.txt", bytes("new c"));
    await draft.delete("gone");
    await draft.delete("b.txt");
    await draft.write("b.txt/inside", bytes("a folder now"));
  },
  async "moves between edits, and a large append"(draft) {
    await draft.write("dir/f", bytes("edited before the move"));
    await draft.move("dir", "moved/dir");
    await draft.write("moved/dir/g", bytes("made after the move"));
    await draft.move("a.txt", "spare");
    await draft.move("b.txt", "a.txt");
    await draft.move("spare", "b.txt");
    await draft.append("large", bytes("tail"));
  },
};

/** Fails the Nth write to either disk, and with `lasting` all that follow. Says whether it got that far. */
function failAt(engine: Engine, n: number, code: string, lasting: (name: string) => boolean) {
  let calls = 0;
  const isDue = (name: string) => ++calls === n || (calls > n && lasting(name));
  for (const [name, real] of Object.entries<any>({ ...disk })) {
    vi.spyOn(disk, name as "flush").mockImplementation(async (...args: any[]) => {
      if (!isDue(name)) return real(...args);
      // A disk fills up in the middle of a file, not before it.
      if (name === "create") await real(args[0], { bytes: bytes("hal"), size: 3 }, {});
      throw systemError(code);
    });
  }
  const { store } = engine.core;
  const [sql, flush] = [store.sql.bind(store), store.flush.bind(store)];
  vi.spyOn(store, "flush").mockImplementation(() => (isDue("store") ? Promise.reject(systemError(code)) : flush()));
  vi.spyOn(store, "sql").mockImplementation((text: string) => {
    if (/^\s*(INSERT|UPDATE|DELETE)/.test(text) && isDue("store")) throw new Error("database or disk is full");
    return sql(text);
  });
  return () => calls >= n;
}

const FAULTS = [
  { name: "one failure", code: "EIO", lasting: () => false, isWholeAtOnce: true },
  {
    name: "a disk that stays full",
    code: "ENOSPC",
    lasting: (name: string) => /create|splice|link|makeFolder|store/.test(name),
  },
  { name: "a disk that stays broken", code: "EIO", lasting: () => true },
];

describe.each(Object.entries(PLANS))("%s", (_, plan) => {
  test.each(FAULTS)(
    "$name at each step in turn leaves the tree all old or all new",
    async ({ code, lasting, isWholeAtOnce }) => {
      const engine = await openEngine({ files: FILES });
      const old = exactTree(engine);
      const first = await engine.apply(plan);
      const fresh = exactTree(engine);
      await engine.undo(first.changeId);

      let failures = 0;
      for (let n = 1, wasReached = true; wasReached; n++) {
        const [latest] = await engine.ids();
        const reached = failAt(engine, n, code, lasting);
        const result = await engine.apply(plan).catch(() => undefined);
        wasReached = reached();
        vi.restoreAllMocks();
        if (result === undefined) failures++;
        if (result !== undefined || isWholeAtOnce) expect(exactTree(engine), `step ${n}`).toEqual(result ? fresh : old);

        await engine.changes.recover();
        const [last] = await engine.ids();
        if (result !== undefined) expect(last).toBe(result.changeId);
        expect(exactTree(engine), `step ${n}`).toEqual(last === latest ? old : fresh);
        if (last !== latest) await engine.undo(last!);
      }
      expect(failures).toBeGreaterThan(20);
    },
  );
});

test("a full disk is named, and stops a change before any of it shows", async () => {
  const engine = await openEngine({ files: { a: "old", b: "old" } });
  const { create } = disk;
  vi.spyOn(disk, "create").mockImplementationOnce(create).mockRejectedValue(systemError("ENOSPC"));
  const change = engine.apply(async (draft) => {
    await draft.write("a", bytes("new"));
    await draft.write("b", bytes("new"));
  });
  await expect(change).rejects.toMatchObject({ code: "IO_FAILED", message: "Cannot write b: the disk is full." });
  expect(engine.tree()).toEqual({ a: "old", b: "old" });
  expect(await engine.ids()).toEqual([]);
});

test("a request that was rolled back is not taken for done", async () => {
  const engine = await openEngine({ files: { log: "" } });
  const append = () =>
    engine.changes.apply(callBy({}, { requestKey: "k" }), {}, (draft) => draft.append("log", bytes("x")));
  vi.spyOn(disk, "rename").mockRejectedValueOnce(systemError("EIO"));
  await expect(append()).rejects.toMatchObject({ code: "IO_FAILED" });
  await append();
  await append();
  expect(engine.read("log")).toBe("x");
});

test("what an editor saves between the plan and the rename is planned on, not overwritten", async () => {
  const engine = await openEngine({ files: { log: "one\n" } });
  const { create } = disk;
  vi.spyOn(disk, "create").mockImplementationOnce((...args) => {
    engine.write({ log: "one\nby a person\n" });
    return create(...args);
  });
  await engine.apply((draft) => draft.append("log", bytes("two\n")));
  expect(engine.tree()).toEqual({ log: "one\nby a person\ntwo\n" });
  expect(await engine.ids()).toHaveLength(1);
});

test("a file that a person deletes during a change is not brought back by the rollback", async () => {
  const engine = await openEngine({ files: { a: "old" } });
  const { create } = disk;
  vi.spyOn(disk, "create").mockImplementationOnce((...args) => create(...args).then(() => rmSync(engine.path("a"))));
  await expect(
    engine.apply((draft) => draft.read("a").then(() => draft.write("a", bytes("new")))),
  ).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(engine.tree()).toEqual({});
});

test.runIf(process.platform === "linux")(
  "a folder that becomes a link during a change does not lead it out of the root",
  async () => {
    const engine = await openEngine({ files: { "d/": "" } });
    const { create } = disk;
    vi.spyOn(disk, "create").mockImplementationOnce((...args) => {
      renameSync(engine.path("d"), engine.path("aside"));
      engine.write({ d: { link: "../home" } });
      return create(...args);
    });
    await expect(engine.put("d/new", "text")).rejects.toMatchObject({ code: "OUTSIDE_WORKSPACE" });
    expect(engine.outside.tree("home/")).toEqual({ "home/": "" });
  },
);

test("a rename that crosses volumes becomes a copy and a deletion, and can be undone", async () => {
  const engine = await openEngine({ files: FILES });
  const old = exactTree(engine);
  vi.spyOn(disk, "rename").mockRejectedValueOnce(systemError("EXDEV"));
  const { changeId } = await engine.apply((draft) => draft.move("gone", "dir/here"));
  expect(engine.tree("dir/here/")).toEqual({
    "dir/here/x": "x",
    "dir/here/empty/": "",
    "dir/here/link": { link: "x" },
  });
  expect(engine.exists("gone")).toBe(false);
  await engine.undo(changeId);
  expect(exactTree(engine)).toEqual(old);
});

test("a change of many files that is cut off while it is being journaled leaves no trace", async () => {
  const engine = await openEngine({
    files: Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`d/${n}`, `${n}`])),
  });
  const old = exactTree(engine);
  const { store } = engine.core;
  const sql = store.sql.bind(store);
  let parts = 0;
  vi.spyOn(store, "sql").mockImplementation((text: string) => {
    if (text.startsWith("INSERT INTO change_steps") && ++parts === 2) throw new Error("database or disk is full");
    return sql(text);
  });
  await expect(engine.apply((draft) => draft.delete("d"))).rejects.toThrow("full");
  await engine.changes.recover();
  expect([exactTree(engine), await engine.ids()]).toEqual([old, []]);
  await engine.undo((await engine.apply((draft) => draft.delete("d"))).changeId);
  expect(exactTree(engine)).toEqual(old);
});

test("an interrupted change that the disk will never accept is taken back, so that other writes can go on", async () => {
  const engine = await openEngine({ files: { a: "old", b: "old" } });
  const old = exactTree(engine);
  const { store } = engine.core;
  const { rename } = disk;
  vi.spyOn(disk, "rename").mockImplementation((from, to) =>
    basename(to) === "b" ? Promise.reject(systemError("EACCES")) : rename(from, to),
  );
  vi.spyOn(disk, "remove").mockRejectedValueOnce(systemError("EIO"));
  await expect(
    engine.apply((draft) => draft.write("a", bytes("new")).then(() => draft.write("b", bytes("new")))),
  ).rejects.toThrow();
  // As a process leaves it that dies before it meets the refusal.
  expect(store.sql("UPDATE unsettled_changes SET state = 'applying'").run().changes).toBe(1);
  expect(engine.read("a")).toBe("new");
  await engine.changes.recover();
  expect([exactTree(engine), await engine.ids()]).toEqual([old, []]);
});

describe("after a power cut", () => {
  async function cutOff(
    damage: Record<string, string>,
    isNewBoot = true,
    savedAt = new Date(),
    beforeStart = () => {},
  ) {
    const engine = await openEngine({ files: { a: "v0", b: "v0" } });
    // Nothing settles while files cannot be flushed.
    vi.spyOn(disk, "flush").mockRejectedValue(systemError("EIO"));
    for (const [path, text] of [
      ["a", "v1"],
      ["a", "v2"],
      ["b", "v1"],
    ])
      await engine.put(path!, text!);
    if (isNewBoot) engine.core.store.setMetadata("boot", "an earlier one");
    await engine.close().catch(() => engine.core.store.close());
    vi.restoreAllMocks();
    engine.write(damage);
    for (const path of Object.keys(damage)) utimesSync(engine.path(path), savedAt, savedAt);
    beforeStart();
    return engine.open();
  }

  test("acknowledged changes that never reached the disk are replayed", async () => {
    const engine = await cutOff({ a: "v1", b: "v0" });
    expect(engine.tree()).toEqual({ a: "v2", b: "v1" });
    expect(await engine.ids()).toHaveLength(3);
  });

  test("a full state disk does not stop the start, and the replay comes before the next change", async () => {
    const fillDisk = () => {
      vi.spyOn(Store.prototype, "transaction").mockImplementation(() => {
        throw systemError("ENOSPC");
      });
    };
    const engine = await cutOff({ a: "v1", b: "v0" }, true, new Date(), fillDisk);
    await expect(engine.put("c", "v1")).rejects.toThrow();
    expect(engine.tree()).toEqual({ a: "v1", b: "v0" });
    vi.restoreAllMocks();
    await engine.put("c", "v1");
    expect(engine.tree()).toEqual({ a: "v2", b: "v1", c: "v1" });
  });

  test("content that the journal does not know is kept before it is replaced", async () => {
    const engine = await cutOff({ b: "a person's work" });
    expect(engine.read("b")).toBe("v1");
    expect(engine.changes.pathHistory.last("b")).toMatchObject({ tool: "recovery" });
    await engine.undo({ path: "b" });
    expect(engine.read("b")).toBe("a person's work");
  });

  test("a file that a person saved long after the change stays, unless it is empty", async () => {
    const engine = await cutOff({ a: "", b: "the next day's work" }, true, new Date(Date.now() + DAY));
    expect(engine.tree()).toEqual({ a: "v2", b: "the next day's work" });
  });

  test("an earlier change is not replayed over one that recovery completed", async () => {
    const engine = await openEngine({ files: { a: "v0" } });
    const { store } = engine.core;
    vi.spyOn(disk, "flush").mockRejectedValue(systemError("EIO"));
    await engine.put("a", "v1");
    await engine.put("a", "v2");
    store.sql("UPDATE unsettled_changes SET state = 'applying' WHERE position = 2").run();
    vi.restoreAllMocks();
    await engine.changes.recover();
    vi.spyOn(disk, "flush").mockRejectedValue(systemError("EIO"));
    store.setMetadata("boot", "an earlier one");
    await engine.close().catch(() => store.close());
    vi.restoreAllMocks();
    expect((await engine.open()).read("a")).toBe("v2");
  });

  test("but a mere restart of the server replays nothing", async () => {
    expect((await cutOff({ b: "v0" }, false)).tree()).toEqual({ a: "v2", b: "v0" });
  });
});
