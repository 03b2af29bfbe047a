import { beforeAll, expect, test } from "vitest";
import { pathsOf, serve } from "../reading/served.js";

const [SLUG, U, SHOP, ALL] = ["app/[slug]/page.tsx", "app/u/page.tsx", "app/(shop)/[id].ts", "app/[[...all]]/page.tsx"];
const NAMES = [SLUG, U, SHOP, ALL, "app/(shop)/i.ts", "app/u/a.css", "{a,b}/c", "a/c", "x[ch].txt", "m.h", "w/)x"];

let served: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  served = await serve(Object.fromEntries(NAMES.map((name) => [name, "hit"])));
});

test.each([
  ["app/[slug]/**", [SLUG]],
  ["**/[slug]/*", [SLUG]],
  ["app/[slug]/*.css", []],
  ["app/\\[slug\\]/**", [SLUG]],
  ["app/\\[slug]/**", [SLUG]],
  ["app/[[]slug[]]/**", [SLUG]],
  ["app\\[slug]\\*", [SLUG]],
  ["app/[[...all]]/*", [ALL]],
  ["app/\\(shop\\)/[id].[jt]*", [SHOP]],
  ["\\[id\\].*", [SHOP]],
  ["\\{a,b\\}/*", ["{a,b}/c"]],
  ["*.[ch]", ["m.h"]],
  ["*[ch].txt", ["x[ch].txt"]],
  ["\\{a,z}\\*", ["a/c"]],
  ["app/[tuv]/*.tsx", [U]],
])("the glob %s means the same to each tool", async (glob, expected) => {
  const { client } = served;
  const files = (entries: any[]) => pathsOf(entries.filter(({ type }) => type !== "folder"));
  expect(files((await client.ok("list_files", { glob })).entries)).toEqual(expected);
  expect(files((await client.ok("search_files", { query: "hit", glob })).matches)).toEqual(expected);
  expect(files((await client.ok("search_files", { query: glob, mode: "names" })).matches)).toEqual(expected);
  const edits = [{ op: "replace", glob, old_str: "hit", new_str: "x" }];
  const { structuredContent } = await client.call("edit_files", { edits, dryRun: true });
  expect(files(structuredContent.files ?? [])).toEqual(expected);
});

test("a path may have the same escapes", async () => {
  expect((await served.client.ok("read_file", { path: "app/\\[slug\\]/page.tsx" })).path).toBe(SLUG);
  expect((await served.client.ok("read_file", { path: "w\\)x" })).path).toBe("w/)x");
});

test("a real name wins in a path limit too", async () => {
  const token = await served.baton.token({ name: "narrow", role: "builder", paths: ["app/[slug]/**"] });
  const client = await served.baton.connect({ token });
  expect(pathsOf((await client.ok("search_files", { query: "hit" })).matches)).toEqual([SLUG]);
});
