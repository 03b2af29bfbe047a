package shop.app;

import static org.junit.Assert.assertEquals;

import org.junit.Test;
import shop.core.Item;

public class CheckoutTest {
  @Test
  public void buys() {
    assertEquals("🧾🧾 5", Checkout.buy(new Item(5)));
  }

  @Test
  public void prices() {
    assertEquals(5, new Item(5).price());
  }
}
