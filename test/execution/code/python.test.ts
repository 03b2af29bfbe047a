import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { describeShop } from "./every-language.js";
import { sample } from "./projects.js";

const files: any = { ...sample("python"), "pyproject.toml": '[tool.pyright]\ninclude = ["app", "core"]\n' };
const shop = {
  cart: "core/cart.py",
  checkout: "app/checkout.py",
  gift: "app/gift.py",
  test: "tests/test_checkout.py",
  call: { path: "app/till.py", text: "from core.cart import Cart\n\nCart().total()\n" },
  overloads: 3,
  library: "typing.TypeVar",
  unused: ["import Cart", "__wrap"],
  organise: (text) => text.replace(/^(.*\n)(.*\n)/, "$2$1"),
};

describeShop("python", files, shop, (site) => {
  test("renames all overloads of a function together", async () => {
    await site.client.ok("refactor", { action: "rename", symbol: "Cart.add", newName: "put" });
    for (const path of [shop.cart, shop.checkout])
      expect(site.baton.read(path)).toBe(files[path].replaceAll("add(", "put("));
  });

  test("renames in and from files that Pyright's include leaves out", async () => {
    const { baton, client } = site;
    const fake = "\n\nclass Free(Item):\n    def price(self):\n        return super().price()\n\n\nFree(1).price()\n";
    const untyped = "lambda thing: thing.price\n";
    baton.write({ [shop.test]: files[shop.test] + fake + untyped });
    await client.ok("refactor", { action: "rename", symbol: "buy", newName: "order" });
    const { notes } = await client.ok("refactor", { action: "rename", symbol: "Free.price", newName: "cost" });
    expect(notes).toEqual([`The server cannot tell what .price means here, and left it. Check ${shop.test}:19.`]);
    const renamed = (text) => text.replaceAll(/\bbuy\b/g, "order").replaceAll("price(", "cost(");
    expect(baton.read(shop.test)).toBe(renamed(files[shop.test] + fake) + untyped);
    expect(baton.read(shop.gift)).toBe(renamed(files[shop.gift]));
  });

  test("names what a rename may break where there is no reference", async () => {
    const { baton, client } = site;
    const added = {
      "core/tax.py":
        "def rate(): pass\nclass Tax:\n    def due(self): pass\nclass Vat(Tax):\n    def owed(self): pass\n",
      "setup.cfg": "tax = core.tax:rate\n",
      "tests/test_tax.py": [
        "from core.tax import rate",
        "def level(): pass",
        'patch("core.tax.rate")',
        'print("the rate", "rate of it")',
        'patch.object(Tax, "due")',
        "@pytest.fixture(scope='module')",
        "def shelf(): pass",
        "def test_it(shelf): pass",
      ].join("\n"),
    };
    baton.write(added);
    const notesOf = async (symbol, newName) =>
      (await client.ok("refactor", { action: "rename", symbol, newName, dryRun: true })).notes;
    const notes = [await notesOf("rate", "level"), await notesOf("Tax.due", "owed"), await notesOf("shelf", "rack")];
    for (const path of Object.keys(added)) rmSync(baton.path(path));
    const expected = [
      [/spell rate.*Check tests.test_tax.py:3\.$/, /mention rate.*: setup.cfg\.$/, /level at tests.test_tax.py:2/],
      [/spell due.*Check tests.test_tax.py:5\.$/, /Vat.owed at core.tax.py:5/],
      [/fixture.*Check tests.test_tax.py:8\.$/],
    ];
    expect(notes).toEqual(expected.map((patterns) => patterns.map((pattern) => expect.stringMatching(pattern))));
  });

  test("a name that another module imports is not unused", async () => {
    const { baton, client } = site;
    baton.write({
      "core/tax.py": "from os import sep, curdir\ndef _rate(): pass\ndef _round(): pass\ndef _idle(): pass\n",
      "tests/test_tax.py": "import core.tax as t\nfrom core.tax import _rate, sep\nfrom os import curdir\nt._round()\n",
    });
    const { unused } = await client.ok("analyze_code", { analysis: "unused", path: "core/tax.py" });
    for (const path of ["core/tax.py", "tests/test_tax.py"]) rmSync(baton.path(path));
    expect(unused.map(({ message }) => /"(\w+)"/.exec(message)?.[1])).toEqual(["curdir", "_idle"]);
  });

  test("says that the server cannot format", async () => {
    const error = await site.client.fails("refactor", { action: "format", path: shop.cart });
    expect(error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("cannot format") });
  });
});
