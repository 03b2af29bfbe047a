package shop.app;

import shop.core.Item;
import java.util.Map;

public class Gift extends Item {
  public Gift() {
    super(0);
  }

  @Override
  public int price() {
    return 0;
  }

  private int total() {
    return 1;
  }
}
