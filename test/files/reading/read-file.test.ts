import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { needsPosix } from "../../support/programs.js";
import { docx, paragraph, pdf, styled } from "../documents/samples.js";
import { numberedLines, PNG, serve, utf16 } from "./served.js";

const hashOf = (content) => createHash("sha256").update(content).digest("hex").slice(0, 16);

describe("windows", () => {
  test("a small file comes back unharmed in both forms", async () => {
    const source = "# Title\n\n```ts\nconst a = 1;\n```\n";
    const { client } = await serve({ "a.md": source });
    const result = await client.call("read_file", { path: "./a.md" });
    const facts = { hash: hashOf(source), startLine: 1, endLine: 5, totalLines: 5, encoding: "utf-8" };
    expect(result.structuredContent).toEqual({ path: "a.md", content: source, truncated: false, ...facts });
    expect(result.text).toBe(`a.md (5 lines, hash ${facts.hash})\n${source}`);
  });

  test("an empty file says so", async () => {
    const { client } = await serve({ empty: "", marked: "\ufeff" });
    for (const args of [{ path: "empty" }, { path: "marked" }, { path: "empty", tail: 3 }]) {
      const result = await client.call("read_file", args);
      expect(result.structuredContent).toMatchObject({ content: "", totalLines: 0, truncated: false });
      expect(result.text).toContain("empty.");
    }
  });

  test("a last line counts with or without its line break", async () => {
    const { client } = await serve({ closed: "a\nb\n", open: "a\nb" });
    const last = { startLine: 2, endLine: 2, totalLines: 2 };
    expect(await client.ok("read_file", { path: "closed", tail: 1 })).toMatchObject({ content: "b\n", ...last });
    expect(await client.ok("read_file", { path: "open", tail: 1 })).toMatchObject({ content: "b", ...last });
    expect((await client.ok("read_file", { path: "open", tail: 9 })).content).toBe("a\nb");
    const error = await client.fails("read_file", { path: "closed", startLine: 3 });
    expect(error).toMatchObject({ code: "INVALID_ARGUMENT", message: expect.stringContaining("has 2 lines") });
  });

  test("a window says how to read on, and only the numbered view has numbers", async () => {
    const { client } = await serve({ a: numberedLines(2_500) });
    const first = await client.call("read_file", { path: "a" });
    expect(first.structuredContent).toMatchObject({ endLine: 200, totalLines: 2_500, truncated: true, nextLine: 201 });
    expect(first.text).toContain("startLine 201");
    const numbered = await client.ok("read_file", { path: "a", startLine: 9, maxLines: 2, view: "numbered" });
    expect(numbered.content).toBe("9\tline 9\n10\tline 10\n");
    const most = await client.ok("read_file", { path: "a", maxLines: 5_000 });
    expect(most).toMatchObject({ endLine: 2_000, notes: [expect.stringContaining("lowered")] });
  });

  test("a tail that does not fit keeps the end", async () => {
    const { client } = await serve({ a: `${"some words ".repeat(100)}\n`.repeat(99) + "the end\n" });
    const read = await client.ok("read_file", { path: "a", tail: 90 });
    expect(read.endLine).toBe(100);
    expect(read.notes).toEqual([
      `There was room for only the last ${101 - read.startLine} lines. For earlier ones, give a startLine below ${read.startLine}.`,
    ]);
  });

  test("a line of 5 MB is cut between characters, and offset continues it", async () => {
    const { client } = await serve({ a: `first\nx${"😀".repeat(1_250_000)}\nlast\n` });
    const read = await client.ok("read_file", { path: "a" });
    expect(read).toMatchObject({ content: `first\n`, nextLine: 2 });
    const long = await client.ok("read_file", { path: "a", startLine: 2 });
    expect(long).toMatchObject({ content: `x${"😀".repeat(999)}`, nextOffset: 7 + 4 * 999, nextLine: 3 });
    const rest = await client.ok("read_file", { path: "a", offset: long.nextOffset + 1 });
    expect(rest.content).toMatch(/^(😀){5000,}$/u);
    expect(rest.nextOffset).toBe(long.nextOffset + Buffer.byteLength(rest.content));
  });

  test("dense text gets a smaller page", async () => {
    const { client } = await serve({ a: `${"3q2+7w".repeat(12)}\n`.repeat(2_000) });
    expect((await client.ok("read_file", { path: "a", maxLines: 2_000 })).content.length).toBeLessThan(28_000);
  });

  test("a span runs from one text to another, whatever the line ends", async () => {
    const { client } = await serve({ a: "intro\r\n## One\r\nbody\r\n## Two\r\nmore\r\n## One\r\nend\r\n" });
    const read = await client.ok("read_file", { path: "a", startText: "One\nbody", endText: "##" });
    expect(read).toMatchObject({ content: "## One\r\nbody\r\n## Two\r\n", startLine: 2, endLine: 4, truncated: false });
    expect((await client.ok("read_file", { path: "a", startText: "One" })).notes[0]).toContain("again on line 6");
    expect((await client.ok("read_file", { path: "a", startText: "One", startLine: 3 })).startLine).toBe(6);
    expect((await client.fails("read_file", { path: "a", startText: "Two", endText: "intro" })).code).toBe("NO_MATCH");
    expect((await client.fails("read_file", { path: "a", startText: "Two", tail: 1 })).code).toBe("INVALID_ARGUMENT");
  });

  test("knownHash spares the content until the file changes", async () => {
    const { baton, client } = await serve({ a: "one\n" });
    const args = { path: "a", knownHash: hashOf("one\n") };
    expect(await client.ok("read_file", args)).toEqual({ path: "a", hash: args.knownHash, unchanged: true });
    baton.write({ a: "two\n" });
    expect((await client.ok("read_file", args)).content).toBe("two\n");
  });

  test("a file too large for a pass is read at either end, and says what is left out", async () => {
    const { client } = await serve({ log: numberedLines(3) + "filler\n".repeat(2_500_000) + numberedLines(2, 8) });
    const head = await client.ok("read_file", { path: "log", maxLines: 2 });
    expect(head).toMatchObject({ content: numberedLines(2), nextLine: 3, notes: [expect.stringContaining("hash")] });
    expect([head.hash, head.totalLines]).toEqual([undefined, undefined]);
    const next = await client.ok("read_file", { path: "log", offset: head.nextOffset, maxLines: 1 });
    expect(next.content).toBe("line 3\n");
    expect((await client.ok("read_file", { path: "log", tail: 2 })).content).toBe(numberedLines(2, 8));
    const found = await client.ok("read_file", { path: "log", startText: "line 9" });
    expect(found).toMatchObject({ content: "line 9\n", startLine: 2_500_005 });
  });
});

