import { execFileSync } from "node:child_process";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ancestorsOf } from "../../../src/base/paths.js";
import { IgnoreRules } from "../../../src/files/search/tree/ignore-rules.js";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";
import { needs, needsPosix } from "../../support/programs.js";
import { pathsOf, serve } from "../reading/served.js";

const listed = async (client, args = {}) => pathsOf((await client.ok("list_files", args)).entries);

test("a folder shows hidden files, and counts what it ignores", async () => {
  const files = {
    ".github/ci.yml": "",
    ".gitignore": "*.log\r\n",
    "a.log": "",
    "b.txt": "abc",
    "node_modules/x/y": "",
  };
  const { client } = await serve(files);
  const result = await client.call("list_files");
  expect(result.structuredContent).toMatchObject({
    entries: [{ path: ".github", type: "folder" }, { path: ".gitignore" }, { path: "b.txt", type: "file", size: 3 }],
    skipped: { ignored: 2 },
    rights: { role: "owner" },
  });
  expect(result.text).toContain("a.log, node_modules/");
  expect(await listed(client, { includeIgnored: true })).toContain("a.log");
  expect(await listed(client, { path: "node_modules", recursive: true })).toEqual([
    "node_modules/x",
    "node_modules/x/y",
  ]);
  expect(await listed(client, { path: "b.txt" })).toEqual(["b.txt"]);
  expect((await client.fails("list_files", { path: "gone" })).code).toBe("NOT_FOUND");
});

test("shallow entries come before the room runs out, and the depth is stated", async () => {
  const { client } = await serve({ "a/b/c/d.txt": "", "a/e.txt": "", "z.txt": "" });
  const page = await client.ok("list_files", { recursive: true, limit: 4 });
  expect(pathsOf(page.entries)).toEqual(["a", "a/b", "a/e.txt", "z.txt"]);
  expect(page).toMatchObject({ total: 6, truncated: true });
  expect((await client.fails("list_files", { path: "a", cursor: page.nextCursor })).code).toBe("INVALID_ARGUMENT");
  expect((await client.ok("list_files", { recursive: true, depth: 2 })).notes[0]).toContain("1 folder at depth 2");
});

test("globs match at any depth, from the folder or the root, and can exclude", async () => {
  const { client } = await serve({ "a.ts": "", "src/b.ts": "", "src/x/c.test.ts": "", "src/d.ts/e.md": "" });
  expect(await listed(client, { glob: "*.ts,!*.test.ts,!d.ts" })).toEqual(["a.ts", "src/b.ts"]);
  expect(await listed(client, { glob: "*.{md,txt}" })).toEqual(["src/d.ts/e.md"]);
  for (const glob of ["x/*.ts", "src/x/*.ts"]) {
    expect(await listed(client, { path: "src", glob })).toEqual(["src/x/c.test.ts"]);
  }
});

test("sorts by size or time", async () => {
  const { baton, client } = await serve({ a: "1", b: "123", c: "12" });
  for (const [name, time] of Object.entries({ a: 200, b: 100, c: 300 })) utimesSync(baton.path(name), time, time);
  expect(await listed(client, { sort: "size" })).toEqual(["b", "c", "a"]);
  expect(await listed(client, { sort: "modified" })).toEqual(["c", "a", "b"]);
});

test("links are shown and not followed, and nothing hangs on a pipe", async (context) => {
  needsPosix(context);
  const { baton, client } = await serve({ "d/a": "hit", in: { link: "d" }, loop: { link: "." }, out: { link: ".." } });
  baton.outside.write({ "private.txt": "hit" });
  execFileSync("mkfifo", [baton.path(".gitignore")]);
  expect((await client.ok("list_files", { recursive: true })).entries).toEqual([
    { path: ".gitignore", type: "special", size: 0 },
    { path: "d", type: "folder", size: 0 },
    { path: "d/a", type: "file", size: 3 },
    { path: "in", type: "link", size: 0, target: "d" },
    { path: "loop", type: "link", size: 0, target: "." },
    { path: "out", type: "link", size: 0 },
  ]);
  expect(pathsOf((await client.ok("search_files", { query: "hit" })).matches)).toEqual(["d/a"]);
  expect((await client.fails("search_files", { query: "hit", path: ".gitignore" })).code).toBe("NOT_TEXT");
  expect((await client.fails("search_files", { query: "hit", path: "out" })).code).toBe("OUTSIDE_WORKSPACE");
});

