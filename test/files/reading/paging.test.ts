import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { allPages, pathsOf, serve } from "./served.js";

const SEED = { seed: 7, numRuns: 25 };

test("the pages of a file give every character exactly once", async () => {
  const { baton, client } = await serve();
  const piece = fc.constantFrom("a", "word ", "é", "語", "😀", '"', "\t", "\u0a0a\u0100");
  const length = fc.oneof({ arbitrary: fc.nat(30), weight: 8 }, fc.integer({ min: 990, max: 2_010 }), fc.nat(15_000));
  const line = fc.tuple(piece, length, fc.constantFrom("\n", "\r\n")).map(([a, n, end]) => a.repeat(n) + end);
  const text = fc
    .tuple(fc.array(line, { maxLength: 20, size: "max" }), piece)
    .map(([lines, last]) => lines.join("") + last);

  async function restOfLine(offset) {
    const page = await client.ok("read_file", { path: "a", offset });
    return page.content + (page.nextOffset === undefined ? "" : await restOfLine(page.nextOffset));
  }

  const encoding = fc.constantFrom("utf-8", "utf-16le", "utf-16be");
  const property = fc.asyncProperty(text, encoding, fc.integer({ min: 2, max: 25 }), async (whole, name, maxLines) => {
    baton.write({ a: iconv.encode(whole, name, { addBOM: true }) });
    let joined = "";
    for (let startLine = 1; startLine !== undefined;) {
      const page = await client.ok("read_file", { path: "a", startLine, maxLines });
      for (const [index, shown] of page.content.split(/(?<=\n)/).entries()) {
        const cut = page.cutLines?.find(({ line }) => line === startLine + index);
        joined += cut ? shown.replace(/\n$/, "") + (await restOfLine(cut.offset)) : shown;
      }
      startLine = page.nextLine;
    }
    expect(joined).toBe(whole);
  });
  await fc.assert(property, SEED);
});

const folder = fc.array(fc.constantFrom("a", "a-b", "é", "[x]"), { maxLength: 3 });
const file = fc
  .tuple(folder, fc.constantFrom("1.txt", "a.txt", "Z z.txt", "語.txt"))
  .map((parts) => parts.flat().join("/"));
const tree = fc.dictionary(file, fc.array(fc.constantFrom("hit", "miss", "hit hit"), { maxLength: 5 }), { minKeys: 1 });

async function forEachTree(check) {
  const { baton, client } = await serve();
  let run = 0;
  const property = fc.asyncProperty(tree, fc.integer({ min: 2, max: 6 }), fc.nat(), async (content, size, choice) => {
    const path = `tree${run++}`;
    const files = Object.entries(content).map(([name, lines]) => [`${path}/${name}`, lines] as const);
    baton.write(Object.fromEntries(files.map(([name, lines]) => [name, lines.join("\n")])));
    await check({ client, path, files: files.sort(([a], [b]) => (a < b ? -1 : 1)), size, choice });
  });
  await fc.assert(property, SEED);
}

test("the pages of a listing give every entry exactly once", () =>
  forEachTree(async ({ client, path, files, size, choice }) => {
    const sort = ["name", "size", "modified"][choice % 3];
    const pages = await allPages(client, "list_files", { path, recursive: true, limit: size, sort });
    const withFolders = (name) => (name === path ? [] : [name, ...withFolders(name.replace(/\/[^/]*$/, ""))]);
    const expected = [...new Set(files.flatMap(([name]) => withFolders(name)))].sort();
    expect(pathsOf(pages.flatMap(({ entries }) => entries)).sort()).toEqual(expected);
    expect(pages[0].total).toBe(expected.length);
  }));

test("the pages of a search give every match exactly once, in order and with its context", () =>
  forEachTree(async ({ client, path, files, size, choice }) => {
    const context = choice % 3;
    const expected = files.flatMap(([name, lines]) =>
      lines.flatMap((text, index) => {
        const before = lines.slice(Math.max(0, index - context), index);
        const around = context > 0 && { before, after: lines.slice(index + 1, index + 1 + context) };
        return text === "miss" ? [] : [{ path: name, line: index + 1, text, ...around }];
      }),
    );
    const search = async (args) =>
      (await allPages(client, "search_files", { path, maxMatches: size, ...args })).flatMap(({ matches }) => matches);
    expect(await search({ query: "hit", context })).toEqual(expected);
    expect(pathsOf(await search({ query: "hit", mode: "files" }))).toEqual([...new Set(pathsOf(expected))]);
    expect(pathsOf(await search({ query: ".txt", mode: "names" }))).toEqual(files.map(([name]) => name));
  }));

test("pages that are full by size lose nothing either", async () => {
  const { client } = await serve({ a: `hit ${"語".repeat(300)}\n`.repeat(120) });
  const pages = await allPages(client, "search_files", { query: "hit", maxMatches: 500 });
  expect(pages.length).toBeGreaterThan(2);
  const lines = pages.flatMap(({ matches }) => matches.map(({ line }) => line));
  expect(lines).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
});
