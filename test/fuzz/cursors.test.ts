import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { expectOrderly, mangled, RUNS } from "./mangling.js";

const LONG = "a line of text that fills the page\n".repeat(2_000);
const WORDS = ["null", "[]", "{}", "1.5", "true", '""', '"../"', '"--all"', ",", "\\u0000", "\\ud83d", "f".repeat(40)];
const ODD_VALUES = [-1, 0, 0.5, 2 ** 31, 2 ** 53, 1e300, "", "\0", "\ud83d", "../x", "--all", "f".repeat(40), null, []];

let baton: any;
let client: any;
beforeAll(async () => {
  baton = await startBaton({ env: { RATE_LIMIT: "0" } });
  client = await baton.connect();
  for (const path of ["a.txt", "b.txt"]) {
    await client.ok("write_file", { path, content: "one line\nanother line\n" });
    await client.ok("git_commit", { message: `Add ${path}` });
  }
  await client.ok("write_file", { path: "long.txt", content: LONG });
});

function leavesOf(value: any, at: string[] = []): string[][] {
  if (typeof value !== "object" || value === null) return [at];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...at, key]));
}

/** Each is still tied to its query, so it reaches the code that uses the position. */
function withOneOddValue(json: string): string[] {
  return leavesOf(JSON.parse(json))
    .slice(1)
    .flatMap((at) =>
      ODD_VALUES.map((odd) => {
        const copy = JSON.parse(json);
        at.slice(0, -1).reduce((inner, key) => inner[key], copy)[at.at(-1)!] = odd;
        return JSON.stringify(copy);
      }),
    );
}

test.each([
  ["list_files", { limit: 1 }],
  ["search_files", { query: "line", maxMatches: 1 }],
  ["history", { limit: 1 }],
  ["git_log", { limit: 1 }],
  ["git_diff", {}],
])("%s answers a damaged cursor with a page or a reason", async (tool, args) => {
  const { nextCursor } = await client.ok(tool, args);
  expect(nextCursor).toBeTypeOf("string");
  const json = Buffer.from(nextCursor, "base64url").toString();
  const damaged = [
    ...withOneOddValue(json),
    ...fc.sample(mangled([json], WORDS), { ...RUNS, numRuns: RUNS.numRuns / 5 }),
  ];
  for (const text of damaged) {
    const result = await client.call(tool, { ...args, cursor: Buffer.from(text).toString("base64url") });
    expect(() => expectOrderly(result, baton.root), text).not.toThrow();
  }
});
