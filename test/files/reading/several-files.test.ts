import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { needsPosix } from "../../support/programs.js";
import { docx, paragraph } from "../documents/samples.js";
import { allPages, numberedLines, pathsOf, PNG, serve, utf16 } from "./served.js";

const sha256 = (content) => createHash("sha256").update(content).digest("hex");

describe("read_files", () => {
  test("one missing file spoils nothing", async () => {
    const { client } = await serve({ a: "one\n", c: "three\n" });
    const result = await client.call("read_files", { paths: ["a", "missing", "c"] });
    expect(result.structuredContent.files).toMatchObject([
      { path: "a", content: "one\n" },
      { path: "missing", error: { code: "NOT_FOUND" } },
      { path: "c", content: "three\n" },
    ]);
    expect(result.text).toMatch(/one[^]*NOT_FOUND[^]*three/);
  });

  test("large files share the room that small ones leave", async () => {
    const large = "a line with a fair number of words in it\n".repeat(2_000);
    const { client } = await serve({ a: large, b: large, c: numberedLines(300) });
    const { files, truncated, notes } = await client.ok("read_files", { paths: ["a", "b", "c"], maxLines: 2_000 });
    expect({ truncated, notes }).toEqual({ truncated: true, notes: undefined });
    expect(files[2].content).toBe(numberedLines(300));
    expect(files[0].nextLine).toBeGreaterThan(400);
    expect(files[1].nextLine).toBe(files[0].nextLine);
  });

  test("paths for which there is no room are named", async () => {
    const paths = Array.from({ length: 100 }, (_, index) => `file-${index}`);
    const { client } = await serve(Object.fromEntries(paths.map((path) => [path, "語".repeat(3_000)])));
    const { files, unread, notes } = await client.ok("read_files", { paths });
    expect([...pathsOf(files), ...unread]).toEqual(paths);
    expect(notes).toEqual([expect.stringContaining("no room")]);
  });
});

describe("file_info", () => {
  test("finds a legacy encoding that shows only after megabytes of ASCII", async () => {
    const { client } = await serve({ a: Buffer.from(`${"plain\n".repeat(400_000)}café crème\n`, "latin1") });
    expect((await client.ok("file_info", { paths: ["a"] })).files[0].encoding).toBe("windows-1252");
  });

  test("describes each kind of file", async () => {
    const text = utf16("one two\r\nthree\r\n");
    const { client } = await serve({
      "d/a.txt": text,
      "d/b.png": PNG,
      "c.docx": docx(paragraph("Four words are here")),
    });
    const { files } = await client.ok("file_info", { paths: ["d/a.txt", "d/b.png", "c.docx", "d", "gone"] });
    expect(files).toMatchObject([
      { type: "file", size: text.length, encoding: "utf-16le", bom: true, lineEnds: "crlf", lines: 2, words: 3 },
      { binary: true, mimeType: "image/png", hash: sha256(PNG).slice(0, 16) },
      { document: "docx", words: 4 },
      { type: "folder", files: 2, size: text.length + PNG.length },
      { error: { code: "NOT_FOUND" } },
    ]);
    expect(Date.parse(files[0].modified)).not.toBeNaN();
  });

  test("counts characters alike in any encoding and with either line end", async () => {
    const { client } = await serve({ a: "é 😀\n", b: utf16("é 😀\r\n"), "c.docx": docx(paragraph("abc")) });
    const { files } = await client.ok("file_info", { paths: ["a", "b", "c.docx"] });
    expect(files.map(({ characters }) => characters)).toEqual([4, 4, 4]);
  });

  test("counts words in scripts with and without spaces", async () => {
    const samples = {
      "# It's a well-known fact - 42": 5,
      "你好，世界。": 4,
      Batonはサーバーです: 8,
      "안녕하세요 세계": 2,
      ฉันรักแมว: 3,
      [`${"x".repeat(1_700)} y`]: 2,
    };
    const texts = Object.fromEntries(Object.keys(samples).entries());
    const { client } = await serve(texts);
    const { files } = await client.ok("file_info", { paths: Object.keys(texts) });
    expect(files.map(({ words }) => words)).toEqual(Object.values(samples));
  });

  test("a manifest has every file once, over several pages, and nothing closed", async () => {
    const names = Array.from({ length: 400 }, (_, index) => `data/${index % 7}/${index}.txt`).sort();
    const { client } = await serve({
      ...Object.fromEntries(names.map((name) => [name, name])),
      "data/.env": "",
      z: "",
    });
    const pages = await allPages(client, "file_info", { paths: ["data", "z"], checksums: true });
    const files = pages.flatMap((page) => page.files);
    expect(pages.length).toBeGreaterThan(1);
    expect(files.flatMap(({ manifest = [] }) => manifest)).toEqual(
      names.map((path) => ({ path, size: path.length, sha256: sha256(path) })),
    );
    expect(files.at(-1)).toMatchObject({ path: "z", sha256: sha256("") });
  });

  test("a link is described without telling where outside it leads", async (context) => {
    needsPosix(context);
    const { client } = await serve({ a: "", inside: { link: "a" }, outside: { link: "../empty.env" } });
    const result = await client.call("file_info", { paths: ["inside", "outside"] });
    expect(result.structuredContent.files).toMatchObject([{ type: "link", target: "a" }, { type: "link" }]);
    expect(JSON.stringify(result)).not.toContain("empty.env");
  });
});
