import { rm } from "node:fs/promises";
import { afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { hasServers, names, needsServers, places, serve, whenIndexed } from "./projects.js";

/**
 * What holds for the same small shop in each language. One server serves all of a file's tests, and the files are put
 * back after each behind Baton's back, so every test also shows that the server follows an editor's changes.
 */
export function describeShop(language, files, shop, more) {
  const { cart, checkout, gift, test: testFile, call } = shop;
  const site: any = {};
  const lineOf = (path, text) => files[path].split("\n").findIndex((line) => line.includes(text)) + 1;
  const errors = async (args = {}) => (await site.client.ok("diagnostics", { severity: "error", ...args })).diagnostics;

  describe(language, () => {
    beforeAll(async () => {
      if (!hasServers(language)) return;
      Object.assign(site, await serve(files, shop.settings));
      await whenIndexed(site.client, "diagnostics", {});
    }, 300_000);
    beforeEach((context) => needsServers(context, language));
    afterEach(() => {
      const { baton } = site;
      for (const [path, text] of Object.entries(baton ? files : {})) {
        if (!baton.exists(path) || baton.read(path) !== text) baton.write({ [path]: text });
      }
    });

    test("finds a method, sees its callers, renames it across modules, gets the verdict and undoes it", async () => {
      const { baton, client } = site;
      const symbol = "core.Cart.total";
      const { results } = await client.ok("find_symbols", { queries: [{ symbol }] });
      expect(results[0].symbols).toMatchObject([
        { kind: "method", path: cart, doc: "The sum of all prices, in cents." },
      ]);
      expect(results[0].symbols[0].signature).toContain("total(");
      expect(results[0].symbols[0].definition).toContain("item.price()");

      const { nodes } = await client.ok("code_hierarchy", { symbol, depth: 3 });
      expect(nodes).toMatchObject([
        {
          name: "receipt",
          calls: [{ path: checkout, line: lineOf(checkout, "cart.total") }],
          children: [{ name: "buy", children: [{ name: "buys", path: testFile }] }],
        },
      ]);

      const rename = { action: "rename", symbol, newName: "sumUp" };
      expect((await client.ok("refactor", { ...rename, dryRun: true })).diff).toContain("cart.sumUp()");
      expect(baton.read(cart)).toBe(files[cart]);
      const { changeId, files: changed } = await client.ok("refactor", { ...rename, requestId: "once" });
      expect(changed.map(({ path }) => path).sort()).toEqual([checkout, cart]);
      for (const path of [cart, checkout]) expect(baton.read(path)).toBe(files[path].replace("total", "sumUp"));
      expect((await client.ok("refactor", { ...rename, requestId: "once" })).changeId).toBe(changeId);
      expect(await client.ok("diagnostics", { compile: true })).toMatchObject({ errors: 0, complete: true });

      await client.ok("undo", { changeId });
      for (const path of [cart, checkout, gift]) expect(baton.read(path)).toBe(files[path]);
      expect((await client.ok("find_references", { symbol })).total).toBe(1);
    });

    test("lists overloads, finds by line, and answers each query by itself", async () => {
      const queries = [
        "Cart.add",
        `${checkout}:${lineOf(checkout, "cart.total")}`,
        "Cart.missing",
        "a b",
        shop.library,
      ];
      const { results } = await site.client.ok("find_symbols", { queries });
      expect(results[0].symbols).toHaveLength(shop.overloads);
      expect(names(results[1].symbols)).toEqual(expect.arrayContaining(["cart", "total"]));
      expect(results[2].symbols).toEqual([]);
      expect(results[3].error.code).toBe("INVALID_ARGUMENT");
      expect(results[4].symbols[0].library).toMatch(/^\w/);
    });

    test("gives near matches, apart from exact ones", async () => {
      const queries = ["Price", "rICEd", "*ift", "Cart.*ot*", "Gift", "*Gif"];
      const { structuredContent, text } = await site.client.call("find_symbols", { queries });
      const { results } = structuredContent;
      expect(results.map(({ nearMatches }) => nearMatches && [...new Set(names(nearMatches))])).toEqual([
        ["price", expect.stringMatching(/^price[ds]$/i), expect.stringMatching(/^price[ds]$/i)],
        ["Priced"],
        ["Gift"],
        ["total"],
        undefined,
        [],
      ]);
      expect(results[3]).toMatchObject({ symbols: [], nearMatches: [{ path: cart }] });
      expect(text).toContain("## *ift\nNo exact match. Near matches:\n- class ");
    });

    test("renames a method with all that override it, from either end", async () => {
      const { baton, client } = site;
      for (const symbol of ["Priced.price", "Gift.price"]) {
        const { changeId, notes = [] } = await client.ok("refactor", { action: "rename", symbol, newName: "cost" });
        for (const path of Object.keys(files)) expect(baton.read(path)).toBe(files[path].replaceAll("price(", "cost("));
        expect(notes).toEqual([]);
        await client.ok("undo", { changeId });
      }
    });

    test("leaves tests out of references and callers on request", async () => {
      const { client } = site;
      expect((await client.ok("find_references", { symbol: "buy" })).references.at(-1).path).toBe(testFile);
      expect(await client.ok("find_references", { symbol: "buy", excludeTests: true })).toMatchObject({
        total: 0,
        notes: [expect.stringMatching(/^Left out: \d in tests/)],
      });
      const { nodes } = await client.ok("code_hierarchy", { symbol: "receipt", depth: 2, excludeTests: true });
      expect(nodes).toMatchObject([{ name: "buy", children: [] }]);
    });

    test("never guesses among symbols of one name", async () => {
      const error = await site.client.fails("refactor", { action: "rename", symbol: "total", newName: "sum" });
      expect(error.code).toBe("AMBIGUOUS_MATCH");
      expect(error.details.candidates.map(({ path }) => path)).toEqual([gift, cart]);
      expect((await site.client.ok("find_references", { symbol: "total", path: cart })).total).toBe(1);
      expect((await site.client.fails("find_references", { symbol: "Cart.missing" })).code).toBe("NOT_FOUND");
    });

    test("tells reads from writes, a page at a time", async () => {
      const query = { symbol: "Cart.changes", limit: 1 };
      const first = await site.client.ok("find_references", query);
      const second = await site.client.ok("find_references", { ...query, cursor: first.nextCursor });
      expect(first).toMatchObject({ total: 2, truncated: true, references: [{ access: "write" }] });
      expect(second).toMatchObject({ truncated: false, references: [{ access: "read" }] });
    });

    test("follows inheritance and calls across modules", async () => {
      const tree = async (symbol, direction) =>
        (await site.client.ok("code_hierarchy", { symbol, direction, depth: 2 })).nodes;
      expect(await tree("Priced", "subtypes")).toMatchObject([{ name: "Item", children: [{ name: "Gift" }] }]);
      const [item] = await tree("Gift", "supertypes");
      expect([item.name, ...names(item.children)]).toEqual(expect.arrayContaining(["Item", "Priced"]));
      expect(names(await tree("receipt", "callees"))).toContain("total");
      const { references } = await site.client.ok("find_references", {
        symbol: "Priced.price",
        kind: "implementations",
      });
      expect(references.map(({ within }) => /(\w+)\.price/.exec(within)?.[1])).toEqual(["Gift", "Item"]);
    });

    test("keeps columns and bytes right after emoji, with CRLF and a BOM", async () => {
      const { baton, client } = site;
      const saved = `\ufeff${files[checkout].replaceAll("\n", "\r\n")}`;
      baton.write({ [checkout]: saved });
      const line = lineOf(checkout, "cart.total");
      const column = Array.from(files[checkout].split("\n")[line - 1].split("total")[0]).length + 1;
      expect((await client.ok("find_references", { symbol: "Cart.total" })).references).toMatchObject([
        { line, column },
      ]);
      await client.ok("refactor", { action: "rename", path: checkout, line, column, newName: "sumUp" });
      expect(baton.bytes(checkout)).toEqual(Buffer.from(saved.replace("total", "sumUp")));
    });

    test("a write's reply lists the errors that it caused elsewhere, and not older ones", async () => {
      const broke = await site.client.ok("str_replace", { path: cart, old_str: "total", new_str: "other" });
      const where = `${checkout}:${lineOf(checkout, "cart.total")}:`;
      expect(broke.notes).toContainEqual(expect.stringContaining(`caused 1 new error:\n${where}`));
      const later = await site.client.ok("str_replace", { path: checkout, old_str: "🧾🧾", new_str: "receipt" });
      expect(String(later.notes)).not.toMatch(/error|not checked/);
      expect(places(await errors())).toEqual(places([{ path: checkout, line: lineOf(checkout, "cart.total") }]));
      expect(await errors({ path: cart })).toEqual([]);
    });

    test("sees files that an editor adds and deletes", async () => {
      const { baton, client } = site;
      baton.write({ [call.path]: call.text });
      expect((await client.ok("find_references", { symbol: "Cart.total" })).total).toBe(2);
      await Promise.all([rm(baton.path(call.path)), rm(baton.path(gift))]);
      expect((await client.ok("find_references", { symbol: "Cart.total" })).total).toBe(1);
      expect((await errors()).map(({ path }) => path)).toContain(checkout);
      baton.write({ [gift]: files[gift] });
      expect(await errors()).toEqual([]);
    });

    test("finds unused code, and the tests that a change reaches", async () => {
      const { unused } = await site.client.ok("analyze_code", { analysis: "unused", path: gift });
      expect(unused.map(({ line }) => line)).toEqual(shop.unused.map((text) => lineOf(gift, text)));
      const impact = await site.client.ok("analyze_code", { analysis: "impact", symbol: "Cart.total" });
      expect(names(impact.affected)).toEqual(["receipt", "buy"]);
      expect(impact).toMatchObject({ tests: [{ name: "buys", distance: 3 }], testFiles: [testFile], truncated: false });
    });

    test("organises imports, and refuses a name that is a keyword or taken", async () => {
      const { baton, client } = site;
      await client.ok("refactor", { action: "organize_imports", path: gift });
      expect(baton.read(gift)).toBe(shop.organise(files[gift]));
      const rename = (newName) => client.fails("refactor", { action: "rename", symbol: "receipt", newName });
      for (const name of ["class", "a.b", ""]) expect((await rename(name)).code).toBe("INVALID_ARGUMENT");
      if (language !== "java") expect((await rename("buy")).code).toBe("GUARDED");
    });

    more(site, { errors, lineOf });
  });
}
