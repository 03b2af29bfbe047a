import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const project = join(import.meta.dirname, "../..");
const read = (path: string) => readFileSync(join(project, path), "utf8");
const report = read("TECHNICAL_REPORT.md");

/** The report names a test as a link to its file, whose text is the test's title. */
const testsIn = (text: string) =>
  [...text.matchAll(/\[([^\]]+)\]\((test\/[^)]+)\)/g)].map(([, title, file]) => ({ title, file }));

const threats = report
  .split(/^## /m)
  .find((section) => section.startsWith("Threat model"))!
  .split("\n")
  .filter((line) => line.startsWith("| ") && !line.startsWith("| Threat |"))
  .map((line) => line.split("|").slice(1, -1));

test("every threat names its defence, a test and what remains", () => {
  expect(threats.length).toBeGreaterThan(20);
  const incomplete = threats.filter(
    (cells) => cells.length !== 4 || cells.some((cell) => cell.trim() === "") || testsIn(cells[2]).length === 0,
  );
  expect(incomplete).toEqual([]);
});

test("every test that the report names is in the file that it names", () => {
  const holds = (file: string, title: string) =>
    existsSync(join(project, file)) &&
    [...read(file).matchAll(/(?:\b(?:test|it)|\))\(\s*(["'`])(.+?)\1,/g)].some((match) => match[2] === title);
  expect(testsIn(report).filter(({ file, title }) => !holds(file, title))).toEqual([]);
});

test("the report describes every folder of the source", () => {
  const folders = readdirSync(join(project, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).filter((name) => !report.includes(`\`${name}/\``))).toEqual([]);
});