test("a folder that cannot be read is counted, and the rest is listed", async (context) => {
  context.skip(process.platform !== "linux", "Only Linux allows names that are not Unicode");
  const { baton, client } = await serve({ "d/a": "" });
  mkdirSync(Buffer.concat([Buffer.from(baton.path("bad")), Buffer.of(0xff)]));
  cleanUp(() => execFileSync("rm", ["-r", baton.root]));
  const { entries, skipped, notes } = await client.ok("list_files", { recursive: true });
  expect(pathsOf(entries)).toContain("d/a");
  expect([skipped.unreadable, notes]).toEqual([1, [expect.stringContaining("could not be read")]]);
});

test("mounts are listed and searched under their names, with their own ignore files", async () => {
  const docs = temporaryFolder({ "guide/a.md": "hit", ".gitignore": "/b.md", "b.md": "hit", id_rsa: "hit" });
  const { client } = await serve({ "z.md": "hit", ".gitignore": "a.md" }, { MOUNTS: `docs=${docs.root}:ro` });
  expect((await client.ok("list_files")).mounts).toEqual([{ name: "docs", readOnly: true }]);
  expect((await client.ok("list_files", { glob: "*.md" })).entries).toMatchObject([
    { path: "docs/guide/a.md", size: 3 },
    { path: "z.md" },
  ]);
  expect(pathsOf((await client.ok("search_files", { query: "hit" })).matches)).toEqual(["docs/guide/a.md", "z.md"]);
  expect((await client.ok("search_files", { query: "hit", path: "docs/guide" })).totalMatches).toBe(1);
});

test("ignore files above the root have no say, and IGNORED_PATHS has", async () => {
  const { baton, client } = await serve({ a: "hit", "d/b.snap": "hit" }, { IGNORED_PATHS: "*.snap" });
  baton.outside.write({ ".gitignore": "*\n", ".ignore": "*\n", ".git/": "" });
  expect(await listed(client, { recursive: true })).toEqual(["a", "d"]);
  expect(pathsOf((await client.ok("search_files", { query: "hit" })).matches)).toEqual(["a"]);
});

test("a remembered folder follows changes to it and to the ignore files above it", async () => {
  const { baton, client } = await serve({ ".gitignore": "none", "d/e/a.txt": "" });
  // Only folders that have been at rest for a while are remembered.
  const now = Date.now;
  const later = vi.spyOn(Date, "now").mockImplementation(() => now() + 5_000);
  cleanUp(() => later.mockRestore());
  const found = async () => pathsOf((await client.ok("search_files", { query: ".txt", mode: "names" })).matches);
  expect(await found()).toEqual(["d/e/a.txt"]);
  baton.write({ "d/e/b.txt": "" });
  expect(await found()).toEqual(["d/e/a.txt", "d/e/b.txt"]);
  baton.write({ ".gitignore": "a.txt" });
  expect(await found()).toEqual(["d/e/b.txt"]);
});

test("what is ignored is what git ignores", async (context) => {
  needs(context, "git");
  const names = ["a.log", "b/a.log", "b/c/d.txt", "b/c/e.log", "[x]/c/d.txt", "[x]/f", "b/f", "#g"];
  const { baton, client } = await serve(Object.fromEntries(names.map((name) => [name, "hit"])));
  const git = (...args) => execFileSync("git", args, { cwd: baton.root, env: baton.env, encoding: "utf8" });
  git("init", "-q");
  const pattern = fc.constantFrom(
    "*.log",
    "/a.log",
    "c/",
    "c/*",
    "c/d.txt",
    "**/f",
    "f/",
    "b/**",
    "*.txt ",
    "\\#g",
    "#g",
  );
  const ignoreFile = fc.array(fc.tuple(fc.constantFrom("", "", "!"), pattern), { maxLength: 3 });
  const places = [".gitignore", "b/.gitignore", "[x]/.gitignore", ".git/info/exclude"];
  const property = fc.asyncProperty(fc.array(ignoreFile, { minLength: 4, maxLength: 4 }), async (files) => {
    for (const [index, lines] of files.entries())
      baton.write({ [places[index]]: lines.map((l) => l.join("")).join("\n") });
    const kept = git("ls-files", "-z", "--others", "--exclude-standard").split("\0");
    const { matches } = await client.ok("search_files", { query: "hit", mode: "files" });
    expect(pathsOf(matches)).toEqual(names.filter((name) => kept.includes(name)).sort());
  });
  await fc.assert(property, { seed: 7, numRuns: 50 });
});

