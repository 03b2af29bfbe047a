import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { startInRepository } from "../../support/git.js";
import { needsSandbox } from "../../support/sandbox.js";

const lines = (word: string, sign = "") =>
  Array.from({ length: 40 }, (_, index) => `${sign}the ${word} line number ${index}\n`).join("");
const [OLD, SENT] = [lines("old"), lines("sent")];
const FILE = `top\n${OLD}bottom\n`;
const patch = (body: string) => ({ patch: `*** Begin Patch\n${body}*** End Patch\n` });
const hunk = (summary: string, spans = "-1,42 +1,42") =>
  `--- a/f\n+++ b/f\n@@ ${spans} @@\n top\n\\ ${summary}\n bottom\n`;
const REPLACED = hunk("80 lines that you sent: 40 added, 40 removed");

test.for([
  ["LF", (text: string) => Buffer.from(text)],
  ["CRLF in UTF-16", (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
] as const)("a reply in %s repeats nothing that was sent, and a dry run shows it all", async ([, saved]) => {
  const baton = await startBaton({ files: { f: saved(FILE), other: "x\n" } });
  const client = await baton.connect();
  for (const [tool, args, expected] of [
    ["write_file", { path: "new", content: SENT }, ""],
    ["write_file", { path: "new", content: btoa(SENT), encoding: "base64" }, ""],
    ["edit_files", { edits: ["a", "b/c"].map((path) => ({ op: "write", path, content: SENT })) }, ""],
    ["apply_patch", patch(`*** Add File: new\n${lines("sent", "+")}`), ""],
    ["move_file", { source: "f", destination: "new", copy: true }, ""],
    ["delete_file", { path: "f", confirm: true }, ""],
    [
      "move_file",
      { source: "other", destination: "f", overwrite: true },
      /^f: deleted a file of .*\nother moved to f\n$/,
    ],
    ["str_replace", { path: "f", old_str: OLD, new_str: SENT }, REPLACED],
    ["apply_patch", patch(`*** Update File: f\n@@\n${lines("old", "-")}${lines("sent", "+")}`), REPLACED],
    ["write_file", { path: "f", content: FILE + SENT }, /@@\n\\ 43 lines that you sent: 40 added, 0 removed\n$/],
    [
      "write_file",
      { path: "f", content: SENT, mode: "append" },
      /\n\\ 4\d lines that you sent: 40 added, 0 removed\n$/,
    ],
  ] as const) {
    expect((await client.ok(tool, { ...args, dryRun: true })).diff, tool).toContain("line number 20");
    const { text, structuredContent: data } = await client.call(tool, args);
    const diff = data.diff.replaceAll("\r", "");
    if (typeof expected === "string") expect(diff, tool).toBe(expected);
    else expect(diff, tool).toMatch(expected);
    expect(text, tool).not.toContain("sent line");
    for (const { path } of data.files) expect(text).toContain(path);
    await client.ok("undo", { changeId: data.changeId });
  }
});

test("what the caller could not know is shown", async () => {
  const files = { loose: FILE.replace("number 20", "number 20  "), lost: FILE, quiet: FILE, pattern: FILE };
  const client = await (await startBaton({ files })).connect();
  const { diff } = await client.ok("edit_files", {
    edits: [
      { op: "replace", path: "loose", old_str: OLD, new_str: SENT },
      { op: "write", path: "lost", content: OLD },
      { op: "regex", path: "pattern", pattern: "old( line number 7)", replacement: "new$1" },
      { op: "copy", path: "quiet", destination: "copy" },
      { op: "replace", path: "copy", old_str: "number 39", new_str: "that is last" },
    ],
  });
  for (const line of ["-the old line number 20  ", "-bottom", "+the new line number 7", "+the old line that is last"])
    expect(diff).toContain(`\n${line}\n`);

  const long = await client.ok("write_file", { path: "long", content: OLD.repeat(20) });
  const cut = await client.ok("write_file", { path: "long", content: SENT.repeat(20) });
  expect([long.notes, cut.notes]).toEqual([undefined, [expect.stringContaining("The diff is cut")]]);
  expect(cut.diff).toMatch(/^[^]{5000,6000}\n$/);
});

test("a formatter's change is shown against the text that was sent", async (context) => {
  needsSandbox(context);
  const config = { hooks: { format: [{ command: "grep -v 'number 20'" }] } };
  const client = await (await startBaton({ config })).connect();
  const { diff } = await client.ok("write_file", { path: "f", content: SENT });
  expect(diff.match(/^[+-]the.*/gm)).toEqual(["-the sent line number 20"]);
});

test("a switch, a merge and an undo list their files, and leave a long diff to history", async () => {
  const { repo, client } = await startInRepository({ files: { f: "f\n" } });
  repo.git("branch", "old");
  repo.commit("Long", { long: OLD.repeat(20) });
  let changeId;
  for (const [tool, args] of [
    ["git_branch", { action: "switch", name: "old" }],
    ["git_branch", { action: "merge", name: "main" }],
    ["undo", { ref: "HEAD~1", force: true }],
    ["undo", undefined],
  ] as const) {
    const reply = await client.ok(tool, args ?? { changeId });
    ({ changeId } = reply);
    expect(reply).toMatchObject({ diff: "", files: [{ path: "long" }] });
    expect(reply.notes.filter((note: string) => note.includes("diff"))).toEqual([expect.stringContaining("history")]);
    expect((await client.ok("history", { changeId })).diff).toContain("line number 20");
  }
  expect((await client.ok("undo", { changeId, dryRun: true })).diff).toContain("line number 20");
});

test("an error does not repeat a long name", async () => {
  const client = await (await startBaton({ env: { TOOLSETS: "files,pipeline" } })).connect();
  for (const field of ["id", "tool", "if", "unless"]) {
    const { message } = await client.fails("run_pipeline", { steps: [{ tool: "list_files", [field]: SENT }] });
    expect(message).toBe(`steps[0].${field} must be at most 200 characters.`);
  }
});
