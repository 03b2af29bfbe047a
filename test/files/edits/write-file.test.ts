import { truncateSync } from "node:fs";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { numbered } from "../../base/text/arbitraries.js";
import { editsOn, latin1, PNG, sharedServer, withPath } from "./shared-server.js";

const server = sharedServer();
const write = (before: string | Uint8Array, content: string, more = {}, name?: string) =>
  server.change(before, "write_file", withPath({ content, ...more }), name);
const refusal = (before: string | Uint8Array, content: string, more = {}, name?: string) =>
  server.refusal(before, "write_file", withPath({ content, ...more }), name);

test.each(["", "&lt;b&gt;", "[1]", "a\r\nb\n日本", "\ufeffa"])("a new file holds exactly %j", async (content) => {
  const path = `new/${content.length}/deep/f.txt`;
  const { files } = await server.client.ok("write_file", { path, content, mode: "create" });
  expect(server.baton.read(path)).toBe(content);
  expect(files).toContainEqual(expect.objectContaining({ path, hash: expect.stringMatching(/^[\da-f]{16}$/) }));
});

describe("a file that exists", () => {
  test("keeps its CRLF and BOM, and the reply says so", async () => {
    expect(await write("\ufeffa\r\n", "x\ny\n")).toMatchObject({
      text: "\ufeffx\r\ny\r\n",
      notes: expect.stringContaining("CRLF line ends and BOM"),
    });
    expect((await write("\ufeffa\n", "\ufeffb\n")).text).toBe("\ufeffb\n");
  });

  test("keeps each line's own ending where they are mixed", async () => {
    expect((await write("a\r\nb\nc\r\nd\n", "a\nb\nC\nd\n")).text).toBe("a\r\nb\nC\r\nd\n");
  });

  test("keeps its encoding, unless another is named", async () => {
    expect((await write(latin1("café\n"), "thé\n")).bytes).toEqual(latin1("thé\n"));
    expect((await refusal(latin1("café\n"), "日本\n")).code).toBe("ENCODING");
    expect(await write(latin1("café\n"), "日本\n", { encoding: "utf-8" })).toMatchObject({
      text: "日本\n",
      notes: expect.stringContaining("now in utf-8"),
    });
  });

  test("takes exact bytes as base64", async () => {
    expect((await write("\ufeffa\r\n", PNG.toString("base64"), { encoding: "base64" })).bytes).toEqual(PNG);
    expect((await refusal("a", "data:image/png;base64,AAAA", { encoding: "base64" })).code).toBe("INVALID_ARGUMENT");
  });

  test("is not replaced in mode create, by text when it is binary, or by U+FFFD for a stray byte", async () => {
    expect((await refusal("a", "b", { mode: "create" })).code).toBe("ALREADY_EXISTS");
    expect((await refusal(PNG, "b")).code).toBe("NOT_TEXT");
    expect((await refusal("%PDF-1.4", "b", {}, "a.pdf")).code).toBe("NOT_TEXT");
    expect((await refusal(Buffer.of(0xc3, 0xa9, 0xff), "é\ufffd!")).code).toBe("ENCODING");
  });
});

describe("append", () => {
  const append = { mode: "append" };

  test("adds nothing of its own", async () => {
    expect(await write("one", "two", append)).toMatchObject({
      text: "onetwo",
      diff: expect.stringContaining("+onetwo"),
    });
  });

  test("follows the file's encoding and line ends, with no second BOM", async () => {
    const saved = (text: string) => iconv.encode(text, "utf-16le", { addBOM: true });
    expect((await write(saved("a\r\n"), "é\n", append)).bytes).toEqual(saved("a\r\né\r\n"));
    const longAscii = numbered(2_000);
    expect((await write(latin1(`${longAscii}café\n`), "thé\n", append)).bytes.subarray(-9)).toEqual(
      latin1("café\nthé\n"),
    );
  });

  test("works past the size of a file to edit", async () => {
    const path = server.file(numbered(2_000));
    truncateSync(server.baton.path(path), LIMITS.editableBytes + 1);
    expect((await server.client.fails("str_replace", { path, old_str: "a", new_str: "b" })).code).toBe("TOO_LARGE");
    await server.client.ok("write_file", { path, content: "end", ...append });
    expect(
      server.baton
        .bytes(path)
        .subarray(LIMITS.editableBytes + 1)
        .toString(),
    ).toBe("end");
  });
});