test("each form of pattern means what it means to git", async (context) => {
  needs(context, "git");
  needsPosix(context);
  const names = ["a", "ab", "a1b2c3d4.log", "]", "-", "1", "é", "a b", "a ", "*", "!a", "[", "\\"];
  const paths = names.flatMap((name) => [`f/${name}`, `f/d/${name}`, `f/d/e/${name}`]);
  const { root } = temporaryFolder(Object.fromEntries(paths.map((path) => [path, ""])));
  const git = (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8" });
  git("init", "-q");
  const sets = ["[ab]", "[!a]", "[^a]", "[]a]", "[a-]", "[b-a]", "[[:digit:]]", "[[:no:]]", "[\\]]", "[a/]", "["];
  const piece = fc.constantFrom(
    "a",
    "b",
    "d",
    "e",
    "?",
    "??",
    "*",
    " ",
    "\\ ",
    "\\*",
    "\\!",
    "\\",
    "a*b*c*d*.log",
    ...sets,
  );
  const name = fc.oneof(
    fc.constantFrom("**", "*", "d"),
    fc.array(piece, { minLength: 1, maxLength: 2 }).map((some) => some.join("").replace("**", "*")),
  );
  const line = fc
    .tuple(
      fc.constantFrom("", "", "/", "!"),
      fc.array(name, { minLength: 1, maxLength: 3, size: "xsmall" }),
      fc.constantFrom("", "", "/"),
    )
    .map(([start, parts, end]) => start + parts.join("/") + end);
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 4 }), (lines) => {
    writeFileSync(join(root, "f/.gitignore"), lines.join("\n"));
    const kept = git(
      "-c",
      "core.ignorecase=false",
      "ls-files",
      "-z",
      "--others",
      "--exclude-per-directory=.gitignore",
    ).split("\0");
    const rules = IgnoreRules.USUAL.with("f", lines.join("\n"));
    const isKept = (path: string) =>
      !rules.ignores(path, false) &&
      !ancestorsOf(path)
        .slice(1)
        .some((folder) => rules.ignores(folder, true));
    expect(paths.filter(isKept)).toEqual(paths.filter((path) => kept.includes(path)));
  });
  fc.assert(property, { seed: 7, numRuns: 100, examples: [[["a*b*c*d*.log"]]] });
});

test("a pattern may have any number of stars", async () => {
  const ignoreFile = `a*b*c*d*.log\n${"*a".repeat(50)}*b`;
  const { client } = await serve({ ".gitignore": ignoreFile, "a1b2c3d4.log": "", ["a".repeat(100)]: "" });
  expect(await listed(client)).toEqual([".gitignore", "a".repeat(100)]);
});

test("no ignore file can break a listing", async () => {
  const { baton, client } = await serve({ "d/a": "" });
  const junk = fc.string({ unit: fc.constantFrom(...Array.from("[]\\*?!/-^(){}$+:az \n\r")), maxLength: 30 });
  const property = fc.asyncProperty(junk, junk, async (top, inner) => {
    baton.write({ ".gitignore": `${top}\n!/d/`, "d/.gitignore": `${inner}\n!a` });
    expect(await listed(client, { recursive: true })).toContain("d/a");
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test("a depth that has no effect is pointed out", async () => {
  const { client } = await serve({ "src/a/b.ts": "" });
  expect((await client.ok("list_files", { path: "src", depth: 2 })).notes).toEqual([
    expect.stringMatching(/recursive/),
  ]);
  expect((await client.call("list_files", { path: "src", depth: 5 })).text).not.toMatch(/recursive/);
});

test("a repository inside a node_modules that was brought back is covered", async () => {
  const { client } = await serve({
    ".gitignore": "!node_modules/\n",
    "node_modules/p/.git/HEAD": "",
    "node_modules/p/a.js": "",
    "node_modules/p/node_modules/b.js": "",
  });
  expect(await listed(client, { glob: "*.js" })).toEqual(["node_modules/p/a.js"]);
});
