package shop.app;

import shop.core.Cart;
import shop.core.Item;

public class Checkout {
  public static String receipt(Cart<Item> cart) {
    return "🧾🧾 " + cart.total();
  }

  public static String buy(Item item) {
    Cart<Item> cart = new Cart<>();
    cart.add(item);
    cart.add(new Gift(), 2);
    return receipt(cart);
  }
}
