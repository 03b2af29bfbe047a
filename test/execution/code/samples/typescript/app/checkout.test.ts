import { Item } from "../core/item.js";
import { buy } from "./checkout.js";

export function buys(): boolean {
  return buy(new Item(5)) === "🧾🧾 5";
}

export function prices(): boolean {
  return new Item(5).price() === 5;
}
