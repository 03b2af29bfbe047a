import { randomBytes } from "node:crypto";
import { readdirSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { DAY } from "../../../src/base/clock.js";
import { TestClock } from "../../support/clock.js";
import { bytes, callBy, type Engine, openEngine } from "./engine.js";

test("content is stored once and compressed", async () => {
  const engine = await openEngine();
  const text = "the same line, again and again\n".repeat(2_000);
  await engine.put("a", text);
  const { bytes: once } = engine.changes.space();
  await engine.put("b", text);
  expect(once).toBeLessThan(text.length / 10);
  expect(engine.changes.space()).toEqual({ changes: 2, bytes: once });
});

test("after 30 days only deleted files, and content that is nowhere else, can still be brought back", async () => {
  const clock = new TestClock();
  const engine = await openEngine({ clock, files: { personal: "only copy", tracked: "in git", doomed: "deleted" } });
  engine.changes.setArchive(async (versions) => versions.map(({ path }) => path === "tracked"));
  await engine.put("own", "v1");
  await engine.put("own", "v2");
  await engine.put("tracked", "x");
  const overwrite = await engine.put("personal", "y");
  const deletion = await engine.apply((draft) => draft.delete("doomed"));
  const full = engine.changes.space();

  clock.advance(29 * DAY);
  await engine.changes.expire();
  expect(engine.changes.space()).toEqual(full);
  clock.advance(2 * DAY);
  await engine.changes.expire();
  expect(await engine.ids()).toEqual([deletion.changeId, overwrite.changeId]);
  expect(engine.changes.space().bytes).toBeLessThan(full.bytes);
  for (const changeId of await engine.ids()) await engine.undo(changeId);
  expect(engine.tree()).toMatchObject({ personal: "only copy", doomed: "deleted" });
});

test.each<[string, (engine: Engine) => Promise<unknown>]>([
  ["an undo", async (engine) => engine.undo((await engine.put("mine", "x")).changeId)],
  ["writing the same bytes", (engine) => engine.put("mine", "x").then(() => engine.put("mine", "only copy"))],
  ["a copy", (engine) => engine.apply((draft) => draft.copy("mine", "twin")).then(() => engine.put("twin", "x"))],
])("a person's content that came back through %s still never expires", async (_, bringBack) => {
  const clock = new TestClock();
  const engine = await openEngine({ clock, files: { mine: "only copy" } });
  await bringBack(engine);
  const { changeId } = await engine.put("mine", "overwritten");
  for (const days of [29, 2]) {
    clock.advance(days * DAY);
    await engine.changes.expire();
  }
  await engine.undo(changeId);
  expect(engine.read("mine")).toBe("only copy");
});

test("a rewrite by a hook is the caller's writing, and does not make a copy of a person's content so", async () => {
  const clock = new TestClock();
  const engine = await openEngine({ clock, files: { mine: "only copy" } });
  let rewrites = 0;
  engine.changes.addAmender(() => (rewrites++ > 0 ? undefined : async () => void engine.write({ own: "formatted" })));
  await engine.apply((draft) => draft.copy("mine", "twin").then(() => draft.write("own", bytes("raw"))));
  await engine.put("own", "later");
  const { changeId } = await engine.put("mine", "overwritten");
  for (const days of [29, 2]) {
    clock.advance(days * DAY);
    await engine.changes.expire();
  }
  expect(await engine.ids()).toEqual([changeId]);
});

test("purging a path wipes its content from the state folder, and leaves the rest of the change", async () => {
  const engine = await openEngine();
  const secret = randomBytes(12).toString("hex");
  const { changeId } = await engine.changes.apply(callBy({}, { requestKey: "k" }), {}, async (draft) => {
    await draft.write("leak/small", bytes(secret));
    await draft.write("leak/large", randomBytes(300_000));
    await draft.write("other", bytes("fine"));
  });
  const holdsSecret = () =>
    ["baton.db", "baton.db-wal"].some((name) => engine.outside.bytes(`state/${name}`).includes(secret));
  expect(holdsSecret()).toBe(true);

  expect((await engine.changes.purge({ path: "leak" })).bytes).toBeGreaterThan(300_000);
  expect(holdsSecret()).toBe(false);
  expect(readdirSync(engine.outside.path("state/contents"))).toEqual([]);
  await engine.undo(changeId);
  expect(readdirSync(engine.root)).toEqual(["leak"]);
});

test("a second purge removes the files that one which was cut off has left", async () => {
  const engine = await openEngine();
  const left = engine.outside.write({ [`state/contents/${"a".repeat(64)}`]: "secret" }).path("state/contents");
  const anHourAgo = new Date(Date.now() - 3_600_000);
  utimesSync(`${left}/${"a".repeat(64)}`, anHourAgo, anHourAgo);
  // One that a running command's capture is writing.
  engine.outside.write({ "state/contents/partial-1": "new" });
  await engine.changes.purge({});
  expect(readdirSync(left)).toEqual(["partial-1"]);
});

test("steps keep their stored form, by which a purge finds one path of a change", async () => {
  const engine = await openEngine();
  await engine.apply((draft) => draft.mkdir("purged").then(() => draft.mkdir("kept")));
  await engine.changes.purge({ path: "purged" });
  expect(engine.core.store.sql("SELECT step FROM change_steps").all()).toEqual([
    { step: '{"stage":0,"path":"kept","after":{"kind":"folder"}}' },
  ]);
});

test.each([365, -365])("a clock that is %i days off for some hours erases nothing", async (days) => {
  const clock = new TestClock();
  const engine = await openEngine({ clock });
  const after = (time: number) => (clock.advance(time), engine.changes.expire());
  await engine.put("before", "x");
  await after(days * DAY);
  await engine.put("during", "x");
  await after(DAY / 2);
  await after(-days * DAY);
  await after(2 * DAY);
  expect(await engine.ids()).toHaveLength(2);
});

test("a purge wipes content that was stored while the clock was ahead", async () => {
  const clock = new TestClock();
  const engine = await openEngine({ clock });
  clock.advance(365 * DAY);
  await engine.put("leak", "secret");
  clock.advance(-365 * DAY);
  await engine.changes.purge({ path: "leak" });
  expect(engine.changes.space()).toEqual({ changes: 0, bytes: 0 });
});
