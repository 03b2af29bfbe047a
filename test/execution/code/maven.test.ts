import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { pom } from "../../support/java.js";
import { describeShop } from "./every-language.js";
import { places, POMS, sample } from "./projects.js";

const app = "app/src/main/java/shop/app";
const files = {
  ...sample("java"),
  ...POMS,
  "pom.xml": pom("shop", { modules: ["core", "app", "legacy"] }),
  "legacy/pom.xml": pom("legacy"),
  "legacy/src/main/java/Broken.java": "class Broken { int total() { return missing; } }\n",
};
const shop = {
  settings: { env: { TRUST_WORKSPACE: "true" }, java: { excludedModules: ["legacy/"] } },
  cart: "core/src/main/java/shop/core/Cart.java",
  checkout: `${app}/Checkout.java`,
  gift: `${app}/Gift.java`,
  test: "app/src/test/java/shop/app/CheckoutTest.java",
  call: {
    path: `${app}/till/Till.java`,
    text: "package shop.app.till;\nclass Till { int n = new shop.core.Cart<>().total(); }\n",
  },
  overloads: 2,
  library: "java.util.concurrent.ConcurrentHashMap",
  unused: ["java.util.Map", "private int total"],
  organise: (text) => text.replace("import java.util.Map;\n", ""),
};

describeShop("java", files, shop, (site, { errors }) => {
  test("picks an overload by its parameters", async () => {
    const { client } = site;
    expect((await client.fails("find_references", { symbol: "Cart.add" })).code).toBe("AMBIGUOUS_MATCH");
    const { references } = await client.ok("find_references", { symbol: "shop.core.Cart#add(T,int)" });
    expect(places(references)).toEqual(["Checkout.java:14", "Cart.java:12"]);
    expect((await client.ok("find_references", { symbol: "Item(int)" })).symbol.kind).toBe("constructor");
  });

  test("lists an overload that is generic", async () => {
    const generic = "  static <U extends Comparable<U>> void add(U... all) {}\n}\n";
    site.baton.write({ [shop.cart]: files[shop.cart].replace(/}\n$/, generic) });
    const { results } = await site.client.ok("find_symbols", { queries: ["Cart.add", "Cart.add(U...)"] });
    expect(results.map(({ symbols }) => symbols.length)).toEqual([3, 1]);
  });

  test("finds the uses of a dependency's method, and will not rename it", async () => {
    const symbol = "org.junit.Assert.assertEquals";
    expect((await site.client.ok("find_symbols", { queries: [symbol] })).results[0].symbols[0].library).toContain(
      "junit",
    );
    const error = await site.client.fails("refactor", { action: "rename", symbol: "ArrayList", newName: "Row" });
    expect(error.message).toContain("belongs to a library");
    expect(places((await site.client.ok("find_references", { symbol: "ArrayList" })).references)).toContain(
      "Cart.java:7",
    );
  });

  test("renaming a class moves its file in the same change", async () => {
    const { baton, client } = site;
    const { changeId } = await client.ok("refactor", { action: "rename", symbol: "Gift", newName: "Present" });
    expect(baton.read(`${app}/Present.java`)).toBe(files[shop.gift].replaceAll("Gift", "Present"));
    expect(await errors()).toEqual([]);
    await client.ok("undo", { changeId });
    expect([baton.exists(`${app}/Present.java`), baton.exists(shop.gift)]).toEqual([false, true]);
  });

  test("lists and applies a quick fix, and formats in the file's indentation", async () => {
    const { baton, client } = site;
    const { checkout: path } = shop;
    baton.write({
      [path]: files[path].replace("import shop.core.Item;\n", "").replace("    cart.add(item)", "cart . add(item)"),
    });
    const { fixes } = await client.ok("refactor", { action: "list_fixes", path, line: 6 });
    const fix = "Import 'Item' (shop.core)";
    expect(fixes.map(({ title }) => title)).toContain(fix);
    await client.ok("refactor", { action: "apply_fix", path, line: 6, fix });
    await client.ok("refactor", { action: "format", path });
    expect(baton.read(path)).toBe(files[path]);
  });

  test("says that a file outside the build was not checked", async () => {
    site.baton.write({ "Stray.java": "class Stray { broken }" });
    const verdict = await site.client.ok("diagnostics", {});
    rmSync(site.baton.path("Stray.java"));
    expect(verdict).toMatchObject({ complete: false, notes: [expect.stringContaining("Stray.java")] });
  });

  test("imports all modules but the excluded one, and leaves only the build's output behind", async () => {
    const { servers } = await site.client.ok("code_status", {});
    expect(servers[0]).toMatchObject({ language: "java", state: "ready", projects: ["app", "core"], problems: [] });
    const added = Object.keys(site.baton.tree()).filter((path) => !(path in files) && !path.endsWith("/"));
    expect(added.filter((path) => !/^(app|core)\/target\//.test(path))).toEqual([]);
  });
});
