package baton.debug;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** Writes messages to Baton. They are pure ASCII, so the encoding of standard output does not matter. */
final class Json {
  private Json() {}

  /** Names and values in turn. A null value leaves its name out. */
  static Map<String, Object> object(Object... members) {
    var object = new LinkedHashMap<String, Object>();
    for (int at = 0; at < members.length; at += 2) {
      if (members[at + 1] != null) object.put((String) members[at], members[at + 1]);
    }
    return object;
  }

  static void send(Map<String, Object> message) {
    System.out.println(write(message));
  }

  private static String write(Object value) {
    if (value instanceof Map<?, ?> object) {
      var members = object.entrySet().stream().map(one -> write(one.getKey()) + ":" + write(one.getValue()));
      return members.collect(joining(",", "{", "}"));
    }
    if (value instanceof Collection<?> items) return items.stream().map(Json::write).collect(joining(",", "[", "]"));
    return value instanceof String text ? quote(text, '~') : String.valueOf(value);
  }

  /** A literal for both JSON and Java, in which every character past `last` is escaped. */
  static String quote(String text, char last) {
    var quoted = new StringBuilder("\"");
    for (char unit : text.toCharArray()) {
      int known = "\"\\\n\r\t".indexOf(unit);
      if (known >= 0) quoted.append('\\').append("\"\\nrt".charAt(known));
      else if (unit < ' ' || unit > last) quoted.append(String.format("\\u%04x", (int) unit));
      else quoted.append(unit);
    }
    return quoted.append('"').toString();
  }
}
