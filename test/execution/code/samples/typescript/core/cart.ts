import type { Priced } from "./item.js";

export class Cart<T extends Priced> {
  private readonly items: T[] = [];
  changes = 0;

  /** Adds one item. */
  add(item: T): void;
  /** Adds several of an item. */
  add(item: T, amount: number): void;
  add(item: T, amount = 1): void {
    for (let i = 0; i < amount; i++) this.items.push(item);
    this.changes = this.changes + 1;
  }

  /** The sum of all prices, in cents. */
  total(): number {
    return this.items.reduce((sum, item) => sum + item.price(), 0);
  }
}
