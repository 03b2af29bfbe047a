import { expect, test } from "vitest";
import { openEngine } from "./engine.js";

test("each caller's last change to each path is found, after a position and by principal", async () => {
  const engine = await openEngine();
  await engine.put("early", "");
  const after = engine.changes.position();
  await engine.put("a", "1", { agent: "anna" });
  await engine.put("a", "2", { agent: "bob" });
  await engine.put("b", "", { principal: { name: "guest", role: "builder" } });
  await engine.apply((draft) => draft.move("a", "c", { basis: "context" }), { agent: "anna" });

  expect(await engine.changes.pathHistory.lastChanges({ after, principal: "owner" })).toMatchObject([
    { path: "a", agent: "bob", deleted: false },
    { path: "a", agent: "anna", deleted: true },
    { path: "c", agent: "anna", deleted: false },
  ]);
  expect(await engine.changes.pathHistory.lastChanges({})).toHaveLength(5);
  expect(await engine.changes.pathHistory.lastChanges({ after: engine.changes.position() })).toEqual([]);
});

test("whoever moved a folder is the last to have changed what it holds", async () => {
  const engine = await openEngine({ files: { "d/f": "" } });
  expect(engine.changes.pathHistory.last("d/f")).toBeUndefined();
  await engine.apply((draft) => draft.move("d", "e"), { agent: "mover" });
  expect(engine.changes.pathHistory.last("e/f")).toMatchObject({ agent: "mover", deleted: false });
  expect(engine.changes.pathHistory.last("d/f")).toMatchObject({ agent: "mover", deleted: true });
  await engine.put("e/f", "new", { agent: "writer" });
  expect(engine.changes.pathHistory.last("e/f")).toMatchObject({ agent: "writer" });
});

test("stepping back past a file's own changes names the folder move that came before them", async () => {
  const engine = await openEngine({ files: { "d/f": "old" } });
  const { changeId } = await engine.apply((draft) => draft.move("d", "e"));
  await engine.put("e/f", "new");
  await engine.undo({ path: "e/f" });
  await expect(engine.undo({ path: "e/f" })).rejects.toThrow(`Change ${changeId} moved the folder e`);
});

test("a folder's move says nothing about a new folder of the same name", async () => {
  const engine = await openEngine({ files: { "d/f": "" } });
  await engine.apply((draft) => draft.move("d", "e"));
  await engine.put("d/new", "");
  engine.write({ "d/theirs": "" });
  expect(engine.changes.pathHistory.last("d/theirs")).toBeUndefined();
  await expect(engine.undo({ path: "d/theirs" })).rejects.toThrow("Baton has no earlier version of d/theirs.");
});
