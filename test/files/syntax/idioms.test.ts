import { expect, test } from "vitest";
import { findSymbol, outlineLines, outlineOf } from "../../../src/files/syntax/syntax.js";

const JS = "function total() {}";
const PYTHON = "def total(): pass";
const RUBY = "def total; end";
const C = "int total(void);";

/** Each source has `@` where the declaration stands. */
test.each([
  ["a.js", "(function () { @ }).call(this);", JS, "total"],
  ["a.js", "!function () { @ }();", JS, "total"],
  ["a.js", "(function () { @ }());", JS, "total"],
  ["a.js", "(async () => { @ })().catch(report);", JS, "total"],
  ["a.js", "(function (g, f) { f() })(this, (function (exports) { @ }));", JS, "total"],
  ["a.js", 'define(["x"], function (x) { @ });', JS, "total"],
  ["a.js", "var Cart = (function () { @ })();", JS, "Cart.total"],
  ["a.js", "const Cart = memo(forwardRef(() => { @ }));", JS, "Cart.total"],
  ["a.js", "describe(Cart.name, () => { @ });", 'it("sums", () => {});', "sums"],
  ["a.js", "@", 'test("", () => {});', "(anonymous)"],
  ["a.js", "try {} catch { @ }", JS, "total"],
  ["a.js", "class Cart { @ }", "'the-total'() {}", "Cart.the-total"],
  ["a.ts", 'declare module "shop" { @ }', "function total(): void;", "shop.total"],
  ["a.py", "for a in b:\n  @\n", PYTHON, "total"],
  ["a.py", "try: pass\nfinally:\n  @\n", PYTHON, "total"],
  ["a.py", "match a:\n  case 1:\n    @\n", PYTHON, "total"],
  ["a.py", "@\nwhile a:\n  total = 1\n", "total = 0", "total"],
  ["a.rb", "module Shop\n included do\n  @\n end\nend\n", RUBY, "total"],
  ["a.rb", "Cart = Struct.new(:a) do\n @\nend\n", RUBY, "Cart#total"],
  ["a.rb", "RSpec.describe Shop::Cart do\n @\nend\n", 'it "sums" do end', "sums"],
  ["a.rb", "class Cart\n @\nend\n", "def self.load; end", "self.load"],
  ["a.php", "<?php if ($a) {} else { @ }", JS, "total"],
  ["a.php", "<?php namespace App\\Shop; @", "class Cart {}", "\\App\\Shop\\Cart"],
  ["a.php", "<?php class Cart { @ }", "private $items;", "Cart::$items"],
  ["a.cs", "namespace App.Shop;\nclass Cart { @ }", "int Total() => 0;", "Shop.Cart.Total"],
  ["a.go", "package a\n@\n", "func (c *Cart) Total() {}", "(*Cart).Total"],
  ["a.h", "__BEGIN_DECLS\r\n@\r\n__END_DECLS\r\n", C, "total"],
  ["a.h", '#ifdef __cplusplus\nextern "C" {\n#endif\n@\n#ifdef __cplusplus\n} /* C */\n#endif\n', C, "total"],
  ["a.h", "class SHOP_API Cart : public Base {\n  Q_OBJECT\n public:\n  @\n};\n", C, "Cart::total"],
])("in %s, a symbol is found in %j", async (path, around, declaration, name) => {
  const text = around.replace("@", () => declaration);
  const { start, end, approximate } = await findSymbol(path, text, name);
  expect({ found: text.slice(start, end), approximate }).toEqual({ found: declaration, approximate: false });
});

test("a namespace with no body holds only for what follows it", async () => {
  const text = "<?php\nnamespace A;\nclass Cart {}\nnamespace B;\nclass Cart {}\n";
  expect((await findSymbol("a.php", text, "B\\Cart")).startLine).toBe(5);
  await expect(findSymbol("a.php", text, "C\\Cart")).rejects.toMatchObject({ code: "NO_MATCH" });
});

test("a callback that holds no structure stays out of the outline", async () => {
  const { declarations } = await outlineOf("a.js", "function f() {\n  items.forEach((item) => { use(item); });\n}\n");
  expect(outlineLines(declarations)).toEqual(["1-3 function f()"]);
});
