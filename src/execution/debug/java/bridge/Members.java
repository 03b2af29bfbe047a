package baton.debug;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.Field;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import java.util.List;

/** The steps of a path: to a field, to an element, or to a size. */
final class Members {
  /** Each key costs several round trips to the JVM. */
  private static final int KEYS_SEARCHED = 5_000;

  private Members() {}

  /** An object's own fields, or the static ones of a class. */
  static List<Field> fieldsOf(Object owner) {
    ReferenceType type = typeOf(owner);
    if (type == null) return List.of();
    return type.visibleFields().stream().filter(field -> field.isStatic() == (owner == type)).toList();
  }

  static Object field(Object owner, String name) {
    if (owner instanceof ArrayReference && name.equals("length")) return size(owner);
    ReferenceType type = typeOf(owner);
    Field field = type == null ? null : type.fieldByName(name);
    if (field != null && field.isStatic()) return type.getValue(field);
    if (field != null && owner instanceof ObjectReference object) return object.getValue(field);
    var names = fieldsOf(owner).stream().map(Field::name).toList();
    throw Refusal.notFound(
        Previews.brief(owner) + " has no field " + name + ".",
        names.isEmpty() ? "Shorten the path." : "Its fields are: " + Previews.cut(String.join(", ", names)) + ".");
  }

  static long size(Object owner) {
    String text = Values.plain(owner) instanceof String plain ? plain : Values.builtText(owner);
    return text != null ? text.length() : contentsOf(owner).size();
  }

  static Object element(Object owner, Object key, boolean byPosition) {
    Contents contents = contentsOf(owner);
    if (contents.isMap() && !byPosition) return valueFor(contents, key);
    if (key instanceof Long index && index >= 0 && index < contents.size()) {
      return contents.from().apply(index.intValue()).findFirst().orElseThrow().value();
    }
    throw Refusal.notFound(
        Previews.brief(owner) + " has no element " + Previews.brief(key) + ".",
        "Count from 0, and stay below its size.");
  }

  /** Null for a missing key, as `Map.get` gives. */
  private static Object valueFor(Contents map, Object key) {
    var found = map.from().apply(0).limit(KEYS_SEARCHED).filter(item -> Operators.same(item.key(), key)).findFirst();
    if (found.isPresent() || map.size() <= KEYS_SEARCHED) return found.map(Contents.Item::value).orElse(null);
    throw new Refusal(
        "TOO_LARGE",
        "The key is not among the first " + KEYS_SEARCHED + " of " + map.size() + " entries.",
        "Stop where the program has looked it up.");
  }

  private static Contents contentsOf(Object owner) {
    Contents contents = Contents.of(owner);
    if (contents != null) return contents;
    throw Refusal.invalid(
        Previews.brief(owner) + " is not an array, or a collection that can be read.", "Look at its fields instead.");
  }

  private static ReferenceType typeOf(Object owner) {
    if (owner instanceof ObjectReference object) return object.referenceType();
    return owner instanceof ReferenceType type ? type : null;
  }
}
