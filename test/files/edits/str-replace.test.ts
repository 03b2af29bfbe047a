import { chmodSync, linkSync, lstatSync, statSync } from "node:fs";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { numbered } from "../../base/text/arbitraries.js";
import { startBaton } from "../../support/baton.js";
import { docx, paragraph } from "../documents/samples.js";
import { latin1, PNG, sharedServer, withPath } from "./shared-server.js";

const server = sharedServer();
const replace = (before: string | Uint8Array, old_str: string, new_str: string, more = {}, name?: string) =>
  server.change(before, "str_replace", withPath({ old_str, new_str, ...more }), name);
const refusal = (before: string | Uint8Array, old_str: string, new_str: string, more = {}, name?: string) =>
  server.refusal(before, "str_replace", withPath({ old_str, new_str, ...more }), name);

test.each([
  ["a\r\nb\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\n"],
  ["a\r\nb\nc\r\n", "c", "C", "a\r\nb\nC\r\n"],
  ["cost\n", "cost", "$& $1 $$", "$& $1 $$\n"],
  ["a\nb\nc\n", "b", "", "a\n\nc\n"],
  ["a  \nb\nc  ", "b", "B", "a  \nB\nc  "],
  ["\ufeffa\r\n", "a", "a\nb", "\ufeffa\r\nb\r\n"],
])("in %j, %j becomes %j", async (before, old, replacement, after) => {
  expect((await replace(before, old, replacement)).text).toBe(after);
});

test.each([
  ["x=1\nx=1\n", "x=1", "y", "AMBIGUOUS_MATCH", /lines 1 and 2/],
  ["a\n", "", "y", "INVALID_ARGUMENT", /old_str is empty/],
  ["a\n", "a", "a", "INVALID_ARGUMENT", /the same/],
  ["all:\n\tcc a.c\n", "all:\n    cc a.c", "y", "NO_MATCH", /\(tab\)/],
  ["it’s\n“quotes”\n", "it's", "y", "NO_MATCH", /U\+2019/],
  [PNG, "PNG", "y", "NOT_TEXT", /binary/],
  [latin1("Le café est prêt.\n"), "Le", "日本", "ENCODING", /windows-1252.*U\+65E5/],
  [Buffer.concat([Buffer.from("é a\n"), Buffer.of(0xff)]), "a", "b", "ENCODING", /line 2/],
  [iconv.encode("a=中文\n", "gbk"), "a", "b", "ENCODING", /cannot be told/],
])("refusal %#", async (before, old, replacement, code, message) => {
  expect(await refusal(before, old, replacement)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("expectedMatches must be the number of matches", async () => {
  expect(await replace("a a a", "a", "b", { expectedMatches: 3 })).toMatchObject({ text: "b b b", replacements: 3 });
  expect((await refusal("a a a", "a", "b", { expectedMatches: 4 })).code).toBe("NO_MATCH");
});

test("a dry run shows the diff and writes nothing", async () => {
  expect(await replace("a\n", "a", "b", { dryRun: true })).toMatchObject({
    text: "a\n",
    changeId: null,
    diff: expect.stringContaining("-a\n+b"),
  });
});

describe("encodings", () => {
  test("a guess is stated, and other bytes stay", async () => {
    const { bytes, notes } = await replace(latin1("Le café est prêt.\n"), "Le", "Un");
    expect(bytes).toEqual(latin1("Un café est prêt.\n"));
    expect(notes).toContain("windows-1252");
  });

  test.each(["utf-16le", "utf-16be", "shift_jis"])("%s is written back", async (name) => {
    const saved = (text: string) => iconv.encode(text, name, { addBOM: true });
    expect((await replace(saved("これは本です。\r\n"), "本", "猫\n犬")).bytes).toEqual(
      saved("これは猫\r\n犬です。\r\n"),
    );
  });

  test("the argument or DEFAULT_ENCODING settles what cannot be guessed", async () => {
    const [before, after] = [iconv.encode("a=中文\n", "gbk"), iconv.encode("a=中国\n", "gbk")];
    expect((await replace(before, "文", "国", { encoding: "GBK" })).bytes).toEqual(after);
    const baton = await startBaton({ files: { f: before }, env: { DEFAULT_ENCODING: "gbk" } });
    await (await baton.connect()).ok("str_replace", { path: "f", old_str: "文", new_str: "国" });
    expect(baton.bytes("f")).toEqual(after);
  });

  test("latin1 edits around a stray byte, as the error suggests", async () => {
    const saved = (text: string) => Buffer.concat([Buffer.from(text), Buffer.of(0x81)]);
    expect((await replace(saved("é a\n"), "a", "b", { encoding: "latin1" })).bytes).toEqual(saved("é b\n"));
  });
});

test("a document is not edited as text", async () => {
  const error = await refusal(docx(paragraph("Hello")), "Hello", "Bye", {}, "letter.docx");
  expect(error).toMatchObject({ code: "NOT_TEXT", message: expect.stringContaining("is a document") });
});

test("an edit that breaks the syntax is applied with a warning, which a repeat gets too", async () => {
  const path = server.file("function f() {\n  return 1;\n}\n", "f.ts");
  const args = { path, old_str: "return 1;", new_str: "return (1;", requestId: "once" };
  const first = await server.client.ok("str_replace", args);
  expect(first.notes).toEqual([expect.stringMatching(/syntax error at line 2/)]);
  expect(await server.client.ok("str_replace", args)).toMatchObject({
    changeId: first.changeId,
    notes: expect.arrayContaining(first.notes),
  });
  expect((await server.client.ok("str_replace", { path, old_str: "1", new_str: "2" })).notes).toBeUndefined();
});

test("ten parallel edits of one file are all applied", async () => {
  const path = server.file(numbered(10));
  const edit = (_: unknown, index: number) =>
    server.client.ok("str_replace", { path, old_str: `line ${index + 1}\n`, new_str: `row ${index + 1}\n` });
  await Promise.all(Array.from({ length: 10 }, edit));
  expect(server.baton.read(path)).toBe(numbered(10, "row"));
});

test("a mode and a link are kept, a hard link is mentioned, and a read-only file is refused", async () => {
  const { baton, client } = server;
  baton.write({ "run.sh": "a\n", alias: { link: "run.sh" } });
  chmodSync(baton.path("run.sh"), 0o755);
  const { mode } = statSync(baton.path("run.sh"));
  linkSync(baton.path("run.sh"), baton.path("twin"));
  const { notes } = await client.ok("str_replace", { path: "alias", old_str: "a", new_str: "b" });
  expect([baton.read("run.sh"), baton.read("twin"), statSync(baton.path("run.sh")).mode]).toEqual(["b\n", "a\n", mode]);
  expect(lstatSync(baton.path("alias")).isSymbolicLink()).toBe(true);
  expect(notes.join()).toContain("keeps the old text");
  chmodSync(baton.path("run.sh"), 0o444);
  expect((await client.fails("str_replace", { path: "run.sh", old_str: "b", new_str: "c" })).message).toContain(
    "read-only",
  );
});
