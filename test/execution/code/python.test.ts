import { expect, test } from "vitest";
import { describeShop } from "./every-language.js";
import { sample } from "./projects.js";

const files: any = sample("python");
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

  test("says that the server cannot format", async () => {
    const error = await site.client.fails("refactor", { action: "format", path: shop.cart });
    expect(error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("cannot format") });
  });
});
