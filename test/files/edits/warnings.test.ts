import { describe, expect, test } from "vitest";
import { numberedLines } from "../reading/served.js";
import { editsOn, sharedServer, withPath } from "./shared-server.js";

const server = sharedServer();
const strict = sharedServer({ STRICT_EDITS: "true" });

describe("gutting a file", () => {
  const BODY = numberedLines(300);
  const LONG = `# A\n${BODY}`;
  const patch = (text: (path: string) => string) => (path: string) => ({
    patch: `*** Begin Patch\n${text(path)}*** End Patch\n`,
  });
  const lines = (startLine: number, endLine: number) => ({ op: "lines", startLine, endLine, content: "" });

  test.each<[string, string, (path: string) => object]>([
    ["str_replace", "str_replace", withPath({ old_str: LONG, new_str: "x\n" })],
    ["lines", "edit_files", editsOn(lines(1, 298))],
    ["many small edits", "edit_files", editsOn(lines(1, 100), lines(101, 200), lines(201, 298))],
    ["a span", "edit_files", editsOn({ op: "span", startText: "# A", endText: "line 299", content: "" })],
    ["a section", "edit_files", editsOn({ op: "section", heading: "A", content: "x" })],
    ["a glob", "edit_files", (glob) => ({ edits: [{ op: "regex", glob, pattern: "line[^]*", replacement: "" }] })],
    ["a delete and a write", "edit_files", editsOn({ op: "delete" }, { op: "write", content: "x" })],
    ["an edit and a write", "edit_files", editsOn(lines(1, 200), { op: "write", content: numberedLines(40) })],
    [
      "an edit and a move",
      "edit_files",
      (path) => editsOn(lines(1, 298), { op: "move", destination: `${path}2` })(path),
    ],
    ["a hunk", "apply_patch", patch((path) => `*** Update File: ${path}\n@@\n${BODY.replaceAll("line", "-line")}`)],
    [
      "a patch that adds it anew",
      "apply_patch",
      patch((path) => `*** Delete File: ${path}\n*** Add File: ${path}\n+x\n`),
    ],
    ["a move over it", "move_file", (destination) => ({ source: "small", destination, overwrite: true })],
  ])("by %s is warned of, or with STRICT_EDITS refused", async (_, tool, args) => {
    for (const { baton } of [server, strict]) baton.write({ small: "x" });
    const path = server.file(LONG, "f.md");
    const { notes, changeId } = await server.client.ok(tool, args(path));
    expect(notes).toContainEqual(expect.stringMatching(/under a fifth of case\d+\/f\.md.*undo/));
    await server.client.ok("undo", { changeId });
    expect(server.baton.read(path)).toBe(LONG);

    expect((await strict.refusal(LONG, tool, args, "f.md")).code).toBe("GUARDED");
    await strict.client.ok(tool, { ...args(strict.file(LONG, "f.md")), force: true });
  });

  test("counts lines too", async () => {
    expect((await server.change("a\n".repeat(100), "edit_files", editsOn(lines(1, 99)))).notes).toContain("a fifth");
  });

  test.each<[string, string, (path: string) => object]>([
    ["a small file", numberedLines(50), editsOn(lines(1, 49))],
    ["half of a file", LONG, editsOn(lines(1, 150))],
    [
      "a stub where it was",
      LONG,
      (path) => editsOn({ op: "move", destination: `${path}2` }, { op: "write", content: "x" })(path),
    ],
  ])("is not what happens to %s", async (_, content, args) => {
    expect((await strict.change(content, "edit_files", args)).notes).toBe("");
  });
});

