package baton.debug;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One line from Baton. It is written as a URL's query, which the JDK can read, as it cannot JSON. */
record Request(Map<String, List<String>> fields) {
  record Page(int from, int count) {}

  static Request parse(String line) {
    var fields = new HashMap<String, List<String>>();
    for (String pair : line.split("&")) {
      String[] parts = pair.split("=", 2);
      fields.computeIfAbsent(parts[0], name -> new ArrayList<>()).add(URLDecoder.decode(parts[1], UTF_8));
    }
    return new Request(fields);
  }

  List<String> list(String name) {
    return fields.getOrDefault(name, List.of());
  }

  /** Null when it is absent. */
  String text(String name) {
    return list(name).isEmpty() ? null : list(name).get(0);
  }

  int number(String name) {
    return Integer.parseInt(text(name));
  }

  boolean flag(String name) {
    return Boolean.parseBoolean(text(name));
  }

  Page page() {
    return new Page(number("from"), number("count"));
  }
}
