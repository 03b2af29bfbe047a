package baton.debug;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.BooleanValue;
import com.sun.jdi.CharValue;
import com.sun.jdi.ClassType;
import com.sun.jdi.DoubleValue;
import com.sun.jdi.Field;
import com.sun.jdi.FloatValue;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Pattern;

/** Reads the JVM's values. */
final class Values {
  /** The JVM sends a string only as a whole. */
  private static final int STRING_BYTES = 8 << 20;

  private static final String BUILDER = "java.lang.AbstractStringBuilder";
  /** Each of its characters comes as an object. */
  private static final int BUILDER_CHARACTERS = 1 << 20;

  private static final Pattern BOX =
      Pattern.compile("java\\.lang\\.(Boolean|Character|Byte|Short|Integer|Long|Float|Double)");

  private Values() {}

  /**
   * A Boolean, Character, Long, Double or String for a primitive, its box, a string or an enum, which counts as its
   * name. Any other value stays as it is.
   */
  static Object plain(Object value) {
    if (value instanceof BooleanValue truth) return truth.value();
    if (value instanceof CharValue character) return character.value();
    if (value instanceof FloatValue || value instanceof DoubleValue) return ((PrimitiveValue) value).doubleValue();
    if (value instanceof PrimitiveValue number) return number.longValue();
    if (value instanceof StringReference text) return isReadable(text) ? text.value() : text;
    if (isBox(value)) return plain(field(value, "value"));
    return isEnum(value) ? plain(inherited(value, "java.lang.Enum", "name")) : value;
  }

  /** The text of a StringBuilder or a StringBuffer. Null for any other value, and for one too long to read. */
  static String builtText(Object value) {
    if (ancestor(value, BUILDER) == null) return null;
    // Since Java 9 it holds bytes: Latin-1 if its coder is 0, or else UTF-16 in the machine's order.
    boolean hasBytes = ancestor(value, BUILDER).fieldByName("coder") != null;
    boolean isWide = hasBytes && integer(inherited(value, BUILDER, "coder")) != 0;
    int length = integer(inherited(value, BUILDER, "count"));
    if (length > BUILDER_CHARACTERS) return null;
    if (length == 0) return "";
    var units = ((ArrayReference) inherited(value, BUILDER, "value")).getValues(0, isWide ? 2 * length : length);
    var bytes = ByteBuffer.allocate(2 * length).order(ByteOrder.nativeOrder());
    for (Value unit : units) {
      if (isWide) bytes.put((byte) integer(unit));
      else bytes.putChar((char) (hasBytes ? integer(unit) & 0xff : integer(unit)));
    }
    return bytes.flip().asCharBuffer().toString();
  }

  static boolean isBox(Object value) {
    return value instanceof ObjectReference object && BOX.matcher(object.referenceType().name()).matches();
  }

  static boolean isEnum(Object value) {
    return ancestor(value, "java.lang.Enum") != null;
  }

  static Value field(Object owner, String name) {
    var object = (ObjectReference) owner;
    return object.getValue(object.referenceType().fieldByName(name));
  }

  /** The field that a superclass declares, even where a subclass has one of the same name. */
  static Value inherited(Object owner, String className, String name) {
    Field field = ancestor(owner, className).fieldByName(name);
    return ((ObjectReference) owner).getValue(field);
  }

  static int integer(Value value) {
    return ((PrimitiveValue) value).intValue();
  }

  /** Null for what is not an instance of a class. */
  static ClassType classOf(Object value) {
    return value instanceof ObjectReference object && object.referenceType() instanceof ClassType type ? type : null;
  }

  private static ClassType ancestor(Object value, String className) {
    ClassType type = classOf(value);
    while (type != null && !type.name().equals(className)) type = type.superclass();
    return type;
  }

  private static boolean isReadable(StringReference text) {
    return !(field(text, "value") instanceof ArrayReference bytes) || bytes.length() <= STRING_BYTES;
  }
}