describe("guards", () => {
  const CODE = "function a() {\n  one();\n  two();\n  three();\n}\n";

  test("keeping under a fifth of a sizeable file needs force", async () => {
    expect((await refusal(numbered(300), "x\n")).code).toBe("GUARDED");
    expect((await server.refusal(numbered(300), "edit_files", editsOn({ op: "write", content: "" }))).code).toBe(
      "GUARDED",
    );
    expect((await write(numbered(300), "x\n", { force: true })).text).toBe("x\n");
    expect((await write(numbered(30), "x\n")).text).toBe("x\n");
  });

  test("dropping lines that a partial read never showed needs force, until they are read", async () => {
    const { client, baton } = server;
    const path = server.file(numbered(900));
    const { content } = await client.ok("read_file", { path });
    const args = { path, content: content.replace("line 1\n", "first\n") };
    expect(await client.fails("write_file", args)).toMatchObject({
      code: "GUARDED",
      message: expect.stringMatching(/700 lines .* from line 201/),
    });
    await client.ok("read_file", { path, startLine: 201, maxLines: 700 });
    await client.ok("write_file", args);
    expect(baton.read(path)).toBe(args.content);
  });

  test.each([
    "// ... rest of the code unchanged ...",
    "# ... existing code ...",
    "/* remaining methods stay the same */",
    "{/* rest of component */}",
    "<!-- omitted for brevity -->",
    "[Rest of the document unchanged]",
    "// ...",
  ])("the placeholder %s in place of code needs force", async (placeholder) => {
    const content = `function a() {\n  zero();\n  ${placeholder}\n}\n`;
    expect(await refusal(CODE, content)).toMatchObject({
      code: "GUARDED",
      message: expect.stringContaining(placeholder),
    });
    const edit = { old_str: "  two();\n  three();", new_str: placeholder };
    expect((await server.refusal(CODE, "str_replace", withPath(edit))).code).toBe("GUARDED");
    expect((await write(CODE, content, { force: true })).text).toBe(content);
  });

  test.each([
    [CODE, `// ... rest of the code unchanged\n${CODE}`],
    [`// ...\n${CODE}`, "function b() {}\n// ...\n"],
    [CODE, "// Returns the rest of the list.\nconst f = (...rest) => rest;\n"],
    [CODE, "# The existing code calls this twice\ndef f():\n    ...\n"],
  ])("a comment that replaces nothing is no placeholder %#", async (before, content) => {
    expect((await write(before, content)).text).toBe(content);
  });

  test.each([".github/workflows/ci.yml", "Dockerfile.dev", "compose.yaml", "app/build.gradle.kts", "Makefile"])(
    "a change to %s is pointed out",
    async (name) => {
      expect((await write("a: 1\n", "a: 2\n", {}, name)).notes).toMatch(/CI, Docker or build files/);
    },
  );
});

test("overwriting what another agent changed is a conflict, also after a replace elsewhere", async () => {
  const [a, b] = [await server.baton.connect({ agent: "a" }), await server.baton.connect({ agent: "b" })];
  const path = server.file(numbered(99));
  await a.ok("read_file", { path });
  await b.ok("str_replace", { path, old_str: "line 1\n", new_str: "by b\n" });
  await a.ok("str_replace", { path, old_str: "line 90", new_str: "by a" });
  const error = await a.fails("write_file", { path, content: numbered(99) });
  expect(error).toMatchObject({ code: "CONFLICT", message: expect.stringContaining("+by b") });
  for (const edit of [
    { op: "lines", startLine: 500, endLine: 500, content: "x" },
    { op: "span", startText: "by b", endText: "line 2\n", content: "x" },
    { op: "delete" },
  ]) {
    expect((await a.fails("edit_files", editsOn(edit)(path))).code).toBe("CONFLICT");
  }
  await a.ok(
    "edit_files",
    editsOn({ op: "lines", startLine: 2, endLine: 2, content: "x", expectedHash: error.details.currentHash })(path),
  );
  expect(server.baton.read(path)).toMatch(/^by b\nx\n[^]*by a/);
});
