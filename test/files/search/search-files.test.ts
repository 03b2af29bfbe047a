import { execFileSync } from "node:child_process";
import iconv from "iconv-lite";
import { expect, test, vi } from "vitest";
import { needs } from "../../support/programs.js";
import { docx, paragraph, pdf, xlsx } from "../documents/samples.js";
import { pathsOf, PNG, serve, utf16 } from "../reading/served.js";

const matchesOf = async (client, args) => (await client.ok("search_files", args)).matches;
const textsOf = async (client, args) => (await matchesOf(client, args)).map(({ text }) => text);

test("a query is literal and ignores letter case unless told otherwise", async () => {
  const { client } = await serve({ "-": "a.b(1)\r\naxb(\r\ngrep -v\r\nC:\\dir\r\nCafe\u0301\r\n" });
  const expected = { "a.b(": "a.b(1)", "-v": "grep -v", "c:\\dir": "C:\\dir", "caf\u00e9": "Cafe\u0301" };
  for (const [query, text] of Object.entries(expected)) expect(await textsOf(client, { query })).toEqual([text]);
  expect(await textsOf(client, { query: "GREP", caseSensitive: true, path: "-" })).toEqual([]);
  expect(await textsOf(client, { query: "b\\($", regex: true, path: "-" })).toEqual(["axb("]);
  expect(await textsOf(client, { query: "(?<=x)b", regex: true })).toEqual(["axb("]);
});

test("a query that cannot work is an error with its reason", async () => {
  const { client } = await serve({ a: "" });
  for (const mode of ["content", "names"]) {
    const error = await client.fails("search_files", { query: "a(b", regex: true, mode });
    expect(error).toMatchObject({ code: "INVALID_ARGUMENT", message: expect.stringContaining("unclosed group") });
  }
  const { message } = await client.fails("search_files", { query: "((a{1000}){1000}){1000}", regex: true });
  expect(message).toContain("size limit");
  for (const query of ["", "a\nb", "a\0", "a".repeat(2_001)]) {
    expect((await client.fails("search_files", { query })).code).toBe("INVALID_ARGUMENT");
  }
});

test("no matches says what was searched and what was left out", async () => {
  const { client } = await serve({
    ".gitignore": "dist/*",
    "dist/a.js": "foo",
    "node_modules/b.js": "foo",
    "c.png": PNG,
  });
  const result = await client.call("search_files", { query: "foo|bar" });
  expect(result.structuredContent).toMatchObject({ matches: [], searchedFiles: 2, skipped: { ignored: 2, binary: 1 } });
  expect(result.text).toMatch(/^No matches[^]*set regex to true[^]*node_modules\/.*includeIgnored[^]*1 binary file/);
  expect(await matchesOf(client, { query: "foo" })).toEqual([]);
  expect(await matchesOf(client, { query: "foo", includeIgnored: true })).toHaveLength(2);
  for (const path of ["dist", "dist/a.js", "node_modules"]) {
    expect(await matchesOf(client, { query: "foo", path })).toHaveLength(1);
  }
});

test("a glob's ending matches in any letter case, and a miss says that the rest does not", async () => {
  const { client } = await serve({ "a/NOTES.TXT": "hit", "a/b.txt": "hit", "c.Md": "hit", "log.2": "hit" });
  for (const [glob, ...paths] of [
    ["*.txt", "a/NOTES.TXT", "a/b.txt"],
    ["a/*.TXT", "a/NOTES.TXT", "a/b.txt"],
    ["*.{md,csv}", "c.Md"],
    ["*.*,!*.txt", "c.Md", "log.2"],
    ["*.{1..3}", "log.2"],
  ]) {
    const found = paths.map((path) => ({ path }));
    expect(await client.ok("search_files", { query: "hit", glob })).toMatchObject({ matches: found });
    expect(await client.ok("list_files", { glob })).toMatchObject({ entries: found });
  }
  expect((await client.call("search_files", { query: "hit", glob: "notes*" })).text).toContain("letter case exactly");
  expect((await client.call("list_files", { glob: "notes*" })).text).toContain("letter case exactly");
  expect((await client.call("list_files", { glob: "*.csv" })).text).not.toContain("letter case exactly");
});

