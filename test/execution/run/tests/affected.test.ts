import { expect, test } from "vitest";
import { findAffected } from "../../../../src/execution/run/tests/affected.js";
import { CodeProject } from "../../../../src/execution/run/tests/code-project.js";
import { JAVA, JAVASCRIPT, PYTHON } from "../../../../src/execution/run/tests/dependency-rules.js";
import { Workspace } from "../../../../src/files/workspace/workspace.js";
import { temporaryFolder } from "../../../support/folder.js";

async function affected(language, files, changed, outside: string[] = []) {
  const { root } = temporaryFolder(files);
  const workspace = await Workspace.open({ root, readOnly: false, mounts: [], protectedPaths: [], allowedSecrets: [] });
  const project = new CodeProject(workspace, await workspace.resolve(".", "read"), Object.keys(files));
  return (await findAffected(project, language, changed, outside)).files ?? "all";
}

const java = {
  "src/main/java/a/Money.java": "\ufeffpackage a;\r\npublic class Money {}\r\nclass Cent {}",
  "src/main/java/a/Cart.java": "package a; class Cart { Money m; }",
  "src/main/java/b/Money.java": "package b; public class Money {}",
  "test/a/CartTest.java": "package a; class CartTest { Cart c; }",
  "test/a/CentTest.java": Buffer.from("\ufeffpackage a; class CentTest { Cent c; }", "utf16le"),
  "test/b/OtherTest.java": "package b; class OtherTest { Money m; Gone g; }",
  "test/c/StarTest.java": "package c;\nimport a.*;\nclass StarTest { Money m; }",
  "test/c/StaticTest.java": "package c;\nimport static a.Money.of;\nclass StaticTest {}",
};
const script = {
  "src/money.ts": "import './cart.js';",
  "src/cart/index.ts": "export * from '../money.js';",
  "src/cart.ts": "",
  "src/tax.ts": "",
  "src/clock.ts": "",
  "vitest.setup.ts": "import './src/clock';",
  "test/cart.test.ts": 'const cart = await import("../src/cart/");',
  "test/alias.test.ts": "import {\n  a\n} from '@/money';",
  "test/tax.test.ts": "require('../src/tax'); require('../src/gone')",
};
const python = {
  "src/shop/__init__.py": "",
  "src/shop/money.py": "",
  "src/shop/cart.py": "from . import (\n  money,\n)",
  "src/shop/tax.py": "",
  "tests/test_cart.py": "from shop.cart import Cart",
  "tests/test_tax.py": "import os, shop.tax as t",
};

test.each(
  [
    [
      JAVA,
      java,
      "src/main/java/a/Money.java",
      ["test/a/CartTest.java", "test/a/CentTest.java", "test/c/StarTest.java", "test/c/StaticTest.java"],
    ],
    [JAVA, java, "src/main/java/b/Money.java", ["test/b/OtherTest.java"]],
    [JAVA, java, "src/main/java/b/Gone.java", ["test/b/OtherTest.java"]],
    [JAVA, java, "test/a/CartTest.java", ["test/a/CartTest.java"]],
    [JAVA, java, "pom.xml", "all"],
    [JAVA, java, "src/main/resources/build/prices.csv", "all"],
    [JAVASCRIPT, script, "src/money.ts", ["test/alias.test.ts", "test/cart.test.ts"]],
    [JAVASCRIPT, script, "src/gone.ts", ["test/tax.test.ts"]],
    [JAVASCRIPT, script, "src/clock.ts", "all"],
    [PYTHON, python, "src/shop/money.py", ["tests/test_cart.py"]],
    [PYTHON, python, "src/shop/__init__.py", ["tests/test_cart.py", "tests/test_tax.py"]],
    [PYTHON, python, "tests/conftest.py", "all"],
  ].map(([language, files, changed, expected]) => ({ language, files, changed, expected })),
)("a change to $changed", async ({ language, files, changed, expected }) => {
  expect(await affected(language, files, [changed, "PLAN_LOG.md", "target/x.xml"])).toEqual(expected);
});

test("a change that reaches no test is an error", async () => {
  await expect(affected(JAVA, java, ["README.md"])).rejects.toThrow("no code has uncommitted changes");
  await expect(affected(JAVASCRIPT, script, [], ["lib/v.mjs"])).rejects.toThrow("were not followed: lib/v.mjs");
  await expect(affected(PYTHON, python, ["src/lonely.py"])).rejects.toThrow("none reaches src/lonely.py");
});
