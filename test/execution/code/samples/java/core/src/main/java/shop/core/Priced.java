package shop.core;

/** Anything with a price. */
public interface Priced {
  int price();
}
