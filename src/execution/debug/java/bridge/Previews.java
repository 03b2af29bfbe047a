package baton.debug;

import static java.util.stream.Collectors.joining;

import com.sun.jdi.FloatValue;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import java.math.BigDecimal;
import java.util.stream.Stream;

/** Values as short texts. */
final class Previews {
  private static final int CHARACTERS = 200;
  private static final int MEMBERS = 5;

  private Previews() {}

  /** A value with its first few members. */
  static String of(Object value) {
    if (!hasMembers(value)) return brief(value);
    Contents contents = Contents.of(value);
    if (contents != null) {
      var items = contents.from().apply(0).map(item -> keyOf(contents, item) + brief(item.value()));
      return cut(brief(value) + " [" + some(items, contents.size()) + "]");
    }
    var fields = Members.fieldsOf(value);
    var members = fields.stream().map(field -> field.name() + "=" + brief(Members.field(value, field.name())));
    return cut(brief(value) + " {" + some(members, fields.size()) + "}");
  }

  /** A value without its members. The number of an object tells whether two variables hold the same one. */
  static String brief(Object value) {
    if (value instanceof ReferenceType type) return "class " + Code.simpleName(type.name());
    if (value instanceof FloatValue number) return String.valueOf(number.value());
    if (Values.isBox(value)) return brief(Values.field(value, "value"));
    if (decimal(value) != null) return cut(decimal(value).toString());
    Object plain = Values.plain(value);
    if (plain instanceof Character unit) return literal(unit.toString()).replaceAll("^\"|\"$", "'");
    if (plain instanceof String text) return Values.isEnum(value) ? text : ofText(text);
    if (plain instanceof StringReference) return "a string too long to read";
    if (!(plain instanceof ObjectReference object)) return String.valueOf(plain);
    String name = Code.simpleName(object.referenceType().name());
    String built = Values.builtText(object);
    if (built != null) return name + "#" + object.uniqueID() + " " + ofText(built);
    Contents contents = Contents.of(object);
    return contents == null ? name + "#" + object.uniqueID() : name + "(" + contents.size() + ")";
  }

  static String ofException(ObjectReference exception) {
    Object message = Values.plain(Values.inherited(exception, "java.lang.Throwable", "detailMessage"));
    return exception.referenceType().name() + (message instanceof String text ? ": " + cut(text) : "");
  }

  static String typeOf(Object value) {
    return value instanceof Value known ? cut(known.type().name()) : null;
  }

  /** Whether there is more to it than `brief` shows. */
  static boolean hasMembers(Object value) {
    if (value instanceof ReferenceType) return true;
    boolean isSimple = value instanceof StringReference || Values.isBox(value) || Values.isEnum(value);
    return value instanceof ObjectReference && !isSimple && decimal(value) == null && Values.builtText(value) == null;
  }

  static String literal(String text) {
    return Json.quote(text, Character.MAX_VALUE);
  }

  static String cut(String text) {
    return text.length() <= CHARACTERS ? text : start(text) + "…";
  }

  private static String ofText(String text) {
    return text.length() <= CHARACTERS ? literal(text) : literal(start(text)) + "… (" + text.length() + " characters)";
  }

  private static String start(String text) {
    return text.substring(0, Character.isHighSurrogate(text.charAt(CHARACTERS - 1)) ? CHARACTERS - 1 : CHARACTERS);
  }

  private static String keyOf(Contents contents, Contents.Item item) {
    return contents.isMap() ? brief(item.key()) + "=" : "";
  }

  private static String some(Stream<String> members, int total) {
    return members.limit(MEMBERS).collect(joining(", ")) + (total > MEMBERS ? ", …" : "");
  }

  /** Null for any other value, and for a BigDecimal whose digits do not fit a long. */
  private static BigDecimal decimal(Object value) {
    var type = Values.classOf(value);
    if (type == null || !type.name().equals("java.math.BigDecimal")) return null;
    long digits = (Long) Values.plain(Values.field(value, "intCompact"));
    return digits == Long.MIN_VALUE ? null : BigDecimal.valueOf(digits, Values.integer(Values.field(value, "scale")));
  }
}