describe("the balance of a file that has no grammar", () => {
  const BUILD = "dependencies {\n  implementation('a:b:1') // :)\n}\n";
  const adding = async (code: string, name = "build.gradle") =>
    (await server.change(BUILD, "str_replace", withPath({ old_str: "{\n", new_str: `{\n${code}\n` }), name)).notes;

  test.each([
    ["build.gradle", "}", 'line 4, column 1: unmatched "}"'],
    ["a.groovy", "if (a) {", 'line 1, column 14: unclosed "{"'],
    ["Jenkinsfile", "sh([1)", 'line 2, column 6: unmatched ")"'],
    ["build.gradle.kts", 'id("a)', "line 2, column 4: unclosed string"],
    ["a.swift", "/* a", "line 2, column 1: unclosed comment"],
    ["a.kt", "/* a /* b */", "line 2, column 1: unclosed comment"],
    ["a.scala", "f('a, 'b", 'line 4, column 1: unmatched "}"'],
    ["b.swift", 'a = "\\(b)', "line 2, column 5: unclosed string"],
  ])("is checked in %s", async (name, code, fault) => {
    expect(await adding(code, name)).toContain(fault);
  });

  test.each([
    `a = "\${b.split("(")}" + '}' + "\\"{"`,
    "a = b.replaceAll(/\\(it's/, '') / (2 / c)",
    `a = """\n{ it's\n""" + $/ ( /$`,
    "fun `it's (fine`() {}",
  ])("holds in %s", async (code) => {
    expect(await adding(code)).not.toContain("syntax");
  });

  test.each([
    ["c.groovy", "/* src/*.java ( */"],
    ["c.scala", "f('sym, '(', '\\'', '{ a }) /* a /* b */ it's ( */"],
    ["d.scala", 'a = s"${b.map { c => "}" }} $${" + "${" + """\\ "(""""'],
    ["c.kt", "/* a /* b */ it's ( */"],
    ["d.kt", 'a = "$${b.let { "(" }}" + """${"""("""}\\""" + \'"\''],
    ["e.kt", 'a = $$"${b:http://c} $${d("(")}" + $$"""${e%/*}"""'],
    ["e.scala", `a = s"$$\${if (b) "(" else "c"}" + f(<a href='http://d/e'>f</a>)`],
    ["d.groovy", "a = \"${b ? /it's/ : ''}\"; return /\\(c/"],
    ["e.swift", "a.split(separator: /,\\(/); b(/, 1) / 2"],
    ["c.swift", 'a = "\\(b["("] ?? "it\'s")" + """\n\\""" (\n"""'],
    ["d.swift", 'a = #"(\\"# + ##""#("## + #/"(/#; b(1, /) + (2 / 3); c(/"\\(/) /* /* */ ( */'],
    ["c.dart", "a = r'(\\' + '${b['(']}' /* /* */ ( */"],
    ["c.zig", "a = \\\\ it's (\nb = c/*d"],
  ])("holds by the rules of %s in %s", async (name, code) => {
    expect(await adding(code, name)).not.toContain("syntax");
  });
});

describe("text under the name of a document", () => {
  test.each([
    ["write_file", { path: "Reply.docx", content: "Dear" }, "Reply.md"],
    ["write_file", { path: "a.XLSX", content: "a,b", mode: "append" }, "a.csv"],
    ["edit_files", { edits: [{ op: "write", path: "a.pptx", content: "Hello" }] }, "a.md"],
    ["apply_patch", { patch: "*** Begin Patch\n*** Add File: a.pdf\n+Hello\n*** End Patch\n" }, "a.md"],
  ])("is refused by %s, with what to write instead", async (tool, args, instead) => {
    expect(await server.client.fails(tool, args)).toMatchObject({
      code: "NOT_TEXT",
      suggestion: expect.stringContaining(instead),
    });
  });

  test("gets a note where it may be meant", async () => {
    for (const [tool, args] of [
      ["write_file", { path: "drawn.pdf", content: "%PDF-1.4" }],
      ["write_file", { path: "table.xls", content: "<table></table>" }],
      ["write_file", { path: "plots.ipynb", content: "print(1)" }],
      ["write_file", { path: "logo.png", content: "iVBORw0K" }],
      ["move_file", { source: server.file("Dear"), destination: "moved.docx" }],
    ] as const) {
      expect((await server.client.ok(tool, args)).notes).toEqual([expect.stringContaining("holds plain text")]);
    }
  });
});
