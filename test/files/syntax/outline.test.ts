import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { type Declaration, outlineLines, outlineOf } from "../../../src/files/syntax/syntax.js";
import { SOURCES } from "./sources.js";

const linesOf = async (path: string, text: string) => outlineLines((await outlineOf(path, text)).declarations);
const names = (declarations: readonly Declaration[]): string =>
  declarations.map(({ name, children }) => (children.length > 0 ? `${name}(${names(children)})` : name)).join(" ");

const NAMES = {
  "cart.ts": "Cart(#items total onClick) pick pick double a b Priced(price) Shop(Id) default(mounted)",
  "cart.test.jsx": "carts(adds) Cart.clear module.exports(run)",
  "cart.py": "LIMIT Cart(total(inner)) fetch",
  "Cart.java": "Cart(size Cart total total State(OPEN next) Line)",
  "cart.go": "Limit Cart(items) Priced(Price) Cart.Total",
  "cart.rs": "Cart(items) Cart(total) tests(adds)",
  "cart.c": "LIMIT cart(size) line(n) hook clear total",
  "cart.cpp": "shop(Cart(Cart operator< size) Cart::total)",
  "Cart.cs": "Shop(Cart(size Name Cart Total))",
  "cart.rb": "Shop(Cart(total LIMIT build secret))",
  "cart.php": "Shop Cart(LIMIT size total) helper",
  "Cart.groovy": "Cart(total adds an item) pipeline(Build)",
  "cart.json": "name scripts(test:unit) lines(0(n))",
  "cart.yaml": "on jobs(build(steps(0(run) 1(uses)))) empty",
};

describe.each(Object.entries(NAMES))("%s", (path, expected) => {
  const text = SOURCES[path];

  it("has its declarations, and says whether they are a guess", async () => {
    const { declarations, approximate, note } = await outlineOf(path, text);
    expect(names(declarations)).toBe(expected);
    expect([approximate, note !== undefined]).toEqual([path.endsWith(".groovy"), path.endsWith(".groovy")]);
  });

  it("reads the same with CRLF, CR, a BOM, no final newline or a name in capitals", async () => {
    const clean = await linesOf(path, text);
    for (const saved of [text.replaceAll("\n", "\r\n"), text.replaceAll("\n", "\r"), `\ufeff${text}`, text.trimEnd()]) {
      expect(await linesOf(path.toUpperCase(), saved)).toEqual(clean);
    }
  });

  it("keeps every span inside its parent, whatever is cut out of the file", async () => {
    const check = (declarations: readonly Declaration[], limit: number) => {
      for (const { documented, decorated, start, end, children } of declarations) {
        const offsets = [0, documented.start, decorated.start, start, end, limit];
        expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
        check(children, end);
      }
    };
    const property = fc.asyncProperty(fc.nat(text.length), fc.nat(30), async (at, length) => {
      const damaged = text.slice(0, at) + text.slice(at + length);
      check((await outlineOf(path, damaged)).declarations, damaged.length);
    });
    await fc.assert(property, { seed: 7, numRuns: 40 });
  });
});

it("shows signatures on one line, with their line ranges", async () => {
  expect((await linesOf("cart.ts", SOURCES["cart.ts"])).slice(0, 3)).toEqual([
    "5-17 export class Cart<T> extends Base",
    "  7 #items: T[] = []",
    "  9-15 total(tax: number): number",
  ]);
});

it("outlines a broken file, and says where it breaks", async () => {
  const { declarations, approximate, note } = await outlineOf("a.py", "def good():\n    pass\n\ndef bad(:\n    pass\n");
  expect([declarations[0]?.name, approximate, note]).toEqual(["good", true, expect.stringContaining("line 4")]);
});

it("leaves out the deep keys of a long file, and says so", async () => {
  const packages = Object.fromEntries(
    Array.from({ length: 200 }, (_, index) => [`p${index}`, { version: 1, size: 2 }]),
  );
  const { declarations, note } = await outlineOf("lock.json", JSON.stringify({ packages }));
  expect([outlineLines(declarations).length, note]).toEqual([201, expect.stringContaining("2 levels deep")]);
});

it("refuses an unknown language, a long text and endless nesting", async () => {
  await expect(outlineOf("notes.txt", "x")).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  await expect(outlineOf("a.ts", " ".repeat(LIMITS.parsedCharacters + 1))).rejects.toMatchObject({ code: "TOO_LARGE" });
  await expect(outlineOf("a.json", "[".repeat(500_000))).rejects.toMatchObject({ code: "TOO_LARGE" });
});

it("stops a parse whose tree passes the memory limit, and parses the next file", async () => {
  const dense = "a;".repeat(LIMITS.parsedCharacters / 2);
  await expect(outlineOf("a.ts", dense)).rejects.toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringContaining("128 MiB of memory"),
  });
  expect((await outlineOf("a.ts", "function after() {}")).declarations).toMatchObject([{ name: "after" }]);
});
