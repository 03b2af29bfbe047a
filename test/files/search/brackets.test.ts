import { beforeAll, expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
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

test("a search keeps to a path limit that has a name in brackets", async () => {
  const token = await served.baton.token({ name: "narrow", role: "builder", paths: ["app/[slug]/**"] });
  const client = await served.baton.connect({ token });
  expect(pathsOf((await client.ok("search_files", { query: "hit" })).matches)).toEqual([SLUG]);
});

test.each([
  ["app/\\[lang\\]/**", "app/[lang]/a", "app/g/a"],
  ["**/\\[slug\\]/**", "b/[slug]/a", "b/u/a"],
  ["c/\\[...all\\]", "c/[...all]/a", "c/l/a"],
  ["d/\\[\\[...all\\]\\]", "d/[[...all]]/a", "d/[l]/a"],
  ["e/post-\\[id\\].vue", "e/post-[id].vue", "e/post-i.vue"],
  ["f/{\\[post-id\\],z}", "f/[post-id]/a", "f/s/a"],
  ["g/\\[env\\]", "g/[env]/a", "g/e/a"],
  ["h/[ab]/**", "h/b/a", "h/c/a"],
  ["i/[a-c]", "i/b/a", "i/d/a"],
  ["j/*.[hc]", "j/a.c", "j/a.o"],
  ["k/[Tt]est", "k/test/a", "k/best/a"],
  ["l/[ba]/**", "l/a/a", "l/c/a"],
  ["m/[wasd]/**", "m/s/a", "m/e/a"],
  ["n/part-[ace].csv", "n/part-c.csv", "n/part-b.csv"],
])("the path limit %s covers %s and not %s, whatever is on disk", async (limit, inside, outside) => {
  const token = await served.baton.token({ name: `limit-${inside[0]}`, role: "builder", paths: [limit] });
  const client = await served.baton.connect({ token });
  const refusal = async () => (await client.fails("write_file", { path: outside, content: "" })).code;
  expect(await refusal()).toBe("FORBIDDEN");
  await client.ok("write_file", { path: inside, content: "" });
  expect(await refusal()).toBe("FORBIDDEN");
});

test("ALLOWED_SECRETS reads brackets as a set, unless they are part of a real name", async () => {
  const baton = await startBaton({
    files: { "keys/c.pem": "", "app/[slug]/.env": "", "app/u/.env": "" },
    env: { ALLOWED_SECRETS: "keys/[ace].pem,app/[slug]/.env" },
  });
  const client = await baton.connect();
  for (const path of ["keys/c.pem", "app/[slug]/.env"]) await client.ok("read_file", { path });
  expect((await client.fails("read_file", { path: "app/u/.env" })).code).toBe("PROTECTED_PATH");
});

test("a setting's list is not split within nested braces", async () => {
  const baton = await startBaton({
    files: { "a/x": "", "c/x": "", "d/x": "" },
    env: { PROTECTED_PATHS: "{a,{b,c}}/x,d" },
  });
  const client = await baton.connect();
  for (const path of ["a/x", "c/x", "d/x"])
    expect((await client.fails("read_file", { path })).code).toBe("PROTECTED_PATH");
});

test("escapes in a path limit outlast `baton token create`", async () => {
  const { baton } = served;
  const limit = ["--role", "builder", "--paths", "n/\\[os\\]/**"];
  const client = await baton.connect({ token: (await baton.command("token", "create", "os", ...limit)).stdout.trim() });
  await client.ok("write_file", { path: "n/[os]/a", content: "" });
  expect((await client.fails("write_file", { path: "n/o/a", content: "" })).code).toBe("FORBIDDEN");
});