test("a glob in place of a path is pointed to the glob argument", async () => {
  const { client } = await serve({ "src/a.ts": "hit" });
  expect((await client.fails("search_files", { query: "hit", path: "src/*.ts" })).suggestion).toContain("in glob");
});

test("each mode gives its own kind of match", async () => {
  const { client } = await serve({ ".github/ci.yml": "hit", "src/hit/a.ts": "hit hit\nhit\n", "src/b.md": "hit" });
  expect(await matchesOf(client, { query: "hit", mode: "count", glob: "*.ts,*.yml" })).toEqual([
    { path: ".github/ci.yml", count: 1 },
    { path: "src/hit/a.ts", count: 2 },
  ]);
  expect(await client.ok("search_files", { query: "hit", maxMatches: 1 })).toMatchObject({
    totalMatches: 4,
    totalFiles: 3,
  });
  const names = async (args) => pathsOf(await matchesOf(client, { mode: "names", ...args }));
  expect(await names({ query: "HIT" })).toEqual(["src/hit", "src/hit/a.ts"]);
  expect(await names({ query: "*.ts" })).toEqual(["src/hit/a.ts"]);
  expect(await names({ query: "", glob: "*.md" })).toEqual(["src/b.md"]);
  expect(await names({ query: "^b.*d$", regex: true, path: "src" })).toEqual(["src/b.md"]);
});

test("identifier finds every spelling of a name, on word edges", async () => {
  const wanted = ["userId", "user_id", "USER_ID", "user-id", "getUserId()", "old_user_id", "userIdMap", "HTTPUserID"];
  const { client } = await serve({ a: [...wanted, "userIdentity", "superuser_id", "USER_IDLE", "user id"].join("\n") });
  for (const query of ["userId", "USER_ID", "user id"]) {
    expect(await textsOf(client, { query, mode: "identifier" })).toEqual(wanted);
  }
});

test("the text form shows context once, as ripgrep does", async () => {
  const { client } = await serve({ a: "one\nhit\nhit\ntwo\nthree\n" });
  const { text } = await client.call("search_files", { query: "hit", context: 1 });
  expect(text).toBe("2 matching lines in 1 file\na\n1- one\n2: hit\n3: hit\n4- two");
});

test("a hit in a minified line comes with the text around it", async () => {
  const { client } = await serve({ "a.js": `${"é;".repeat(500_000)}needle(42)${"b;".repeat(500_000)}` });
  const [text] = await textsOf(client, { query: "needle" });
  expect(text).toMatch(/^…[é;]+needle\(42\)[b;]+…$/);
  expect(text.length).toBeLessThan(500);
});

test("text is found in every encoding that can be read", async () => {
  const text = "first\r\nLe café est prêt.\r\n";
  const files = {
    bom: `\ufeff${text}`,
    legacy: iconv.encode(text, "windows-1252"),
    unmarked: Buffer.from(text, "utf16le"),
    utf16: utf16(text),
    utf32: iconv.encode(text, "utf-32le", { addBOM: true }),
  };
  const { client } = await serve({ ...files, binary: Buffer.from(`\0\x01\x02${text}`) });
  const expected = Object.keys(files).map((path) => ({ path, line: 2, text: "Le café est prêt." }));
  for (const args of [
    { query: "CAFÉ" },
    { query: "est" },
    { query: "est", mode: "identifier" },
    { query: "caf. .*\\.$", regex: true },
  ]) {
    expect(await client.ok("search_files", args)).toMatchObject({ matches: expected, skipped: { binary: 1 } });
  }
  for (const match of expected) expect(await matchesOf(client, { query: "café", path: match.path })).toEqual([match]);
  expect(await matchesOf(client, { query: "est", path: "binary" })).toEqual([]);
});

test("a large file is decoded to its end", async () => {
  const text = `${"plain line\n".repeat(150_000)}café crème\n`;
  const { client } = await serve({ legacy: Buffer.from(text, "latin1"), utf16: utf16(text) });
  const expected = ["legacy", "utf16"].map((path) => ({ path, line: 150_001, text: "café crème" }));
  expect(await matchesOf(client, { query: "café" })).toEqual(expected);
  for (const match of expected) expect(await matchesOf(client, { query: "café", path: match.path })).toEqual([match]);
});

