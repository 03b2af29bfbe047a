import { Cart } from "../core/cart.js";
import type { Item } from "../core/item.js";
import { Gift } from "./gift.js";

export function receipt(cart: Cart<Item>): string {
  return "🧾🧾 " + cart.total();
}

export function buy(item: Item): string {
  const cart = new Cart<Item>();
  cart.add(item);
  cart.add(new Gift(0), 2);
  return receipt(cart);
}
