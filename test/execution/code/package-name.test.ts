import { expect, test } from "vitest";
import { packageOf } from "../../../src/execution/code/languages/java/package-name.js";

test.for([
  ["/*\npackage old;\n*/\n// package older;\r\npackage shop.core;\nclass A {}", "shop.core"],
  ["package shop\n  .core ;", "shop.core"],
  ["package shop.core\n\nfun main() {}", "shop.core"],
  ['class A { String s = "package other;"; }', ""],
])("the package of %j is %j", ([text, name]) => expect(packageOf(text)).toBe(name));