test("in a large folder too, every file is searched or counted as skipped", async () => {
  const many = Object.fromEntries(Array.from({ length: 2_001 }, (_, index) => [`many/${index}`, ""]));
  const text = "le café\n";
  const texts = {
    "a/legacy.txt": Buffer.from(text, "latin1"),
    "b/stray nul.txt": `${text}${"plain line\n".repeat(20_000)}\0\n`,
    "c/unmarked.txt": Buffer.from(text, "utf16le"),
    "d/utf16.txt": utf16(text),
    "e/utf32.txt": iconv.encode(text, "utf-32le", { addBOM: true }),
  };
  const binary = Buffer.from(`\0\x01\x02${text.repeat(2_000)}`);
  const others = { "binary.txt": binary, "c.png": PNG, ".env": binary, "node_modules/x.txt": binary };
  const { client } = await serve({ ...many, ...texts, ...others });
  const matches = Object.keys(texts).map((path) => ({ path, line: 1, text: "le café" }));
  for (const args of [
    { query: "caf" },
    { query: "café" },
    { query: "^le c", regex: true },
    { query: "caf.$", regex: true },
  ]) {
    expect(await client.ok("search_files", args)).toMatchObject({ matches, skipped: { binary: 2, unreadable: 0 } });
    expect(await client.ok("search_files", { ...args, glob: "*.txt" })).toMatchObject({
      matches,
      skipped: { binary: 1 },
    });
  }
  expect((await client.fails("search_files", { query: "a(b", regex: true })).message).toContain("unclosed group");
  expect((await client.ok("search_files", { query: "caf\\w", regex: true })).matches).toEqual(matches);
});

test("a match in a file whose lines end in CR alone says why it is on line 1", async () => {
  const { client } = await serve({ "mac.txt": "one\rhit\rthree\r", "windows.txt": "one\r\nhit\r\n" });
  const { matches, notes } = await client.ok("search_files", { query: "hit" });
  expect(matches.map(({ line }) => line)).toEqual([1, 2]);
  expect(notes).toEqual([expect.stringMatching(/^CR alone.* in mac\.txt\.$/)]);
});

test("documents are searched as read_file shows them, and a bad one is named", async () => {
  const { client } = await serve({
    "a.docx": docx(paragraph("Intro") + paragraph("The budget is tight")),
    "b.pdf": pdf(["cover", "budget"]),
    "c.xlsx": xlsx({ Plan: [["budget", 3]] }),
    "d.docx": "budget, but no zip",
  });
  const { matches, skipped, notes } = await client.ok("search_files", { query: "budget" });
  expect(pathsOf(matches)).toEqual(["a.docx", "b.pdf", "c.xlsx"]);
  expect([skipped.documents, notes[0]]).toEqual([1, expect.stringContaining("d.docx")]);
  for (const { path, line, text } of matches) {
    expect((await client.ok("read_file", { path, startLine: line, maxLines: 1 })).content.trimEnd()).toBe(text);
  }
});

test("closed files and those outside a credential's paths change no reply, not even a count", async () => {
  const { baton } = await serve({ "src/app/a.ts": "hit" }, { PROTECTED_PATHS: "private" });
  const client = await baton.connect({ role: "reader", paths: ["src/app"] });
  const searches = ["content", "files", "count", "names"].flatMap((mode) =>
    ["hit", "absent", "é"].map((query) => ["search_files", { query, mode }]),
  );
  const calls = [...searches, ["list_files", { recursive: true }], ["list_files", { recursive: true, depth: 2 }]];
  const replies = async () => {
    const all = [];
    for (const [tool, args] of calls) {
      for (const includeIgnored of [false, true]) all.push(await client.call(tool, { ...args, includeIgnored }));
    }
    const [{ files, size, manifest }] = (await client.ok("file_info", { paths: ["."], checksums: true })).files;
    return [...all, files, size, manifest];
  };
  const before = await replies();
  expect(before[0].structuredContent.matches).toHaveLength(1);

  const closed = [".env", "hit.pem", ".git/hit", "private/hit.txt", "private/hit.docx"].map(
    (name) => `src/app/${name}`,
  );
  const beyond = ["hit.txt", "src/hit/b.ts", "node_modules/hit", "src/hit.docx"];
  baton.write({ ...Object.fromEntries([...closed, ...beyond].map((path) => [path, "hit é"])), "src/hit.png": PNG });
  expect(await replies()).toEqual(before);
});

