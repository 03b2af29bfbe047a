import { realpathSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { needs } from "../../../support/programs.js";
import { needsSandbox } from "../../../support/sandbox.js";
import { runTests, startProject } from "../project.js";

beforeEach(needsSandbox);

const PRICE = `export function total(each, amount) {
  if (amount < 0) {
    throw new Error("negative & <odd> \\"amount\\"");
  }
  return each * amount;
}
export function unused() {
  return 0;
}
`;

const suite = (from) => `import assert from "node:assert";
import { describe, test } from "${from}";
import { total } from "../src/price.js";
describe("price", () => {
  test("multiplies (x2)", () => assert.equal(total(2, 2), 4));
  test("refunds", () => {
    total(2, -1);
  });
  test.skip("later", () => {});
});
`;

const PACKAGES = realpathSync(join(import.meta.dirname, "../../../../node_modules"));

describe.each([
  { runner: "node", from: "node:test", manifest: {}, links: {} },
  {
    runner: "vitest",
    from: "vitest",
    manifest: { devDependencies: { vitest: "4" } },
    links: {
      "node_modules/vitest": { link: `${PACKAGES}/vitest` },
      "node_modules/@vitest": { link: `${PACKAGES}/@vitest` },
    },
  },
])("$runner", ({ runner, from, manifest, links }) => {
  const files = {
    ...links,
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ type: "module", ...manifest }),
    "src/price.js": PRICE,
    "test/price.test.js": suite(from),
    "test/other one.test.js": `import { test } from "${from}";\ntest("other", () => {});`,
  };
  const start = () => startProject({ files, env: { RUN_READABLE: PACKAGES } });

  test("counts, failures with their frames, and coverage", async () => {
    const result = await runTests((await start()).builder, { coverage: true });
    expect(result).toMatchObject({ runner, ok: false, passed: 2, failed: 1, skipped: 1 });
    expect(result.failures).toMatchObject([
      {
        name: expect.stringContaining("refunds"),
        message: expect.stringContaining('negative & <odd> "amount"'),
        frames: [
          { path: "src/price.js", line: 3, function: "total" },
          { path: "test/price.test.js", line: 7 },
        ],
      },
    ]);
    expect(result.coverage.files).toMatchObject([{ path: "src/price.js", uncovered: expect.stringContaining("8") }]);
  });

  test("a path and a name narrow the run, and no match is an error", async () => {
    const { builder } = await start();
    expect(await runTests(builder, { path: "test/other one.test.js" })).toMatchObject({ ok: true, passed: 1 });
    const path = "test/price.test.js";
    expect(await runTests(builder, { path, name: "(x2)" })).toMatchObject({ ok: true, passed: 1, skipped: 0 });
    expect((await runTests(builder, { path, name: "absent" })).error.code).toBe("NOT_FOUND");
  });

  test("code that does not parse is a compile error, and a failed import is named", async () => {
    const { baton, builder } = await start();
    baton.write({ "src/price.js": "export function (" });
    const { error } = await runTests(builder, { affected: true });
    expect(error).toMatchObject({ details: { reason: "compile" }, message: expect.stringContaining("src/price.js") });
    baton.write({ "src/price.js": 'import "./gone.js";\nexport const total = 1;\n' });
    expect((await runTests(builder, { affected: true })).failures[0].message).toContain("gone.js");
  });
});

test("a file with no tests in it is not a pass, and neither is a project with none", async () => {
  const { builder } = await startProject({
    files: {
      "web/empty.test.js": "",
      "suite/a.test.js": 'require("node:test").describe("empty", () => {});',
      "docs/a.md": "",
    },
  });
  for (const path of ["web", "suite", "docs"]) expect((await runTests(builder, { path })).error.code).toBe("NOT_FOUND");
});

test("a runner that is unknown or not installed is named, and one that dies halfway is no pass", async () => {
  const { builder } = await startProject({
    files: {
      "jest/package.json": '\ufeff{"devDependencies": {"jest": "29"}}',
      "jest/a.test.js": "",
      "python/test_a.py": "",
      "python/.venv": "the name of an environment that is kept elsewhere",
      "python/venv/bin/python": { link: "/missing/python" },
      "dies/a.test.js": 'const test = require("node:test"); test("a", () => {}); test("b", () => process.exit(3));',
    },
  });
  expect((await runTests(builder, { path: "jest" })).error.message).toContain("uses jest");
  expect((await runTests(builder, { path: "python" })).error.code).toBe("UNAVAILABLE");
  expect(await runTests(builder, { path: "dies" })).toMatchObject({ ok: false, failed: 1 });
});

test("of several projects one has to be named", async () => {
  const one = { "package.json": "{}", "a.test.js": 'require("node:test")("a", () => {});' };
  const files = Object.fromEntries(
    ["api", "web"].flatMap((top) => Object.entries(one).map(([name, text]) => [`${top}/${name}`, text])),
  );
  const { builder } = await startProject({ files });
  expect((await runTests(builder)).error.message).toBe("There are several projects: api, web.");
  expect(await runTests(builder, { path: "web" })).toMatchObject({ ok: true, passed: 1 });
});

test("pytest: failures, coverage, a name and a syntax error", async (context) => {
  needs(context, "py.test-3");
  const files = {
    "shop/__init__.py": "",
    "shop/price.py": "def total(each, amount):\n    if amount > 99:\n        return 0\n    return each // amount\n",
    "tests/test_price.py": `from shop.price import total

class TestPrice:
    def test_one(self):
        assert total(4, 1) == 4

    def test_zero(self):
        total(4, 0)
`,
  };
  const { baton, builder } = await startProject({ files, env: { PATH: "/usr/bin:/bin" } });
  const result = await runTests(builder, { coverage: true });
  expect(result).toMatchObject({ runner: "pytest", passed: 1, failed: 1 });
  expect(result.failures[0]).toMatchObject({
    message: expect.stringContaining("ZeroDivisionError"),
    frames: [
      { path: "shop/price.py", line: 4, function: "total" },
      { path: "tests/test_price.py", line: 8 },
    ],
  });
  expect(result.coverage.files.at(-1)).toMatchObject({
    path: "shop/price.py",
    uncovered: "3",
    branches: { covered: 1, total: 2 },
  });
  expect(baton.tree()).toEqual(files);
  expect(await runTests(builder, { name: "TestPrice::test_one" })).toMatchObject({ ok: true, passed: 1 });
  const named = "import pytest\n@pytest.mark.parametrize('case', ['not found', 'here'])\ndef test_x(case): pass\n";
  baton.write({ "tests/test_x.py": named });
  expect(await runTests(builder, { name: "test_x[not found]" })).toMatchObject({ ok: true, passed: 1 });
  baton.write({ "shop/price.py": "" });
  expect((await runTests(builder)).failures).toMatchObject([
    {
      message: expect.stringContaining("ImportError: cannot import name 'total'"),
      frames: [{ path: "tests/test_price.py", line: 1 }],
    },
  ]);
  baton.write({ "shop/price.py": "def (" });
  expect((await runTests(builder)).error.details).toEqual({ reason: "compile" });
});
