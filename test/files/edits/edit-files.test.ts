import { describe, expect, test } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { numbered } from "../../base/text/arbitraries.js";
import { startBaton } from "../../support/baton.js";
import { editsOn, latin1, PNG, sharedServer } from "./shared-server.js";

const server = sharedServer();
const lines = (startLine: number, endLine: number, content: string, more = {}) => ({
  op: "lines",
  startLine,
  endLine,
  content,
  ...more,
});
const replace = (old_str: string, new_str: string, more = {}) => ({ op: "replace", old_str, new_str, ...more });
const insert = (content: string, place: object) => ({ op: "insert", content, ...place });
const regex = (pattern: string, replacement: string, more = {}) => ({ op: "regex", pattern, replacement, ...more });
const section = (heading: string, content: string) => ({ op: "section", heading, content });
const symbol = (name: string, content: string) => ({ op: "symbol", name, content });

const ABC = "a\nb\nc\n";
const GUIDE = "# Guide\n\n## Setup\n\nOld.\n\n## Use\n\nRun.";
const CART = "class Cart {\n  /** Doc. */\n  total() {\n    return 1;\n  }\n  other() {}\n}\n";
const PYTHON = "class A:\n    @cached\n    def f(self):\n        return 1\n";

describe.each(["\n", "\r\n"])("with the line end %j", (end) => {
  test.each([
    ["lines", ABC, [lines(2, 2, "x\ny")], "a\nx\ny\nc\n"],
    ["deleted lines", ABC, [lines(1, 2, "", { expectedText: "a\nb" })], "c\n"],
    ["an open last line", "a\nb", [lines(2, 2, "x\n"), insert("y", { afterLine: 2 })], "a\nx\ny"],
    ["old line numbers", ABC, [insert("0\n0", { afterLine: 0 }), replace("a\n", ""), lines(3, 3, "C")], "0\n0\nb\nC\n"],
    ["text that an earlier edit made", ABC, [lines(1, 1, "new"), replace("new\nb", "newer")], "newer\nc\n"],
    ["a span", "a [x\ny] b ]\n", [{ op: "span", startText: "[", endText: "]", content: "1\n2" }], "a 1\n2 b ]\n"],
    [
      "a span whose end has trailing space",
      "[\n] \nkeep\n]\n",
      [{ op: "span", startText: "[", endText: "]\n", content: "" }],
      "keep\n]\n",
    ],
    [
      "lines beside a text",
      "  a;\n",
      [insert("up\n", { before: "a" }), insert("down\n", { after: "a" })],
      "up\n  a;\ndown\n",
    ],
    ["words beside a text", "f(a)\n", [insert(", b", { after: "a" })], "f(a, b)\n"],
    ["a regex", ABC, [regex("^([ab])$", "$1\n$1", { flags: "m", expectedMatches: 2 })], "a\na\nb\nb\nc\n"],
    [
      "a section",
      GUIDE,
      [section("Setup", "New.\n"), section("## Use", "Go.\n")],
      GUIDE.replace("Old", "New").replace("Run", "Go"),
    ],
    [
      "a section and its heading",
      GUIDE,
      [section("Setup", "## Install\nIt.")],
      "# Guide\n\n## Install\nIt.\n\n## Use\n\nRun.",
    ],
    ["an empty section", "# A\n\n# B", [section("A", "x"), section("B", "y")], "# A\nx\n\n# B\ny"],
  ])("%s", async (_name, before, edits, after) => {
    const { text } = await server.change(before.replaceAll("\n", end), "edit_files", editsOn(...edits), "f.md");
    expect(text).toBe(after.replaceAll("\n", end));
  });

  test.each([
    ["a.ts", CART, symbol("Cart.total", "  total() {\n    return 2;\n  }\n"), CART.replace("1", "2")],
    ["a.ts", CART, symbol("Cart.total", "total() {\n    return 2;\n  }"), CART.replace("1", "2")],
    ["a.ts", CART, symbol("total", "total() {\n  return 2;\n}"), CART.replace("1", "2")],
    [
      "a.ts",
      CART,
      symbol("total", "  /** New. */\n  sum() {}"),
      "class Cart {\n  /** New. */\n  sum() {}\n  other() {}\n}\n",
    ],
    ["a.ts", CART, symbol("total", ""), "class Cart {\n  other() {}\n}\n"],
    ["a.py", PYTHON, symbol("A.f", "def f(self):\n    return 2\n"), PYTHON.replace("1", "2")],
    ["a.py", PYTHON, symbol("A.f", "@other\ndef f(self):\n    return 1"), PYTHON.replace("cached", "other")],
    [
      "a.py",
      "@a(1)\ndef f(): 1\n",
      symbol("f", "# G.\ndef g(): 2\n@a(2)\ndef f(): 3"),
      "# G.\ndef g(): 2\n@a(2)\ndef f(): 3\n",
    ],
    [
      "a.ts",
      "class A {\n  @m #c() {}\n}\n",
      symbol("#c", "/** C. */\n  #c() { 1 }"),
      "class A {\n  /** C. */\n  @m #c() { 1 }\n}\n",
    ],
    ["a.py", PYTHON, symbol("A.f", "# One.\ndef f(self):\n    return 1"), PYTHON.replace("@", "# One.\n    @")],
    [
      "a.py",
      PYTHON,
      symbol("A.f", "# One.\n@b\ndef f(self):\n    return 1"),
      PYTHON.replace("@cached", "# One.\n    @b"),
    ],
    [
      "a.ts",
      "/** Old. */\n@Auth()\nclass A {}\n",
      symbol("A", "/** New. */\nclass A { x }"),
      "/** New. */\n@Auth()\nclass A { x }\n",
    ],
  ])("a symbol in %s %#", async (name, before, edit, after) => {
    const { text } = await server.change(before.replaceAll("\n", end), "edit_files", editsOn(edit), name);
    expect(text).toBe(after.replaceAll("\n", end));
  });
});