test("RIPGREP_CONFIG_PATH has no effect", async () => {
  const { client } = await serve({ a: "hit", rc: "--glob=!a" }, { RIPGREP_CONFIG_PATH: "rc" });
  expect(await textsOf(client, { query: "hit" })).toEqual(["hit"]);
});

test("a cancelled search stops ripgrep", async (context) => {
  needs(context, "ps");
  // Each line takes the backtracking engine a moment, so all of them take far longer than the test waits.
  const { client } = await serve({ a: `${"a".repeat(19)} b\n`.repeat(200_000) });
  const isRunning = () =>
    execFileSync("ps", ["-A", "-o", "ppid=,comm="], { encoding: "utf8" })
      .split("\n")
      .some((line) => Number.parseInt(line) === process.pid && line.endsWith("rg"));
  const controller = new AbortController();
  const call = client.call("search_files", { query: "^(a+)+\\1b", regex: true }, { signal: controller.signal });
  await vi.waitFor(() => expect(isRunning()).toBe(true), 20_000);
  controller.abort();
  await expect(call).rejects.toThrow();
  await vi.waitFor(() => expect(isRunning()).toBe(false), 20_000);
});

test("a regular expression finds a CR when it asks for one", async () => {
  const { client } = await serve({ dos: "a\r\n", unix: "a\n" });
  const found = async (query) => pathsOf(await matchesOf(client, { query, regex: true }));
  expect(await found(String.raw`\r$`)).toEqual(["dos"]);
  expect(await found(String.raw`a\x0D`)).toEqual(["dos"]);
  expect(await found(String.raw`^[^\r\n]$`)).toEqual(["dos", "unix"]);
  expect(await found(String.raw`\\r|a$`)).toEqual(["dos", "unix"]);
});

test("identifier finds either form of an accent", async () => {
  const { client } = await serve({ a: "cafe\u0301Noir\nCAF\u00c9_NOIR\n" });
  for (const query of ["caf\u00e9_noir", "cafe\u0301Noir"]) {
    expect(await textsOf(client, { query, mode: "identifier" })).toHaveLength(2);
  }
});

test("half of a Shift JIS character is no backslash", async () => {
  const { client } = await serve({ a: iconv.encode("これは日本語のソフトの表示です。\nC:\\dir\n", "shift_jis") });
  expect(await client.ok("search_files", { query: "\\" })).toMatchObject({ totalMatches: 1, matches: [{ line: 2 }] });
});

test("a search says how it took its arguments", async () => {
  const { client } = await serve({ "src/deep/a.ts": "hit\n" });
  const notesOf = async (args) => (await client.ok("search_files", args)).notes.join("\n");
  expect(await notesOf({ query: "deep/*", mode: "names" })).toMatch(/paths of 1 file .* the glob [^]*with \*\*\//);
  expect(await notesOf({ query: "miss", maxMatches: 9_999 })).toMatch(/maxMatches/);
  expect(await notesOf({ query: "hit", path: "src/deep/a.ts", glob: "*.md" })).toMatch(/glob does not match it/);
});

test("a search and a replace say which encodings they guessed", async () => {
  const table = iconv.encode("東京,1\n大阪,2\n", "shift_jis");
  const { client } = await serve({ "towns.csv": table, "plain.txt": "é" });
  const guess = expect.stringMatching(/1 file was guessed.*towns\.csv \(.*DEFAULT_ENCODING/);
  expect((await client.ok("search_files", { query: "大阪" })).notes).toContainEqual(guess);
  expect((await client.ok("search_files", { query: "Osaka" })).notes).not.toContainEqual(guess);
  const edits = [{ op: "replace", glob: "*", old_str: "大阪", new_str: "京都" }];
  expect((await client.fails("edit_files", { edits })).message).toEqual(guess);
});
