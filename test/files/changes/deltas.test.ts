import { readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY } from "../../../src/base/clock.js";
import { sha256 } from "../../../src/base/hash.js";
import { applyDeltas, makeDelta } from "../../../src/files/changes/journal/delta.js";
import { TestClock } from "../../support/clock.js";
import { bytes, callBy, type Engine, openEngine } from "./engine.js";

const task = (id: number) => `- [x] T${id} Do a part of the work\n  - Files: src/${sha256(`${id}`).slice(0, 12)}.ts\n`;
const tasks = (count: number) => Array.from({ length: count }, (_, id) => task(id)).join("");

/** Changes a plan at its top, somewhere within and at its end, as a checkpoint does. */
const advanced = (text: string, round: number) =>
  text.replace(/^(Round \d+\n)?/, `Round ${round}\n`).replace(`T${(round * 37) % 100} Do`, "Did") + task(-round);

const stateHolds = (engine: Engine, text: string) =>
  ["baton.db", "baton.db-wal"].some((name) => engine.outside.bytes(`state/${name}`).includes(text));

test("any chain of deltas gives back its last version", async () => {
  const place = fc.nat(3_000);
  const edit = fc.record({
    at: place,
    cut: fc.nat(200),
    add: fc.uint8Array({ maxLength: 50 }),
    from: place,
    copy: place,
  });
  const first = fc.constantFrom(tasks(40), "same line\n".repeat(300), "");
  await fc.assert(
    fc.asyncProperty(first, fc.array(fc.array(edit, { maxLength: 3 }), { minLength: 1 }), async (text, rounds) => {
      let version = bytes(text);
      const deltas = rounds.map((edits) => {
        const base = version;
        for (const { at, cut, add, from, copy } of edits) {
          const copied = version.subarray(from, from + (copy % 300));
          version = Buffer.concat([version.subarray(0, at), add, copied, version.subarray(at + cut)]);
        }
        return makeDelta(base, version, Infinity)!;
      });
      expect((await applyDeltas(bytes(text), deltas, version.length)).equals(version)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a delta holds little more than what changed, however far apart, and a move or a deletion costs next to nothing", () => {
  const text = tasks(30_000);
  const sizeFor = (changed: string) => makeDelta(bytes(text), bytes(changed), 250_000)?.length;
  expect(sizeFor(advanced(text, 1).replace("T15000 ", "T15000 (blocked) "))).toBeLessThan(250);
  expect(sizeFor(text.slice(1_000_000) + text.slice(0, 1_000_000))).toBeLessThan(100);
  expect(sizeFor(text.slice(0, 500_000) + text.slice(1_500_000))).toBeLessThan(100);
  expect(sizeFor(text.toUpperCase())).toBeUndefined();
});

test("the journal grows as fast for a large file as for a small one, and every version comes back", async () => {
  const growthWith = async (count: number, rounds: number) => {
    const versions = [tasks(count)];
    const engine = await openEngine();
    await engine.put("plan", versions[0]!);
    const start = engine.changes.space().bytes;
    for (let round = 1; round <= rounds; round++) {
      versions.push(advanced(versions.at(-1)!, round));
      await engine.put("plan", versions.at(-1)!);
    }
    const growth = (engine.changes.space().bytes - start) / rounds;
    for (const changeId of (await engine.ids()).slice(0, rounds)) {
      versions.pop();
      await engine.undo(changeId);
      expect(engine.read("plan") === versions.at(-1)).toBe(true);
    }
    const { longest } = engine.core.store.sql<any>("SELECT max(chain_cost) AS longest FROM contents").get();
    expect(longest).toBeLessThan(Math.max(versions[0]!.length, 70_000));
    return growth;
  };
  expect(await growthWith(100, 80)).toBeLessThan(500);
  expect(await growthWith(5_000, 10)).toBeLessThan(500);
});

test("what a command changes is stored as a delta too", async () => {
  const text = tasks(5_000);
  const engine = await openEngine({ files: { plan: text } });
  const capture = await engine.changes.capture(callBy(), ["plan"]);
  const start = engine.changes.space().bytes;
  engine.write({ plan: advanced(text, 1) });
  const undone = await engine.undo((await capture.finish()).changeId);
  expect(engine.changes.space().bytes - start).toBeLessThan(300);
  await engine.undo(undone.changeId);
  expect(engine.read("plan") === advanced(text, 1)).toBe(true);
});

test("after a power cut, a file that was never flushed is rebuilt from its deltas", async () => {
  const engine = await openEngine({ files: { plan: tasks(5_000) } });
  const last = advanced(advanced(tasks(5_000), 1), 2);
  for (const text of [advanced(tasks(5_000), 1), last]) await engine.put("plan", text);
  engine.core.store.sql("INSERT OR REPLACE INTO unsettled_changes SELECT position, 'replaying', 0 FROM changes").run();
  engine.write({ plan: "" });
  await engine.changes.recover();
  expect(engine.read("plan") === last).toBe(true);
});

test.each([100, 5_000])("versions of %i tasks outlive the base that expires", async (count) => {
  const clock = new TestClock();
  const engine = await openEngine({ clock });
  const version = (round: number) => advanced(tasks(count), round);
  for (const round of [1, 2, 3]) await engine.put("plan", version(round));
  for (const round of [4, 5, 6, 7, 8, 9]) {
    clock.advance(5.5 * DAY);
    await engine.put("plan", version(round));
    await engine.changes.expire();
  }
  for (const changeId of await engine.ids()) await engine.undo(changeId);
  expect(engine.read("plan") === version(3)).toBe(true);
  expect(engine.core.store.sql("SELECT hash FROM contents").all()).toHaveLength(7);
});

test("a purge wipes a version on which others build, and leaves those whole", async () => {
  const engine = await openEngine();
  const text = tasks(100);
  for (const top of ["", "the secret\n", "mended\n"]) await engine.put("leak", top + text);
  await engine.put("twin", `mended\n${text}`);
  const { changeId } = await engine.put("twin", "other");
  expect(stateHolds(engine, "the secret")).toBe(true);
  await engine.changes.purge({ path: "leak" });
  expect(stateHolds(engine, "the secret")).toBe(false);
  await engine.undo(changeId);
  expect(engine.read("twin")).toBe(`mended\n${text}`);
});

test("a purge wipes what was written before the database grew", async () => {
  const engine = await openEngine();
  for (const top of ["", "the secret\n"]) await engine.put("leak", top + tasks(5));
  for (let id = 0; id < 100; id++) await engine.put(`other/${id}`, tasks(id));
  await engine.changes.purge({ path: "leak" });
  expect(stateHolds(engine, "the secret")).toBe(false);
});

test("a purge after which copies have to be stored whole frees nothing, and not less", async () => {
  const engine = await openEngine();
  await engine.put("first", tasks(100));
  for (const round of [1, 2, 3])
    for (const path of ["first", `copy-${round}`]) await engine.put(path, `Round ${round}\n${tasks(100)}`);
  await engine.changes.purge({ path: "copy-2" });
  expect(await engine.changes.purge({ path: "first" })).toMatchObject({ changes: 4, bytes: 0 });
});

const BASE = `state/contents/${sha256(tasks(5_000))}`;

test.each<[string, (engine: Engine) => unknown]>([
  ["base is missing", (engine) => rmSync(engine.outside.path(BASE))],
  ["base is damaged", (engine) => engine.outside.write({ [BASE]: "nonsense" })],
  ["delta is cut", (engine) => engine.core.store.sql("UPDATE content_data SET data = substr(data, 1, 5)").run()],
  ["delta is blank", (engine) => engine.core.store.sql("UPDATE content_data SET data = zeroblob(24)").run()],
])("a version whose %s is refused, and holds up no purge", async (_, damage) => {
  const engine = await openEngine();
  const text = tasks(5_000);
  await engine.put("first", text);
  for (const path of ["first", "second"]) await engine.put(path, advanced(text, 1));
  const { changeId } = await engine.put("second", "other");
  damage(engine);
  await expect(engine.undo(changeId)).rejects.toThrow("purged or is damaged");
  expect(engine.read("second")).toBe("other");
  await engine.changes.purge({ path: "first" });
  expect(readdirSync(engine.outside.path("state/contents"))).toEqual([]);
});

test.each<[string, (engine: Engine) => Promise<{ changeId: string | null }>]>([
  ["a deletion", (engine) => engine.apply((draft) => draft.delete("plan"))],
  ["other content", (engine) => engine.put("plan", "other")],
  ["a large cut", (engine) => engine.put("plan", engine.read("plan").slice(0, -20_000))],
  [
    "a small edit after a restart",
    async (engine) => (await engine.close().then(() => engine.open())).put("plan", advanced(engine.read("plan"), 3)),
  ],
  [
    "a command",
    async (engine) => {
      const capture = await engine.changes.capture(callBy(), ["plan"]);
      rmSync(engine.path("plan"));
      return capture.finish();
    },
  ],
])("damage to an old version does not cost the present one, when that gives way to %s", async (_, change) => {
  const engine = await openEngine({ files: { plan: tasks(5_000) } });
  await engine.put("plan", advanced(tasks(5_000), 1));
  engine.outside.write({ [BASE]: "nonsense" });
  const present = advanced(engine.read("plan"), 2);
  await engine.put("plan", present);
  await engine.undo((await change(engine)).changeId);
  expect(engine.read("plan") === present).toBe(true);
});

test("a command's change is reported, also if the old version of one of its files is damaged", async () => {
  const engine = await openEngine({ files: { plan: tasks(5_000), other: "other" } });
  const capture = await engine.changes.capture(callBy(), ["plan", "other"]);
  engine.outside.write({ [BASE]: "nonsense" });
  engine.write({ plan: "", other: "" });
  const { changeId, notes } = await capture.finish();
  expect(notes).toEqual([expect.stringContaining("is damaged")]);
  await engine.undo({ changeId, path: "other" });
  expect(engine.read("other")).toBe("other");
});
