import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { sharedServer } from "./shared-server.js";

const server = sharedServer();

test("a file that was touched but not changed may be overwritten", async () => {
  const path = server.file("a\n");
  await server.client.ok("read_file", { path });
  utimesSync(server.baton.path(path), 1, 1);
  await server.client.ok("write_file", { path, content: "b\n" });
  expect(server.baton.read(path)).toBe("b\n");
});

test("two unlabelled chats on one token, with a new session for each call, do not overwrite each other", async () => {
  const path = server.file("a\n");
  const session = () => server.baton.connect({ name: "chats" });
  await (await session()).ok("read_file", { path });
  await (await session()).ok("read_file", { path });
  await (await session()).ok("write_file", { path, content: "first\n" });
  expect((await (await session()).fails("write_file", { path, content: "second\n" })).code).toBe("CONFLICT");
});

test("a write is undone once, and not after another agent edited its lines", async () => {
  const [a, b] = [await server.baton.connect({ agent: "a" }), await server.baton.connect({ agent: "b" })];
  const path = server.file("0\n");
  const first = await a.ok("write_file", { path, content: "1\n" });
  await a.ok("undo", { changeId: first.changeId });
  await a.ok("undo", { changeId: first.changeId });
  expect(server.baton.read(path)).toBe("0\n");

  const second = await a.ok("str_replace", { path, old_str: "0", new_str: "2" });
  const later = await b.ok("str_replace", { path, old_str: "2", new_str: "3" });
  const error = await a.fails("undo", { changeId: second.changeId });
  expect(error).toMatchObject({ code: "CONFLICT", message: expect.stringContaining(later.changeId) });
});

test("a requestId repeats a result only for the same arguments", async () => {
  const path = server.file("");
  for (const content of ["a", "a", "b"])
    await server.client.ok("write_file", { path, content, mode: "append", requestId: "r" });
  expect(server.baton.read(path)).toBe("ab");
});
