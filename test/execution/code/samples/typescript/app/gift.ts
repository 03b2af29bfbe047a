import { Item } from "../core/item.js";
import { Cart } from "../core/cart.js";

export class Gift extends Item {
  override price(): number {
    return 0;
  }

  private total(): number {
    return 1;
  }
}