test.each([
  [[lines(1, 2, "x"), lines(2, 3, "y")], "INVALID_ARGUMENT", /Edit 2 .* overlaps edit 1/],
  [[replace("b", "x"), lines(2, 2, "y")], "INVALID_ARGUMENT", /overlaps edit 1/],
  [[{ op: "write", content: ABC }, lines(1, 1, "y")], "INVALID_ARGUMENT", /overlaps edit 1/],
  [[lines(3, 4, "x")], "INVALID_ARGUMENT", /no line 4: .* had 3 lines/],
  [[lines(2, 2, "x", { expectedText: "c" })], "NO_MATCH", /not expectedText/],
  [[{ op: "span", startText: "b", endText: "a", content: "" }], "NO_MATCH", /not after startText/],
  [[{ op: "replace", old_str: "a", content: "b" }], "INVALID_ARGUMENT", /lacks new_str/],
  [[{ op: "delete", startLine: 1 }], "INVALID_ARGUMENT", /startLine does not belong/],
  [[insert("x", { afterLine: 1, after: "a" })], "INVALID_ARGUMENT", /exactly one of/],
  [[regex("(", "")], "INVALID_ARGUMENT", /not a regular expression/],
  [[regex("[ab]", "", { expectedMatches: 1 })], "AMBIGUOUS_MATCH", /lines 1 and 2/],
  [[replace("a", "b", { expectedHash: "0123456789abcdef" })], "CONFLICT", /hash/],
  [[{ op: "delete" }, replace("a", "b")], "NOT_FOUND", /Edit 2/],
])("refusal %#", async (edits, code, message) => {
  expect(await server.refusal(ABC, "edit_files", editsOn(...edits))).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("nothing is applied when any edit fails, and every failure is named", async () => {
  const files = { a: "a", b: "b", c: "c c" };
  const baton = await startBaton({ files });
  const edits = [
    { path: "a", ...replace("a", "A") },
    { path: "new/d", op: "write", content: "d" },
    { path: "b", ...replace("x", "y") },
    { path: "c", ...replace("c", "y") },
  ];
  const error = await (await baton.connect()).fails("edit_files", { edits });
  expect(error.message).toMatch(/Edit 3 \(replace\): NO_MATCH[^]*Edit 4 \(replace\): AMBIGUOUS_MATCH/);
  expect(error.details.failures).toEqual([
    { edit: 3, code: "NO_MATCH" },
    { edit: 4, code: "AMBIGUOUS_MATCH" },
  ]);
  expect(baton.tree()).toEqual(files);
});

test("edits follow a file through copies and moves, and one undo takes all of it back", async () => {
  const files = { "src/a": ABC, old: "x" };
  const baton = await startBaton({ files });
  const client = await baton.connect();
  const edits = [
    { path: "src/a", ...lines(1, 1, "1\n1") },
    { op: "copy", path: "src/a", destination: "copy" },
    { op: "move", path: "src", destination: "lib" },
    { path: "lib/a", ...lines(3, 3, "3") },
    { path: "copy", ...replace("b", "B") },
    { op: "delete", path: "old" },
    { op: "mkdir", path: "empty" },
    { op: "write", path: "src/a", content: "new" },
    { path: "./src/a", ...replace("new", "newer") },
  ];
  const { changeId } = await client.ok("edit_files", { edits });
  expect(baton.tree()).toEqual({ "lib/a": "1\n1\nb\n3\n", copy: "1\n1\nB\nc\n", "empty/": "", "src/a": "newer" });
  await client.ok("undo", { changeId });
  expect(baton.tree()).toEqual(files);
});

test("a syntax warning names the file where it ends up, and none is given for a deleted one", async () => {
  const [moved, deleted] = [server.file("f();\n", "a.ts"), server.file("f();\n", "a.ts")];
  const edits = [
    ...[moved, deleted].map((path) => replace("()", "(", { path })),
    { op: "move", path: moved, destination: "moved.ts" },
    { op: "delete", path: deleted },
  ];
  const { notes } = await server.client.ok("edit_files", { edits });
  expect(notes.filter((note: string) => note.includes("syntax"))).toEqual([expect.stringMatching(/^moved\.ts /)]);
});

test("10,000 edits of one file are applied", async () => {
  const edit = (_: unknown, index: number) =>
    index % 2 === 0
      ? replace(`line ${index + 1}\n`, `row ${index + 1}\n`)
      : lines(index + 1, index + 1, `row ${index + 1}`);
  const { text } = await server.change(
    numbered(10_000),
    "edit_files",
    editsOn(...Array.from({ length: 10_000 }, edit)),
  );
  expect(text).toBe(numbered(10_000, "row"));
});

test("a regex that runs away is stopped, and other writes go on meanwhile", async () => {
  const order: string[] = [];
  const runaway = server.refusal(`${"a".repeat(60)}!`, "edit_files", editsOn(regex("(a+)+$", "")));
  void runaway.then(() => order.push("regex"));
  for (let write = 0; write < 3; write++) await server.change("a", "edit_files", editsOn(replace("a", "b")));
  order.push("writes");
  expect((await runaway).code).toBe("TIMEOUT");
  expect(order).toEqual(["writes", "regex"]);
});

describe("a replace by glob", () => {
  test("changes the text files that it covers, as earlier edits left them, and counts what it skipped", async () => {
    const kept = { ".gitignore": "out/\n", "out/a.ts": "old", "notes.md": "old", "logo.ts": PNG, "none.ts": "x" };
    const baton = await startBaton({
      files: { ...kept, "a.ts": "old old", "deep/b.ts": "x\r\nold\r\n", "gone.ts": "old" },
    });
    const edits = [
      { op: "write", path: "made.ts", content: "old" },
      { op: "delete", path: "gone.ts" },
      replace("old", "new", { glob: "*.ts", expectedMatches: 4 }),
      regex("x\\n(new)", "$1\ny", { glob: "*.ts", path: "deep" }),
    ];
    const reply = await (await baton.connect()).ok("edit_files", { edits });
    expect(baton.tree()).toEqual({ ...kept, "a.ts": "new new", "deep/b.ts": "new\r\ny\r\n", "made.ts": "new" });
    expect(reply).toMatchObject({
      replacements: 5,
      notes: expect.arrayContaining([expect.stringContaining("(binary): logo.ts")]),
    });
  });

  test("reaches large files too, and names those past the limit", async () => {
    const baton = await startBaton({
      files: { large: numbered(50_000), huge: Buffer.alloc(LIMITS.editableBytes + 1, "line 7\n") },
    });
    const { notes } = await (await baton.connect()).ok("edit_files", { edits: [regex("line 7\n", "", { glob: "*" })] });
    expect(baton.read("large")).toBe(numbered(50_000).replace("line 7\n", ""));
    expect(notes).toContain("Skipped 1 file (too large to edit): huge.");
  });

  test("applies a named encoding only to files that are not Unicode", async () => {
    const baton = await startBaton({ files: { old: latin1("thé"), new: "thé" } });
    const edits = [replace("é", "è", { glob: "*", encoding: "windows-1252" })];
    await (await baton.connect()).ok("edit_files", { edits });
    expect(baton.tree()).toEqual({ old: latin1("thè"), new: "thè" });
  });

  test("needs the right expectedMatches, or force, once it is wide", async () => {
    const total = LIMITS.unconfirmedFiles + 1;
    const files = Object.fromEntries(Array.from({ length: total }, (_, index) => [`${index}.txt`, "old"]));
    const baton = await startBaton({ files: { ...files, ".env": "old" } });
    const client = await baton.connect();
    const call = (more = {}) => ({ edits: [replace("old", "new", { glob: "**", ...more })] });
    expect(await client.fails("edit_files", call())).toMatchObject({
      code: "GUARDED",
      suggestion: expect.stringContaining(`expectedMatches: ${total}`),
    });
    expect((await client.fails("edit_files", call({ expectedMatches: 3 }))).code).toBe("AMBIGUOUS_MATCH");
    expect((await client.fails("edit_files", call({ glob: "*.md" }))).code).toBe("NO_MATCH");
    expect((await client.ok("edit_files", { ...call(), force: true, dryRun: true })).replacements).toBe(total);
    await client.ok("edit_files", call({ expectedMatches: total }));
    expect([baton.read("0.txt"), baton.read(".env")]).toEqual(["new", "old"]);
  });
});

test("files that are edited and then moved with their folder are reported where they end up, and history shows the move", async () => {
  const baton = await startBaton({ files: { "old/in/a.txt": "a\n" } });
  const client = await baton.connect();
  const { files } = await client.ok("edit_files", {
    edits: [
      replace("a", "b", { path: "old/in/a.txt" }),
      { op: "move", path: "old", destination: "new" },
      { op: "write", path: "old/in/a.txt", content: "c\n" },
      { op: "mkdir", path: "empty" },
    ],
  });
  const hashOf = async (path: string) => (await client.ok("read_file", { path })).hash;
  expect(files).toEqual([
    { path: "empty", action: "created", hash: null },
    { path: "new", from: "old", action: "moved", hash: null },
    { path: "new/in/a.txt", action: "changed", hash: await hashOf("new/in/a.txt") },
    { path: "old/in/a.txt", action: "created", hash: await hashOf("old/in/a.txt") },
  ]);
  const [{ paths }] = (await client.ok("history")).changes;
  expect(paths.toSorted()).toEqual(["empty", "new", "old", "old/in/a.txt"]);
});
