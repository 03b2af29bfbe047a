import fc from "fast-check";
import { expect, test } from "vitest";
import { startInRepository } from "../support/git.js";

async function allPages(client, tool, args, between = () => {}) {
  const pages = [await client.ok(tool, args)];
  while (pages.at(-1).truncated) {
    between();
    pages.push(await client.ok(tool, { ...args, cursor: pages.at(-1).nextCursor }));
  }
  return pages;
}

test("the pages of a diff join up to git's own diff", async () => {
  const { repo, client, first } = await startInRepository();
  const line = fc.constantFrom(
    "plain",
    "",
    '"quoted"\t\\',
    "日本語😀".repeat(30),
    "diff --git a/x b/x",
    "w".repeat(1_900),
  );
  const file = fc.record({ line, lines: fc.oneof(fc.nat(5), fc.nat(150)) });
  let mostPages = 0;
  const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 12 }), async (files) => {
    repo.git("reset", "--quiet", "--hard", first);
    repo.write(
      Object.fromEntries(
        files.map(({ line, lines }, n) => [`d${n % 3}/f ${n}`, `${n}${line}\n${`${line}\n`.repeat(lines)}`]),
      ),
    );
    const pages = await allPages(client, "git_diff", {});
    repo.git("add", "--all");
    expect(pages.map(({ diff }) => diff).join("")).toBe(`${repo.git("diff", "--cached")}\n`);
    mostPages = Math.max(mostPages, pages.length);
  });
  await fc.assert(property, { numRuns: 6, seed: 7 });
  expect(mostPages).toBeGreaterThan(3);
});

test("the pages of a stat list every file once", async () => {
  const { repo, client } = await startInRepository();
  const names = Array.from({ length: 450 }, (_, n) => `${"name".repeat(30)}${String(n).padStart(3, "0")}`);
  repo.write(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  const pages = await allPages(client, "git_diff", { stat: true });
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.flatMap(({ files }) => files)).toEqual(
    names.map((path) => ({ path, status: "added", added: 1, removed: 0 })),
  );
});

test("the pages of a log or a blame give every commit or line once, while others commit", async () => {
  const { baton, repo, client } = await startInRepository();
  const limited = await baton.connect({ name: "limited", paths: ["src/**"] });
  for (let n = 1; n <= 14; n++) repo.commit(`Commit ${n}`, { [n % 3 === 0 ? "docs/a" : "src/a"]: "x\n".repeat(n) });

  const views = [
    { caller: client, args: {}, pathspec: [] },
    { caller: client, args: { path: "docs" }, pathspec: ["docs"] },
    { caller: limited, args: {}, pathspec: ["src"] },
  ];
  const property = fc.asyncProperty(fc.integer({ min: 2, max: 15 }), fc.nat(2), async (limit, view) => {
    const { caller, args, pathspec } = views[view];
    const start = repo.head();
    const expected = repo.git("rev-list", "HEAD", "--", ...pathspec).split("\n");
    const pages = await allPages(caller, "git_log", { ...args, limit }, () =>
      repo.commit("Meanwhile", { "src/b": repo.head() }),
    );
    expect(pages.flatMap(({ commits }) => commits.map(({ commit }) => commit))).toEqual(expected);
    repo.git("reset", "--quiet", "--hard", start);

    const blamed = await allPages(caller, "git_log", { path: "src/a", blame: true, limit });
    expect(blamed.flatMap(({ lines }) => lines.map(({ line }) => line))).toEqual(
      Array.from({ length: 14 }, (_, n) => n + 1),
    );
  });
  await fc.assert(property, {
    numRuns: 5,
    seed: 7,
    examples: [
      [2, 0],
      [2, 1],
      [2, 2],
    ],
  });
});

test("a line that is larger than a page still gets one, in a diff and in blame", async () => {
  const { repo, client } = await startInRepository({ files: { "a.txt": "a\n" }, env: { PAGE_BYTES: "8000" } });
  const line = "\x1b".repeat(1_500);
  repo.write({ "a.txt": `${line}\n` });
  const { nextCursor } = await client.ok("git_diff");
  expect((await client.ok("git_diff", { cursor: nextCursor })).diff).toBe(`+${line}\n`);
  expect((await client.ok("git_log", { path: "a.txt", blame: true })).lines).toMatchObject([{ text: line }]);
});
