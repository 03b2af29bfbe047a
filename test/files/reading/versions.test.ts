import { expect, test } from "vitest";
import { startInRepository } from "../../support/git.js";
import { needs } from "../../support/programs.js";
import { numberedLines, serve } from "./served.js";

test("ref reads a file as it was, even when it is gone", async (context) => {
  needs(context, "git");
  const { repo, client } = await startInRepository({ files: { "a.txt": numberedLines(3), ".env": "A=1" } });
  repo.git("rm", "--quiet", "a.txt");
  expect(await client.ok("read_file", { path: "a.txt", ref: "HEAD", tail: 1 })).toMatchObject({ content: "line 3\n" });
  expect((await client.fails("read_file", { path: ".env", ref: "HEAD" })).code).toBe("PROTECTED_PATH");
});

test.for([
  ["read_file", { path: "a" }],
  ["read_file", { path: "a", maxLines: 1 }],
  ["read_files", { paths: ["a"] }],
])("after %s %j, replacing a file that changed since is a conflict", async ([tool, args]: any) => {
  const { baton, client } = await serve({ a: "one\ntwo\n" });
  const write = { path: "a", content: "mine\nalone\n", agent: "builder" };
  await client.ok(tool, { ...args, agent: "builder" });
  baton.write({ a: "one\ntheirs\n" });
  expect((await client.fails("write_file", write)).code).toBe("CONFLICT");
  await client.ok("read_file", { path: "a", agent: "builder" });
  await client.ok("write_file", write);
});

test("file_info tells who changed a file last, and when that is no longer so", async () => {
  const { baton, client } = await serve();
  const lastChange = async () => (await client.ok("file_info", { paths: ["a"] })).files[0].lastChange;
  const { changeId } = await client.ok("write_file", { path: "a", content: "one", agent: "builder" });
  const change = { changeId, agent: "builder", principal: "owner", tool: "write_file", time: expect.any(String) };
  expect(await lastChange()).toEqual(change);
  baton.write({ a: "two" });
  expect(await lastChange()).toEqual({ ...change, changedOutsideSince: true });
});
