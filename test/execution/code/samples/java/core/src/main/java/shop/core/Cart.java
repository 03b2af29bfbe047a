package shop.core;

import java.util.ArrayList;
import java.util.List;

public class Cart<T extends Priced> {
  private final List<T> items = new ArrayList<>();
  public int changes;

  /** Adds one item. */
  public void add(T item) {
    add(item, 1);
  }

  /** Adds several of an item. */
  public void add(T item, int amount) {
    for (int i = 0; i < amount; i++) items.add(item);
    changes = changes + 1;
  }

  /** The sum of all prices, in cents. */
  public int total() {
    int sum = 0;
    for (T item : items) sum += item.price();
    return sum;
  }
}
