import { expect, test } from "vitest";
import { OWNER } from "../../../src/base/caller.js";
import { sha256, shortHash } from "../../../src/base/hash.js";
import { bytes, callBy, type Engine, openEngine } from "./engine.js";

const [A, B] = [{ agent: "anna" }, { agent: "bob" }];
const hashOf = (text: string) => shortHash(sha256(text));

async function read(engine: Engine, caller: object, lines?: [number, number][]) {
  const path = await engine.core.workspace.resolve("f", "read");
  engine.changes.noteRead(
    { principal: OWNER, ...caller },
    path,
    { hash: hashOf(engine.read("f")), lines },
    engine.bytes("f"),
  );
}

async function seen(engine: Engine, caller: object) {
  const read = async (draft) => draft.readVersionOf(await draft.resolve("f", "read"));
  return (await engine.changes.apply(callBy(caller), { dryRun: true }, read)).value;
}

function replace(engine: Engine, caller: object, from: string, to: string) {
  return engine.apply(async (draft) => {
    const text = (await draft.read("f")).bytes.toString();
    await draft.write("f", bytes(text.replace(from, to)), { basis: "context" });
  }, caller);
}

const start = () => openEngine({ files: { f: "one\ntwo\nthree\n" } });

test("overwriting another's change is a CONFLICT with who, the hash and their diff, until it is expected", async () => {
  const engine = await start();
  await read(engine, A);
  const { changeId } = await replace(engine, B, "one", "ONE");
  const currentHash = hashOf(engine.read("f"));
  for (const plan of [
    (d: any) => d.write("f", bytes("")),
    (d: any) => d.write("f", bytes("")),
    (d: any) => d.delete("f"),
  ]) {
    await expect(engine.apply(plan, A)).rejects.toMatchObject({
      code: "CONFLICT",
      message: expect.stringMatching(/by bob[^]*-one\n\+ONE/),
      details: { currentHash, changeId },
    });
  }
  await engine.apply((draft) => draft.write("f", bytes("mine"), { expectedHash: currentHash }), A);
  await engine.put("f", "mine again", A);
});

test("a person's edit is a CONFLICT with its diff, and saving the same bytes is none", async () => {
  const engine = await start();
  await read(engine, A);
  engine.write({ f: "one\n2\nthree\n" });
  await expect(engine.put("f", "", A)).rejects.toThrow(/outside Baton[^]*-two\n\+2/);
  engine.write({ f: "one\ntwo\nthree\n" });
  await engine.put("f", "", A);
});

test("an edit by context is applied over another's change, and does not count as having seen it", async () => {
  const engine = await start();
  await read(engine, A);
  await replace(engine, A, "two", "2");
  await replace(engine, B, "one", "ONE");
  await replace(engine, A, "three", "3");
  await expect(engine.put("f", "", A)).rejects.toThrow(/changed since you last saw it/);
  expect(engine.read("f")).toBe("ONE\n2\n3\n");
});

test("unlabelled chats with a new session for each call are kept from overwriting each other", async () => {
  const engine = await start();
  await read(engine, { sessionId: "1" });
  await read(engine, { sessionId: "2" });
  await engine.put("f", "first", { sessionId: "3" });
  await expect(engine.put("f", "second", { sessionId: "4" })).rejects.toMatchObject({
    code: "CONFLICT",
    suggestion: expect.stringContaining("label"),
  });
  await engine.put("f", "the same session goes on", { sessionId: "3" });
});

test("overwriting a file that was never read says how much it replaced, and whose", async () => {
  const engine = await start();
  await engine.put("f", "12345", B);
  expect((await engine.put("f", "x", A)).notes.join()).toMatch(/5 bytes of f.*by bob.*undo/);
  expect((await engine.put("f", "y", A)).notes).toEqual([]);
});

test("what a caller moved over a file that it had read is not taken for another's change", async () => {
  const engine = await openEngine({ files: { f: "seen", g: "unseen" } });
  await read(engine, A);
  await engine.apply((draft) => draft.move("g", "f", { overwrite: true }), A);
  await engine.put("f", "mine", A);
  expect(engine.tree()).toEqual({ f: "mine" });
});

test("partial reads add up, follow the caller's own edits and outlast a restart", async () => {
  const engine = await openEngine({ files: { f: "1\n2\n3\n4\n5\n6\n7\n8\n" } });
  await read(engine, A, [[1, 2]]);
  await engine.close();
  await engine.open();
  await read(engine, A, [[3, 3]]);
  await read(engine, A, [[6, 7]]);
  await replace(engine, A, "2\n", "2\n2b\n2c\n");
  expect(await seen(engine, A)).toEqual({
    hash: hashOf(engine.read("f")),
    lines: [
      [1, 5],
      [8, 9],
    ],
  });
  await read(engine, A);
  await read(engine, A, [[1, 1]]);
  expect((await seen(engine, A))!.lines).toBeUndefined();
});

test("a wrong expectedHash never shows the content of another file", async () => {
  const engine = await start();
  await engine.put("private", "not for you");
  const write = engine.apply((draft) => draft.write("f", bytes(""), { expectedHash: hashOf("not for you") }));
  await expect(write).rejects.toMatchObject({ code: "CONFLICT", message: expect.not.stringContaining("not for you") });
});
