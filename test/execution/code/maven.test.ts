import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { pom } from "../../support/java.js";
import { launch, step } from "../debug/debugging.js";
import { runTests } from "../run/project.js";
import { describeShop } from "./every-language.js";
import { places, POMS, sample } from "./projects.js";

const app = "app/src/main/java/shop/app";
const files = {
  ...sample("java"),
  ...POMS,
  "pom.xml": pom("shop", { modules: ["core", "app", "legacy"] }),
  "build.gradle": 'throw new GradleException("not the chosen build")\n',
  "core/src/main/resources/shop.properties": "name=shop.core\n",
  "legacy/pom.xml": pom("legacy"),
  "legacy/src/main/java/Broken.java": "class Broken { int total() { return missing; } }\n",
};
const shop = {
  settings: {
    env: { TRUST_WORKSPACE: "true", TOOLSETS: "files,git,code,run,debug" },
    java: { excludedModules: ["legacy/"] },
  },
  cart: "core/src/main/java/shop/core/Cart.java",
  checkout: `${app}/Checkout.java`,
  gift: `${app}/Gift.java`,
  test: "app/src/test/java/shop/app/CheckoutTest.java",
  call: {
    path: `${app}/till/Till.java`,
    text: "package shop.app.till;\nclass Till { int n = new shop.core.Cart<>().total(); }\n",
  },
  overloads: 2,
  library: "java.util.concurrent.Callable",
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

  test("picks a dependency's overload by its parameters, or says which it took", async () => {
    const usesOf = (parameters) => site.client.ok("find_references", { symbol: `Assert.assertEquals${parameters}` });
    const { references, notes = [] } = await usesOf("(long, long)");
    expect([places(references).at(-1), notes]).toEqual(["CheckoutTest.java:16", []]);
    expect(places((await usesOf("(Object, Object)")).references).at(-1)).toBe("CheckoutTest.java:11");
    for (const parameters of ["", "(char)"]) {
      expect((await usesOf(parameters)).notes).toEqual([expect.stringContaining("assertEquals(long,long)")]);
    }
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

  test("gives the source of a dependency's class, a part at a time, and of a method", async () => {
    const definitionOf = async (symbol) =>
      (await site.client.ok("find_symbols", { queries: [symbol] })).results[0].symbols[0].definition;
    const start = await definitionOf("org.junit.Assert");
    expect(start).toMatch(/^public class Assert \{[^]*void assertTrue\(/);
    expect(await definitionOf(/Ask for (\S+)\.\]$/.exec(start)![1])).not.toContain("class Assert");
    expect(await definitionOf("org.junit.Assert.assertEquals")).toMatch(
      /^ *public static void assertEquals\([^]*assertEquals\(Object \w+, Object \w+\) \{/,
    );
  });

  test("extracts lines into a method, and inlines a method", async () => {
    const { baton, client } = site;
    const { checkout: path } = shop;
    const { refactorings } = await client.ok("refactor", { action: "list_fixes", path, line: 15 });
    expect(refactorings).toContainEqual({ title: "Inline Method", target: "receipt" });
    await client.ok("refactor", { action: "apply_fix", path, line: 15, column: 12, fix: "Inline Method" });
    await client.ok("refactor", { action: "apply_fix", path, line: 13, endLine: 14, fix: "Extract to method" });
    expect(baton.read(path)).toMatch(/\n {4}extracted\(item, cart\);\n {4}return "🧾🧾 " \+ cart.total\(\);/);
    expect(await errors()).toEqual([]);
  });

  test("renames a package with its tests and those below it, and names the other mentions", async () => {
    const { baton, client } = site;
    const original = baton.tree();
    const { changeId, notes } = await client.ok("refactor", { action: "rename", symbol: "shop", newName: "org.store" });
    for (const path of Object.keys(sample("java"))) {
      expect(baton.read(path.replace("/shop/", "/org/store/"))).toBe(files[path].replaceAll("shop.", "org.store."));
      expect(baton.exists(path)).toBe(false);
    }
    expect(notes).toContainEqual(expect.stringMatching(/still mention shop.*shop\.properties/));
    expect(await errors()).toEqual([]);
    await client.ok("undo", { changeId });
    expect(baton.tree()).toEqual(original);
    const { diff } = await client.ok("refactor", {
      action: "rename",
      path: shop.cart,
      line: 1,
      newName: "base",
      dryRun: true,
    });
    expect(diff).toContain("+import shop.base.Cart;");
  });

  test("says that a file outside the build was not checked", async () => {
    site.baton.write({ "Stray.java": "class Stray { broken }" });
    const verdict = await site.client.ok("diagnostics", {});
    rmSync(site.baton.path("Stray.java"));
    expect(verdict).toMatchObject({ complete: false, notes: [expect.stringContaining("Stray.java")] });
  });

  test("imports all modules but the excluded one, and writes no file to the workspace", async () => {
    const { servers } = await site.client.ok("code_status", {});
    expect(servers[0]).toMatchObject({ language: "java", state: "ready", projects: ["app", "core"], problems: [] });
    const added = Object.keys(site.baton.tree()).filter((path) => !(path in files) && !path.endsWith("/"));
    expect(added).toEqual([]);
  });

  test("tests do not pass on the server's classes, even after the build's output was deleted", async () => {
    const { baton, client } = site;
    rmSync(baton.path("core/target"), { recursive: true });
    await client.ok("str_replace", { path: shop.cart, old_str: "int sum = 0", new_str: "int sum = missing" });
    expect(await errors({ compile: true })).toHaveLength(1);
    expect(baton.exists("core/target")).toBe(false);
    expect((await runTests(client)).error).toMatchObject({
      details: { reason: "compile" },
      message: expect.stringContaining("missing"),
    });
  });

  test("a class with a lambda can be swapped", async () => {
    const { baton, client } = site;
    const main = (word) =>
      `class Main { public static void main(String[] a) {\n Runnable r = () -> System.out.print("${word}");\n r.run(); } }\n`;
    const path = "core/src/main/java/Main.java";
    baton.write({ "legacy/src/main/java/Broken.java": "", [path]: main("old") });
    expect(await errors()).toEqual([]);
    await launch(client, { main: "Main", breakpoints: [{ path, line: 3 }] });
    baton.write({ [path]: main("new") });
    expect(await client.ok("debug_swap", { restart: false })).toMatchObject({ swapped: ["Main"] });
    expect((await step(client, "continue")).output).toContain("new");
  });
});
