// Each JSON file here is what one release offered, and is never edited. The tours look at today's build from outside,
// and all that a file holds must still be there. A tour may gain steps, but its earlier ones must stay as they are.
// `SAVE_RELEASE=NAME npx vitest run test/release` adds a file, on a machine where no tour skips.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { afterAll, expect, test } from "vitest";
import { breaks, INPUT } from "./compare.js";
import { Recorder, SELECTOR } from "./recorder.js";
import { commands, settings } from "./tours/command-line.js";
import { dashboard, routes } from "./tours/http.js";
import { code, debug, run } from "./tours/opt-in-tools.js";
import { listings } from "./tours/protocol.js";
import { errors, files, git, handoff } from "./tours/tools.js";

const TOURS = { listings, files, git, handoff, errors, run, code, debug, routes, dashboard, commands, settings };

const RELEASES = readdirSync(import.meta.dirname)
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({ name, offered: JSON.parse(readFileSync(join(import.meta.dirname, name), "utf8")) }));

const today: Record<string, Recorder["seen"]> = {};

test.for(Object.keys(TOURS))("%s: all that a release offered is still there", async (tour, context) => {
  const recorder = new Recorder();
  await TOURS[tour](recorder, context);
  const broken = RELEASES.flatMap(({ name, offered }) => breaks(offered[tour] ?? {}, recorder.seen, name));
  expect(broken).toEqual([]);
  today[tour] = Object.fromEntries(Object.entries(recorder.seen).toSorted(([a], [b]) => (a < b ? -1 : 1)));
});

test("every tour that a release holds is still taken", () => {
  expect(RELEASES).not.toEqual([]);
  for (const { offered } of RELEASES) expect(Object.keys(TOURS)).toEqual(expect.arrayContaining(Object.keys(offered)));
});

/** The tools, and the choices of their selectors, for which a release holds no result. */
function neverCalled(offered: any) {
  const labels = Object.values<object>(offered).flatMap((seen) => Object.keys(seen));
  return Object.entries<any>(offered.listings).flatMap(([label, [listing]]) => {
    if (!label.startsWith("tool ")) return [];
    const tool = label.slice("tool ".length);
    const calls = labels.filter((each) => each.startsWith(`${tool}(`)).map((each) => each.split(/[( )]/));
    const choices = Object.entries<any>(listing[INPUT].properties).flatMap(([name, { enum: values = [] }]) =>
      SELECTOR.test(name) ? values.map((value) => `${name}=${value}`) : [],
    );
    return [tool, ...choices].filter((word) => !calls.flat().includes(word)).map((word) => `${tool}: ${word}`);
  });
}

test.for(RELEASES)("$name holds a result of every tool, action and view", ({ offered }) => {
  expect(neverCalled(offered)).toEqual([]);
});

afterAll(async () => {
  if (!process.env.SAVE_RELEASE) return;
  expect(Object.keys(today), "Every tour must pass before a release is saved").toEqual(Object.keys(TOURS));
  expect(neverCalled(today), "Add these to a tour before a release is saved").toEqual([]);
  const filepath = join(import.meta.dirname, `${process.env.SAVE_RELEASE}.json`);
  const text = await format(JSON.stringify(today), { ...(await resolveConfig(filepath)), filepath });
  writeFileSync(filepath, text, { flag: "wx" });
});