describe("encodings", () => {
  const text = "Le café est prêt.\nIl coûte très cher.\n";
  const forms = [
    ["utf-8", Buffer.from(`\ufeff${text}`)],
    ["utf-16le", utf16(text)],
    ["utf-16be", utf16(text).swap16()],
    ["utf-16le", Buffer.from(text, "utf16le")],
    ["utf-32le", iconv.encode(text, "utf-32le", { addBOM: true })],
    ["windows-1252", iconv.encode(text, "windows-1252")],
  ];

  test("each gives the same text", async () => {
    const { baton, client } = await serve();
    for (const [encoding, bytes] of forms) {
      baton.write({ a: bytes });
      expect(await client.ok("read_file", { path: "a" })).toMatchObject({ content: text, totalLines: 2, encoding });
      for (const part of [{ tail: 1 }, { startText: "coûte" }]) {
        expect((await client.ok("read_file", { path: "a", ...part })).content).toBe("Il coûte très cher.\n");
      }
    }
  });

  test("a late first accent decides nothing wrongly", async () => {
    const ascii = (lines) => Buffer.from("plain line\n".repeat(lines));
    const { client } = await serve({
      small: Buffer.concat([ascii(10_000), Buffer.from("café\n")]),
      large: Buffer.concat([ascii(300_000), Buffer.from("café crème\n", "latin1")]),
    });
    expect(await client.ok("read_file", { path: "small", tail: 1 })).toMatchObject({ content: "café\n" });
    expect(await client.ok("read_file", { path: "large", tail: 1 })).toMatchObject({ content: "café crème\n" });
  });

  test("a guess is stated, and encoding overrides it", async () => {
    const { client } = await serve({ a: iconv.encode("да\n", "koi8-r") });
    expect((await client.ok("read_file", { path: "a" })).notes[0]).toContain("guessed");
    expect((await client.ok("read_file", { path: "a", encoding: "koi8-r" })).content).toBe("да\n");
  });

  test("every way to read a file names a guess, and how to overrule it", async () => {
    const files = { "guessed.md": Buffer.from("# café crème\n", "latin1"), "plain.md": "# café crème\n" };
    const advice = expect.stringMatching(/guess.*windows-1252.*read_file's encoding.*DEFAULT_ENCODING/);
    const paths = Object.keys(files);
    const { client } = await serve(files);
    for (const view of ["text", "outline"]) {
      expect((await client.ok("read_file", { path: "guessed.md", view })).notes).toEqual([advice]);
    }
    expect((await client.ok("read_files", { paths })).files.map(({ notes }) => notes)).toEqual([[advice], undefined]);
    const [guessed, plain] = (await client.ok("file_info", { paths })).files;
    expect(guessed).toMatchObject({ encoding: "windows-1252", encodingGuessed: true, note: advice });
    expect(plain).not.toHaveProperty("encodingGuessed");

    const told = await serve(files, { DEFAULT_ENCODING: "windows-1252" });
    expect((await told.client.ok("file_info", { paths })).files[0]).not.toHaveProperty("encodingGuessed");
  });
});

describe("kinds of file", () => {
  test("an image is an image, by its content", async () => {
    const { client } = await serve({ "shot.dat": PNG, "cut.png": PNG.subarray(0, 18), "a.ts": "Go();\n" });
    const result = await client.call("read_file", { path: "shot.dat" });
    expect(result.content[1]).toEqual({ type: "image", data: PNG.toString("base64"), mimeType: "image/png" });
    expect(result.structuredContent).toMatchObject({ width: 1, height: 1, hash: hashOf(PNG) });
    expect((await client.call("read_file", { path: "cut.png" })).text).toContain("damaged");
    expect((await client.ok("read_file", { path: "a.ts" })).content).toBe("Go();\n");
  });

  test("another binary file is described, and its base64 pages join up", async () => {
    const bytes = Buffer.from(Array.from({ length: 50_000 }, (_, index) => (index * 7) % 256));
    const { client } = await serve({ a: bytes });
    expect(await client.ok("read_file", { path: "a" })).toMatchObject({ binary: true, size: 50_000 });
    let joined = "";
    for (let offset = 0; offset !== undefined;) {
      const page = await client.ok("read_file", { path: "a", view: "base64", offset });
      [joined, offset] = [joined + page.content, page.nextOffset];
    }
    expect(joined).toBe(bytes.toString("base64"));
  });

  test("an encoding reads text with a stray NUL, but spoils no image or document", async () => {
    const { client } = await serve({ a: "one\0two\n", b: PNG, "c.docx": docx(paragraph("Hello")) });
    expect((await client.ok("read_file", { path: "a" })).notes.join()).toContain("NUL");
    const read = (path) => client.ok("read_file", { path, encoding: "utf-8" });
    expect((await read("a")).content).toBe("one\0two\n");
    expect((await read("b")).mimeType).toBe("image/png");
    expect((await read("c.docx")).document).toBe("docx");
  });

  test("lines that end in CR alone are explained", async () => {
    const { client } = await serve({ a: "one\rtwo\r", "mac.csv": 'id,text\r1,"two\nlines"\r2,x\r' });
    for (const path of ["a", "mac.csv"]) {
      expect(await client.ok("read_file", { path })).toMatchObject({ notes: [expect.stringContaining("CR alone")] });
    }
  });

  test("an outline and a symbol count lines as a read does, also after a CR alone", async () => {
    const stray = "// one\r\r\nfunction a() {}\nfunction b() {}\nfunction c() {}\n";
    const { client } = await serve({ "stray.ts": stray, "mac.py": "def a():\r  pass\rdef b():\r  pass\r" });
    const outline = await client.call("read_file", { path: "stray.ts", view: "outline" });
    expect(outline.text).toMatch(/^stray\.ts \(outline, 3 lines.*\n2 function a\(\)\n3 function b\(\)/);
    expect((await client.ok("read_file", { path: "stray.ts", symbol: "b" })).content).toBe("function b() {}\n");
    for (const part of [{ symbol: "b" }, { view: "outline" }, { startLine: 2 }]) {
      expect((await client.call("read_file", { path: "mac.py", ...part })).text).toContain("CR alone");
    }
  });

  test("code has an outline and symbols", async () => {
    const method = "  /** Sums. */\r\n  total() {\r\n    return 1;\r\n  }\r\n";
    const { client } = await serve({ "a.ts": utf16(`class Cart {\r\n${method}  clear() {}\r\n}\r\n`) });
    expect((await client.ok("read_file", { path: "a.ts", view: "outline" })).content).toContain("3-5 total()");
    const symbol = { path: "a.ts", symbol: "Cart.total" };
    expect(await client.ok("read_file", symbol)).toMatchObject({ content: method, startLine: 2, truncated: false });
    const { nextLine } = await client.ok("read_file", { ...symbol, maxLines: 3 });
    expect((await client.ok("read_file", { ...symbol, startLine: nextLine })).content).toBe("  }\r\n");
  });

  test("a symbol or a span deep in a minified line is given alone", async () => {
    const { client } = await serve({ "a.json": JSON.stringify({ pad: "é".repeat(9_000), deep: [1, 2], last: 3 }) });
    for (const part of [{ symbol: "deep" }, { startText: '"deep"', endText: "]" }]) {
      const read = await client.ok("read_file", { path: "a.json", ...part });
      expect(read).toMatchObject({ content: '"deep":[1,2]', truncated: false });
    }
  });

  test("documents are text that can be paged and outlined", async () => {
    const word = docx(styled("Heading1", "Scope") + paragraph("All of it."));
    const { client } = await serve({ "a.docx": word, "b.pdf": pdf(["one", "two"]), "c.docx": "not a zip" });
    const read = await client.ok("read_file", { path: "a.docx" });
    expect(read).toMatchObject({
      document: "docx",
      hash: hashOf(word),
      content: expect.stringContaining("All of it."),
    });
    expect((await client.ok("read_file", { path: "b.pdf", symbol: "Page 2" })).content).toMatch(/^# Page 2\s+two\s*$/);
    expect((await client.fails("read_file", { path: "b.pdf", symbol: "Page 9" })).message).toMatch(/^b\.pdf has no/);
    expect((await client.fails("read_file", { path: "c.docx" })).code).toBe("NOT_TEXT");
  });
});

describe("paths", () => {
  test("a wrong path gets the way to the right one", async () => {
    const { client } = await serve({ "src/utils.ts": "x", "cafe\u0301.txt": "y" });
    expect((await client.fails("read_file", { path: "src" })).suggestion).toContain("list_files");
    const error = await client.fails("read_file", { path: "src/Util.ts" });
    expect(error).toMatchObject({ code: "NOT_FOUND", suggestion: "Did you mean src/utils.ts?" });
    expect((await client.ok("read_file", { path: "caf\u00e9.txt" })).content).toBe("y");
  });

  test("a suggestion through a link names nothing that is protected", async (context) => {
    needsPosix(context);
    const files = { "docs/payroll.md": "", "docs/guide.md": "", l: { link: "docs" } };
    const client = await (await startBaton({ files, env: { PROTECTED_PATHS: "docs/payroll.md" } })).connect();
    expect((await client.fails("read_file", { path: "l/payrol.md" })).suggestion).not.toContain("payroll");
    expect((await client.fails("read_file", { path: "l/guid.md" })).suggestion).toBe("Did you mean l/guide.md?");
  });

  test("what is closed, outside or no file is refused", async (context) => {
    needsPosix(context);
    const { baton, client } = await serve({ ".env": "A=1", out: { link: "../empty.env" }, alias: { link: ".env" } });
    execFileSync("mkfifo", [baton.path("pipe")]);
    const codes = { ".env": "PROTECTED_PATH", alias: "PROTECTED_PATH", out: "OUTSIDE_WORKSPACE", pipe: "NOT_TEXT" };
    for (const [path, code] of Object.entries(codes)) {
      expect((await client.fails("read_file", { path, view: "base64" })).code).toBe(code);
      expect((await client.ok("read_files", { paths: [path] })).files[0].error.code).toBe(code);
    }
  });
});

describe("reading on", () => {
  test("a cut span says which argument must go", async () => {
    const { client } = await serve({ a: numberedLines(30) });
    const first = await client.ok("read_file", { path: "a", startText: "line 5", endText: "line 9", maxLines: 3 });
    expect(first.notes).toContain("To read on, leave out startText.");
    const rest = await client.ok("read_file", { path: "a", startLine: first.nextLine, endText: "line 9" });
    expect(first.content + rest.content).toBe(numberedLines(5, 5));
  });

  test("a cut symbol in a minified line says where it ends", async () => {
    const symbol = `function f(){g("${"a b ".repeat(15_000)}")}`;
    const { client } = await serve({ "a.js": `${symbol}function h(){}` });
    const { notes } = await client.ok("read_file", { path: "a.js", symbol: "f" });
    expect(notes).toContain(`The symbol ends before byte ${symbol.length}. To read on, give offset without symbol.`);
  });
});

test("startText and endText are found in a large legacy file whose head is ASCII", async () => {
  const line = "le café est très bon, déjà été\n";
  const { client } = await serve({ a: Buffer.from(`${numberedLines(220_000)}${line}fin\n`, "latin1") });
  for (const startText of ["café", "le caf"]) {
    const read = await client.ok("read_file", { path: "a", startText, endText: "déjà" });
    expect(read).toMatchObject({ content: line, startLine: 220_001, encoding: "windows-1252" });
  }
});
