import { expect, test } from "vitest";
import { type Declaration, outlineOf } from "../../../src/files/syntax/syntax.js";
import { SOURCES } from "../syntax/sources.js";
import { editsOn, sharedServer } from "./shared-server.js";

const server = sharedServer();

const SHARED_LINES = {
  "a.ts":
    "export const lo = 1, hi = 9;\nconst x = 1, // one\n  y = [\n    2,\n  ], z = 3;\nclass A { m() {} n() {} }\n",
  "b.ts": "const o = {\r\n  f() {}, /* f */\r\n  g() {\r\n  }, h() {},\r\n};\r\n",
  "a.py": "A = 1; B = 2\nC = 3  # seconds\n",
  "a.json": '{\n  "a": 1,\n  "b": { "c": [\n    2\n  ], "d": 3 }\n}\n',
  "a.yaml": "steps:\n  - name: a # first\n    with: { b: 1, c: 2 }\n",
  "a.gradle": "plugins { id 'java' }; repositories { maven { url 'x' } }\n",
};

const namesOf = (declarations: readonly Declaration[], prefix = ""): string[] =>
  declarations.flatMap(({ name, startLine, children }) => [
    `${prefix}${name}@${startLine}`,
    ...namesOf(children, `${prefix}${name}.`),
  ]);

test.each(Object.entries({ ...SOURCES, ...SHARED_LINES }))(
  "writing back each symbol of %s as it was read changes nothing",
  async (file, text) => {
    const path = server.file(text, file);
    const edits: object[] = [];
    for (const name of namesOf((await outlineOf(path, text)).declarations)) {
      edits.push({
        op: "symbol",
        path,
        name,
        content: (await server.client.ok("read_file", { path, symbol: name })).content,
      });
    }
    expect((await server.client.ok("edit_files", { edits })).diff).toBe("");
    expect(server.baton.read(path)).toBe(text);
  },
);

test("a read leaves out the other code on a symbol's line, and says so", async () => {
  const path = server.file(SHARED_LINES["a.ts"], "a.ts");
  expect(await server.client.ok("read_file", { path, symbol: "hi" })).toMatchObject({
    content: "hi = 9;\n",
    notes: [expect.stringContaining("shares a line")],
  });
  expect((await server.client.ok("read_file", { path, symbol: "y", view: "numbered" })).content).toBe(
    "3\t  y = [\n4\t    2,\n5\t  ]\n",
  );
});

test.each([
  ["a.py", "C = 3  # seconds\n", "C", "C = 4  # minutes", "C = 4  # minutes\n"],
  ["a.py", "C = 3  # seconds\n", "C", 'C = " #"', 'C = " #"  # seconds\n'],
  ["a.json", '{\n"a": 1,\n"b": 2}', "a", '"a": 5', '{\n"a": 5,\n"b": 2}'],
  ["a.js", "class A {\n/** N. */\n#n = 1;\n}", "#n", "#n = 2;", "class A {\n/** N. */\n#n = 2;\n}"],
])(
  "in %s, what stands around a symbol stays unless the content has its own (%#)",
  async (file, before, name, content, after) => {
    expect((await server.change(before, "edit_files", editsOn({ op: "symbol", name, content }), file)).text).toBe(
      after,
    );
  },
);

test.each([
  ["a.go", "package p\n\ntype P struct {\n\tX, Y int\n}\n", "P.X", "X float64", "also held Y."],
  ["a.c", "int a = 1, b = 2;\n", "a", "int a = 3;", "also held b = 2."],
])("an edit in %s names what else the declaration held", async (file, before, name, content, note) => {
  const { notes } = await server.change(before, "edit_files", editsOn({ op: "symbol", name, content }), file);
  expect(notes).toContain(note);
});

test("decorators that cannot be placed after a new comment are said to be gone", async () => {
  const edit = editsOn({ op: "symbol", name: "f", content: "# New.\ndef g(): 2" });
  const { text, notes } = await server.change("@guard\ndef f(): 1\n", "edit_files", edit, "a.py");
  expect([text, notes]).toEqual(["# New.\ndef g(): 2\n", expect.stringContaining("decorators of f")]);
});
