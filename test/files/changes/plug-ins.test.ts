import { rmSync, truncateSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/base/clock.js";
import { LIMITS } from "../../../src/base/limits.js";
import { TestClock } from "../../support/clock.js";
import { bytes, callBy, openEngine } from "./engine.js";

test("a preparer's rewrite is part of the change, a guard can refuse it, and a listener adds notes", async () => {
  const engine = await openEngine({ files: { a: "old" } });
  const { changes } = engine;
  let runs = 0;
  changes.addPreparer(async ({ files }) => {
    runs++;
    // It would wait for ever if the preparer ran under the lock.
    await changes.exclusive(callBy(), async () => {});
    return { rewrites: new Map(files.map(({ path, after }) => [path, bytes(String(after).toUpperCase())])) };
  });
  changes.addGuard(({ files }) => {
    if (String(files[0]!.after) === "BAD") throw new Error("refused");
    return ["guarded"];
  });
  changes.addListener(() => Promise.reject(new Error("only logged")));
  changes.addListener(({ changeId }) => [`heard ${changeId}`]);

  const { changeId, notes, diff } = await engine.put("a", "new");
  expect([engine.read("a"), runs]).toEqual(["NEW", 1]);
  expect(diff).toContain("+NEW");
  expect(notes).toEqual(expect.arrayContaining(["guarded", `heard ${changeId}`]));
  await expect(engine.put("a", "bad")).rejects.toThrow("refused");
  await engine.undo(changeId);
  expect(engine.read("a")).toBe("old");
});

test("a call that is cancelled while it waits for the lock writes nothing", async () => {
  const engine = await openEngine();
  const leaving = new AbortController();
  await engine.changes.exclusive(callBy(), async (held) => {
    const waiting = engine.changes.apply(callBy({}, { signal: leaving.signal }), {}, (draft) => draft.mkdir("late"));
    await held.apply(callBy(), {}, (draft) => draft.write("inside", bytes("")));
    leaving.abort(new Error("left"));
    await expect(waiting).rejects.toThrow("left");
  });
  await engine.put("after", "");
  expect(engine.tree()).toEqual({ inside: "", after: "" });
});

test("a gate stops the calls that wait for the lock, and not the one that holds it", async () => {
  const engine = await openEngine();
  let isShut = false;
  engine.changes.addGate(() => {
    if (isShut) throw new Error("paused");
  });
  const { waiting } = await engine.changes.exclusive(callBy(), async (held) => {
    const waiting = Promise.allSettled([engine.put("late", ""), engine.changes.exclusive(callBy(), async () => {})]);
    isShut = true;
    await held.apply(callBy(), {}, (draft) => draft.write("begun", bytes("")));
    return { waiting };
  });
  expect(await waiting).toMatchObject([{ reason: { message: "paused" } }, { reason: { message: "paused" } }]);
  expect(engine.tree()).toEqual({ begun: "" });
});

test("an intent that is not done is recovered once, by whoever takes the lock next", async () => {
  const first = await openEngine();
  await first.changes.exclusive(callBy(), async (held) => {
    (await held.intend("note", "finished")).done();
    await (await held.intend("note", "stale")).update("cut off");
  });
  const second = await openEngine({ beside: first });
  second.changes.addRecovery("note", async (data, held) => {
    await held.apply(callBy(), {}, (draft) => draft.append("log", bytes(`${data as string};`)));
  });
  for (const text of ["1;", "2;"]) await second.apply((draft) => draft.append("log", bytes(text)));
  expect(second.read("log")).toBe("cut off;1;2;");
});

test("a result is kept for an hour, across a restart", async () => {
  const clock = new TestClock();
  const engine = await openEngine({ clock });
  const append = () =>
    engine.changes.apply(callBy({}, { requestKey: "k" }), {}, (draft) => draft.append("log", bytes("x")).then(() => 7));
  const first = await append();
  await engine.close();
  await engine.open();
  clock.advance(HOUR - MINUTE);
  expect(await append()).toEqual(first);
  expect(engine.read("log")).toBe("x");
  clock.advance(2 * MINUTE);
  await append();
  expect(engine.read("log")).toBe("xx");
});

test("the hourly budget counts each principal's different files, and neither force nor a label passes it", async () => {
  const clock = new TestClock();
  const engine = await openEngine({ clock, env: { FILES_PER_HOUR: "2" } });
  const outcomes = await Promise.allSettled(["d/a", "b", "d/a", "c"].map((path, n) => engine.put(path, `${n}`)));
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "fulfilled", "rejected"]);
  const forced = engine.changes.apply(callBy(), { force: true }, (draft) => draft.write("c", bytes("")));
  await expect(forced).rejects.toMatchObject({
    code: "RATE_LIMITED",
    suggestion: expect.stringContaining("60 minutes"),
  });
  await expect(engine.put("e", "", { agent: "other" })).rejects.toMatchObject({ code: "RATE_LIMITED" });
  await engine.put("e", "", { principal: { ...callBy().caller.principal, name: "other" } });
  clock.advance(HOUR);
  await engine.put("c", "");
});

