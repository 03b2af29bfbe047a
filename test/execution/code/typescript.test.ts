import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { describeShop } from "./every-language.js";
import { places, sample } from "./projects.js";

const files: any = sample("typescript");
const shop = {
  cart: "core/cart.ts",
  checkout: "app/checkout.ts",
  gift: "app/gift.ts",
  test: "app/checkout.test.ts",
  call: { path: "scripts/till ü.js", text: 'import { Cart } from "../core/cart.js";\nnew Cart().total();\n' },
  settings: { env: { STRICT_EDITS: "true" } },
  overloads: 3,
  library: "Array.reduce",
  unused: ["import { Cart }", "private total"],
  organise: (text) => text.replace('import { Cart } from "../core/cart.js";\n', ""),
};

describeShop("typescript", files, shop, (site, { errors }) => {
  test("a write says when it has too many importers to check them all", async () => {
    const importers = Array.from({ length: 31 }, (_, n) => [`many/m${n}.ts`, 'export { k } from "./popular.js";\n']);
    site.baton.write({ ...Object.fromEntries(importers), "many/popular.ts": "export const k = 1;\n" });
    await errors();
    const { notes } = await site.client.ok("str_replace", { path: "many/popular.ts", old_str: "1", new_str: "2" });
    rmSync(site.baton.path("many"), { recursive: true });
    expect(notes.join()).toContain("Only 30 of the files");
  });

  test("a string that looks like a path of the host is shown as it is", async () => {
    site.baton.write({ "route.ts": 'export const ROUTE = "/home/about";\n' });
    const { results } = await site.client.ok("find_symbols", { queries: [{ symbol: "ROUTE" }] });
    rmSync(site.baton.path("route.ts"));
    expect(results[0].symbols[0].signature).toBe('const ROUTE: "/home/about"');
  });

  test("takes the overloads of a function for one symbol", async () => {
    const { references } = await site.client.ok("find_references", { symbol: "Cart.add" });
    expect(places(references)).toEqual(["checkout.ts:11", "checkout.ts:12"]);
  });

  test("lists and applies a quick fix, and formats", async () => {
    const { baton, client } = site;
    const { checkout: path } = shop;
    baton.write({
      [path]: files[path]
        .replace('import { Gift } from "./gift.js";\n', "")
        .replace("  cart.add(item)", "cart . add(item)"),
    });
    const [{ title: fix }] = (await client.ok("refactor", { action: "list_fixes", path, line: 11 })).fixes;
    expect((await client.fails("refactor", { action: "apply_fix", path, fix: "Mend it" })).message).toContain(fix);
    await client.ok("refactor", { action: "apply_fix", path, line: 11, fix });
    await client.ok("refactor", { action: "format", path });
    expect(baton.read(path)).toBe(files[path]);
  });

  test("needs force to gut a file, with STRICT_EDITS", async () => {
    const { baton, client } = site;
    const { checkout: path } = shop;
    const idle = Array.from({ length: 200 }, (_, n) => `import { Cart as Idle${n} } from "../core/cart.js";\n`).join(
      "",
    );
    baton.write({ [path]: idle + files[path] });
    const args = { action: "organize_imports", path };
    const error = await client.fails("refactor", args);
    expect(error).toMatchObject({ code: "GUARDED", message: expect.stringContaining(`a fifth of ${path}`) });
    expect(baton.read(path)).toBe(idle + files[path]);
    await client.ok("refactor", { ...args, force: true });
    expect(baton.read(path)).not.toContain("Idle");
  });

  test("names the references that a rename leaves", async () => {
    const { baton, client } = site;
    const added = {
      "app/index.ts": 'export { buy } from "./checkout.js";\n',
      "app/till.ts": 'import { buy } from "./index.js";\n',
    };
    baton.write(added);
    const { notes } = await client.ok("refactor", {
      action: "rename",
      symbol: "buy",
      path: shop.checkout,
      newName: "order",
    });
    const index = baton.read("app/index.ts");
    for (const path of Object.keys(added)) rmSync(baton.path(path));
    expect(index).toContain("order as buy");
    expect(notes).toEqual([expect.stringMatching(/keep the name buy.*app\/till.ts:1/)]);
  });

  test("extracts a selection and inlines it again", async () => {
    const { baton, client } = site;
    const { checkout: path } = shop;
    const selection = { path, line: 6, column: 18, endColumn: 29 };
    const { refactorings } = await client.ok("refactor", { action: "list_fixes", ...selection });
    const fix = "Extract to constant in enclosing scope";
    expect(refactorings).toContainEqual({ title: fix, target: "cart.total()" });
    await client.ok("refactor", { action: "apply_fix", ...selection, fix });
    expect(baton.read(path)).toContain("  const newLocal = cart.total();\n");
    await client.ok("refactor", { action: "apply_fix", path, line: 6, fix: "Inline variable" });
    expect(baton.read(path)).toBe(files[path]);
  });

  test("renames in a UTF-16 file, and after a character that only the compiler takes for a line break", async () => {
    const { baton, client } = site;
    const saved = (text) => Buffer.from(`\ufeff/* \u2028 */ ${text}`, "utf16le");
    baton.write({ [shop.checkout]: saved(files[shop.checkout]) });
    expect((await client.ok("find_references", { symbol: "Cart.total" })).references).toMatchObject([{ line: 6 }]);
    await client.ok("refactor", { action: "rename", symbol: "Cart.total", newName: "sumUp" });
    expect(baton.bytes(shop.checkout)).toEqual(saved(files[shop.checkout].replace("total", "sumUp")));
  });

  test("checks just the uncommitted files, and tells what they affect", async () => {
    const { baton, client } = site;
    await client.ok("git_commit", { message: "Open the shop" });
    baton.write({ [shop.cart]: `${files[shop.cart]}export const wrong: number = "";\n` });
    expect(await client.ok("diagnostics", { scope: "changed" })).toMatchObject({ errors: 1, checkedFiles: 1 });
    expect((await client.ok("analyze_code", { analysis: "impact" })).testFiles).toEqual([shop.test]);
  });

  test("follows a change to the build files, and reloads on request", async () => {
    site.baton.write({ "app/tsconfig.json": files["app/tsconfig.json"].replace('"strict"', '"noUnusedLocals"') });
    expect(places(await errors())).toEqual(["gift.ts:2", "gift.ts:9"]);
    expect(await errors({ reload: true })).toHaveLength(2);
  });

  test("names no path of the host in a message", async () => {
    site.baton.write({ "app/whole.ts": 'import * as cart from "../core/cart.js";\ncart.missing;\n' });
    const [{ message }] = await errors({ path: "app/whole.ts" });
    rmSync(site.baton.path("app/whole.ts"));
    expect(message).toContain('import("core/cart"');
  });
});
