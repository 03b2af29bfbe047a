import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";

test("a regex that runs out of stack is refused with the cause, and with advice that works", async () => {
  const text = "漢".repeat(5_000_000);
  const baton = await startBaton({ files: { "long.txt": text } });
  const client = await baton.connect();
  const edit = (pattern: string) => ({
    edits: [{ op: "regex", path: "long.txt", pattern, replacement: "x" }],
    force: true,
  });

  expect(await client.fails("edit_files", edit("((((a|漢))))*$"))).toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringContaining("ran out of stack in long.txt"),
    suggestion: expect.stringContaining("character class"),
  });
  expect(baton.read("long.txt") === text).toBe(true);

  await client.ok("edit_files", edit("^[a漢]*$"));
  expect(baton.read("long.txt")).toBe("x");
});

test("a pattern that is too large to compile is refused with the cause", async () => {
  const client = await (await startBaton({ files: { "a.txt": "漢" } })).connect();
  const edits = [{ op: "regex", path: "a.txt", pattern: "漢".repeat(40_000), replacement: "x" }];
  expect(await client.fails("edit_files", { edits })).toMatchObject({
    code: "INVALID_ARGUMENT",
    message: expect.stringContaining("too large"),
  });
});
