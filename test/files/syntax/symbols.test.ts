import { describe, expect, it } from "vitest";
import { findSymbol, newSyntaxError } from "../../../src/files/syntax/syntax.js";
import { SOURCES } from "./sources.js";

const find = (path: string, name: string) => findSymbol(path, SOURCES[path], name);

describe("a symbol", () => {
  it.each([
    ["cart.ts", "Cart.total", "/** Sums. */", "@memo()", /^total\([^]*local;\n {2}\}$/],
    ["cart.ts", "Cart", "/** A cart. */", "@Component({ a: 1 })", /^export class [^]*\n\}$/],
    ["cart.ts", "Cart.#items", "", "", /^#items: T\[\] = \[\];$/],
    ["cart.py", "total", "# Sums.", "@property", /^def total[^]*return local$/],
    ["Cart.java", "Cart#total@7", "/** Sums. */", "@Override", /^public int total\(\) \{ return 0; \}$/],
    ["cart.go", "Total()", "// Sums.", "", /^func \(c [^]*\}$/],
    ["cart.go", "Limit", "", "", /^Limit = 3$/],
    ["cart.rs", "Cart::total", "/// Sums.", "#[inline]", /^pub fn total.*\}$/],
    ["cart.rs", "Cart", "", "#[derive(Debug)]", /^pub struct .*\}$/],
    ["cart.c", "total", "/* Sums. */", "", /^static int .*\}$/],
    ["cart.c", "line", "", "", /^struct line \{ int n; \};$/],
    ["cart.cpp", "Cart.total", "// Sums.", "", /^template [^]*size; \}$/],
    ["Cart.cs", "Cart.Total", "/// <summary>Sums.</summary>", "[Pure]", /^public int Total\(\) => 0;$/],
    ["Cart.cs", "Cart", "", "", /^public class /],
    ["Cart.cs", "Cart.Cart", "", "", /^public Cart\(\) \{\}$/],
    ["cart.rb", "Shop::Cart#total", "# Sums.", "", /^def total[^]*end$/],
    ["cart.php", "Cart->total", "/** Sums. */", "#[Pure]", /^public function .*\}$/],
    ["Cart.groovy", "Cart.total", "/** Sums. */", "@Override", /^int total[^]*\n {2}\}$/],
    ["cart.json", "scripts.test:unit", "", "", /^"test:unit": "vitest"$/],
    ["cart.yaml", "build.steps", "", "", /^steps:[^]*uses: x$/],
  ])("in %s, %s has exact bounds", async (path, name, comment, decorators, own) => {
    const { start, end, decorated, documented } = await find(path, name);
    const text = SOURCES[path];
    expect(text.slice(documented.start, decorated.start).trim()).toBe(comment);
    expect(text.slice(decorated.start, start).trim()).toBe(decorators);
    expect(text.slice(start, end)).toMatch(own);
  });

  it("is never guessed among overloads, and each listed choice finds its own", async () => {
    const error = await find("Cart.java", "total").catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "AMBIGUOUS_MATCH", details: { choices: ["Cart.total@7", "Cart.total@8"] } });
    expect(error.message).toContain("int total(int tax)");
    expect((await find("Cart.java", "Cart.total@8")).signature).toBe("int total(int tax)");
  });

  it("is never guessed from a near name, which the error offers", async () => {
    for (const name of ["Cart.totl", "Cart.Total", "Basket.total"]) {
      await expect(find("cart.ts", name)).rejects.toMatchObject({
        code: "NO_MATCH",
        message: expect.stringContaining("Closest: Cart.total (line 10)"),
      });
    }
  });

  it("is the top-level one where a member has the same name", async () => {
    expect((await findSymbol("a.js", "class Job { run() {} }\nfunction run() {}", "run")).startLine).toBe(2);
  });

  it("does not take the comment that ends the line before it", async () => {
    expect((await findSymbol("a.js", "let a; // About a.\nfunction b() {}", "b")).documented.startLine).toBe(2);
  });
});

describe("a syntax error", () => {
  it.each([
    ["a.ts", "let a = 1;\nfunction f() {\n  return (a;\n}\n", 3],
    ["a.py", "a = 1\ndef f(:\n    pass\n", 2],
    ["A.java", "class A {\n  int a = 1\n}\n", 2],
    ["a.json", '{\n  "a": 1\n  "b": 2\n}', 3],
    ["a.yaml", "a: 1\nb: 2\na: 3\n", 3],
    ["a.yaml", "a: 1\nb: c: d\n", 2],
  ])("in %s is found on its line", async (path, text, line) => {
    expect(await newSyntaxError(path, path.endsWith(".json") ? "{}" : "", text)).toMatchObject({ line });
  });

  it("is not seen in a type-only export of everything", async () => {
    expect(await newSyntaxError("a.ts", "", 'export type * from "./b.js";')).toBeUndefined();
  });

  it("is new only if the file parsed before", async () => {
    expect(await newSyntaxError("a.go", "package a\n", "package a\nfunc f() {\n")).toMatchObject({ language: "Go" });
    expect(await newSyntaxError("a.go", "package a\nfunc (", "package a\nfunc f() {\n")).toBeUndefined();
    expect(await newSyntaxError("a.groovy", "class A {}", "class A {")).toMatchObject({ line: 1, column: 9 });
  });

  it("is a trailing comma only in a file that was plain JSON", async () => {
    expect(await newSyntaxError("package.json", '{"a": 1}', '{"a": 1,}')).toMatchObject({ line: 1 });
    expect(await newSyntaxError("tsconfig.json", '{"a": 1}', '{"a": 1,}')).toBeUndefined();
    expect(await newSyntaxError("a.json", '// Note\n{"a": 1}', '// Note\n{"a": 1,}')).toBeUndefined();
    expect(await newSyntaxError("a.json", '// Note\n{"a": 1}', '// Note\n{"a": 1')).toMatchObject({ line: 2 });
  });
});
