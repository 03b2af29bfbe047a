import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";

const pathsIn = ({ changes }: any) => changes.map(({ paths }: any) => paths.join());

async function sample() {
  const baton = await startBaton({ files: { "docs/old.md": "old", "back.md": "b" } });
  const client = await baton.connect({ agent: "anna" });
  await client.ok("write_file", { path: "src/a.ts", content: "a\n" });
  await client.ok("write_file", { path: "src-old/b.ts", content: "b\n", agent: "bob" });
  await client.ok("delete_file", { path: "docs/old.md", confirm: true });
  await client.ok("delete_file", { path: "back.md", confirm: true });
  await client.ok("undo", { path: "back.md" });
  const edits = ["docs/x.md", "src/hidden.ts"].map((path) => ({ op: "write", path, content: `${path}\n` }));
  const mixed = await client.ok("edit_files", { edits });
  return { baton, client, mixed };
}

test("lists changes newest first, by path, author or deletion, with the space used", async () => {
  const { client, mixed } = await sample();
  const all = await client.ok("history");
  expect(all.changes[0]).toMatchObject({
    changeId: mixed.changeId,
    agent: "anna",
    principal: "owner",
    tool: "edit_files",
  });
  expect(all.changes[1].undoes).toBe(all.changes[2].changeId);
  expect(all.space).toEqual({ changes: 6, bytes: expect.any(Number) });
  expect(pathsIn(await client.ok("history", { path: "src" }))).toEqual(["src/hidden.ts", "src/a.ts"]);
  expect(pathsIn(await client.ok("history", { by: "bob" }))).toEqual(["src-old/b.ts"]);
  expect(pathsIn(await client.ok("history", { deleted: true }))).toEqual(["docs/old.md"]);

  const first = await client.ok("history", { limit: 4 });
  const second = await client.ok("history", { limit: 4, cursor: first.nextCursor });
  expect([...first.changes, ...second.changes]).toEqual(all.changes);
  expect([first.truncated, second.truncated]).toEqual([true, undefined]);
});

test("a file's history holds the move of its folder", async () => {
  const { client } = await sample();
  const { changeId } = await client.ok("move_file", { source: "src", destination: "lib" });
  expect((await client.ok("history", { path: "lib/a.ts" })).changes).toMatchObject([{ changeId, paths: ["lib"] }]);
});

test("a narrowed credential learns nothing of other paths", async () => {
  const { baton, client, mixed } = await sample();
  const narrow = await baton.connect({ role: "reader", paths: ["docs"] });
  const seen = await narrow.ok("history");
  expect(pathsIn(seen)).toEqual(["docs/x.md", "docs/old.md"]);
  expect(seen.space).toBeUndefined();
  const detail = await narrow.ok("history", { changeId: mixed.changeId });
  expect(detail.diff).toContain("+docs/x.md");
  expect(JSON.stringify(detail)).not.toContain("hidden");
  const [{ changeId }] = (await client.ok("history", { by: "bob" })).changes;
  expect((await narrow.fails("history", { changeId })).code).toBe("NOT_FOUND");
});

test("a path that has been closed since is closed in the history too", async () => {
  const { baton, mixed } = await sample();
  const closed = await (await startBaton({ beside: baton, env: { PROTECTED_PATHS: "hidden.ts" } })).connect();
  for (const args of [{}, { changeId: mixed.changeId }])
    expect((await closed.call("history", args)).text).not.toContain("hidden");
});

test("a long diff comes in pages that add up to all of it", async () => {
  const client = await (await startBaton()).connect();
  const lines = Array.from({ length: 5_000 }, (_, n) => `line "${n}" of a long file\n`);
  await client.ok("write_file", { path: "long", content: "an earlier line\n".repeat(1_000) });
  const { changeId, notes } = await client.ok("write_file", { path: "long", content: lines.join("") });
  expect(notes.join()).toContain("history");
  const pages = [await client.ok("history", { changeId })];
  while (pages.at(-1).nextCursor) pages.push(await client.ok("history", { changeId, cursor: pages.at(-1).nextCursor }));
  expect(pages.length).toBeGreaterThan(2);
  expect(pages.map(({ diff }) => diff).join("")).toContain(lines.map((line) => `+${line}`).join(""));
});

test("a purge of one file in a larger change does not read as if nothing went", async () => {
  const baton = await startBaton();
  const edits = ["leak.md", "other.md"].map((path) => ({ op: "write", path, content: `Text of ${path}` }));
  await (await baton.connect()).ok("edit_files", { edits });
  expect((await baton.command("history", "purge", "--all", "leak.md")).stdout).toContain("Purged its versions");
});

test("the commands list, undo and purge beside a running server", async () => {
  const { baton, client, mixed } = await sample();
  expect((await baton.command("history", "--deleted")).stdout).toMatch(
    /^ch-3-\w+ .* anna \(owner\) +delete_file +docs\/old\.md\n/,
  );
  expect((await baton.command("history", "--change", mixed.changeId)).stdout).toContain("+docs/x.md");
  expect((await baton.command("undo", "--path", "docs/old.md")).exitCode).toBe(0);
  expect(baton.read("docs/old.md")).toBe("old");
  expect((await baton.command("history", "purge")).exitCode).not.toBe(0);
  expect((await baton.command("history", "purge", "--all")).stdout).toContain("Purged 7 changes");
  expect(await client.ok("history")).toEqual({ changes: [], space: { changes: 0, bytes: 0 } });
});