describe("a capture", () => {
  test("journals what a command changed, made and deleted, so that it can be undone", async () => {
    const files = { dirty: "uncommitted", clean: "in git", gone: "bye", same: "same", ".env": "KEY=1" };
    const engine = await openEngine({ files });
    const capture = await engine.changes.capture(callBy({ agent: "runner" }), ["dirty", "gone", "same", ".env"]);
    await setTimeout(25);
    engine.write({ dirty: "1", clean: "2", "out/new": "3", ".env": "KEY=2" });
    rmSync(engine.path("gone"));
    async function* fromGit() {
      yield bytes("in ");
      yield bytes("git");
    }
    const result = await capture.finish([
      { path: "clean", before: { kind: "file", content: fromGit() } },
      { path: "out/new" },
    ]);
    expect(result.files.map(({ path }) => path).sort()).toEqual(["clean", "dirty", "gone", "out/new"]);
    expect(engine.changes.pathHistory.last("clean")).toMatchObject({ agent: "runner" });
    await engine.undo(result.changeId);
    expect(engine.tree()).toEqual({ ...files, ".env": "KEY=2" });
  });

  test("can be undone when a file became a folder, and names a file that was too large to keep", async () => {
    const engine = await openEngine({ files: { x: "file", huge: "", idle: "" } });
    for (const name of ["huge", "idle"]) truncateSync(engine.path(name), LIMITS.capturedBytes + 1);
    const capture = await engine.changes.capture(callBy(), ["x", "huge", "idle"]);
    rmSync(engine.path("x"));
    engine.write({ "x/y": "", huge: "small" });
    const { changeId, notes } = await capture.finish([{ path: "x/y" }]);
    expect(notes).toEqual([expect.stringMatching(/1 changed file.*: huge\.$/)]);
    await engine.undo(changeId);
    expect(engine.read("x")).toBe("file");
  });

  test("names a file whose change it cannot take back, since another call built on it", async () => {
    const engine = await openEngine({ files: { a: "mine" } });
    const capture = await engine.changes.capture(callBy(), ["a"]);
    await engine.write({ a: "command" }).put("a", "agent");
    expect((await capture.finish()).notes).toEqual([expect.stringMatching(/another call edited meanwhile: a\.$/)]);
  });

  test("does not claim what others changed through Baton meanwhile", async () => {
    const engine = await openEngine({ files: { theirs: "0", both: "0", moved: "0" } });
    const capture = await engine.changes.capture(callBy(), ["theirs", "both", "moved"]);
    for (const path of ["theirs", "both", "made"]) await engine.put(path, "agent");
    await engine.apply((draft) => draft.move("moved", "there"));
    engine.write({ both: "command" });
    const { files, diff, notes } = await capture.finish([{ path: "made" }, { path: "there" }]);
    expect(notes).toEqual([]);
    expect(files).toMatchObject([{ path: "both" }]);
    expect(diff).toContain("-agent");
  });
});
