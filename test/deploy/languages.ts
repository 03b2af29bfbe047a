import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { whenIndexed } from "../execution/code/projects.js";
import type { TestClient } from "../support/client.js";
import { MAVEN_REPOSITORY, pom, SHOP } from "../support/java.js";
import { run } from "./programs.js";

const { "src/test/java/shop/PriceTest.java": _needsJUnit5, ...JAVA_SOURCES } = SHOP;

/** In each, one test passes. They fit into one folder together. */
export const PROJECTS = {
  java: { "pom.xml": pom("shop"), ...JAVA_SOURCES },
  typescript: {
    "package.json": '{ "type": "module" }',
    "jsconfig.json": "{}",
    "web/twice.js": "export function twice(number) {\n  return 2 * number;\n}\n",
    "web/twice.test.js": `import { test } from "node:test";\nimport { twice } from "./twice.js";\ntest("runs", () => void twice(2));\n`,
  },
  python: {
    "pyproject.toml": "",
    "halves.py": "def half(number):\n    return number / 2\n",
    "test_halves.py": "from halves import half\n\ndef test_half():\n    assert half(4) == 2\n",
  },
};

const TRIALS = {
  java: { runner: "maven", symbol: "Label.of", source: "Label.java", test: "LabelTest.java" },
  typescript: { runner: "node", symbol: "twice", source: "twice.js", test: "twice.test.js" },
  python: { runner: "pytest", symbol: "half", source: "halves.py", test: "test_halves.py" },
};

/** Runs the project's tests with coverage, and has its language server find the test that uses a function. */
export async function tryLanguage(client: TestClient, language: string, { hasCoverage = true } = {}) {
  const { runner, symbol, source, test } = TRIALS[language];
  let result = await client.call("run_tests", { runner, coverage: true });
  while (result.structuredContent.state === "running") {
    result = await client.call("process", { action: "wait", processId: result.structuredContent.processId });
  }
  expect(result.text).toContain("OK: 1 passed, 0 failed");
  if (hasCoverage) expect(result.text).toMatch(new RegExp(`${source}: [1-9]\\d*/\\d+ lines`));
  expect(JSON.stringify(await whenIndexed(client, "find_references", { symbol }))).toContain(test);
  expect(JSON.stringify(await whenIndexed(client, "diagnostics", {}))).not.toMatch(
    /Missing artifact|cannot be resolved/,
  );
}

/** Gives a home folder the Maven repository of someone who has built the project before. */
export async function fillMavenRepository(home: string) {
  mkdirSync(join(home, ".m2"), { recursive: true });
  // Debian's is made of links, some of which lead nowhere.
  await run("cp", ["-rL", MAVEN_REPOSITORY, join(home, ".m2/repository")]).catch(() => {});
}
