package baton.debug;

import static baton.debug.Values.field;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.ClassType;
import com.sun.jdi.Value;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The items of an array, a collection or a map, from any position on. They are read from the fields of the JDK's
 * classes, because to call an iterator would run code in a program whose threads may hold its locks.
 */
record Contents(int size, boolean isMap, IntFunction<Stream<Item>> from) {
  /** Only a map's items have a key. */
  record Item(Value key, Value value) {}

  private static final int SLOTS_AT_ONCE = 512;

  /** Null for any other value, and for a collection whose layout is not known. */
  static Contents of(Object value) {
    if (value instanceof ArrayReference array) return indexed(array, array.length());
    for (ClassType type = Values.classOf(value); type != null; type = type.superclass()) {
      String name = type.name();
      if (!name.startsWith("java.util.")) continue;
      Contents contents = ofLayout(name.substring("java.util.".length()), own -> Values.inherited(value, name, own));
      if (contents != null) return contents;
    }
    return null;
  }

  private static Contents ofLayout(String name, Function<String, Value> own) {
    Supplier<Integer> size = () -> Values.integer(own.apply("size"));
    return switch (name) {
      case "ArrayList" -> indexed((ArrayReference) own.apply("elementData"), size.get());
      case "Arrays$ArrayList" -> of(own.apply("a"));
      case "concurrent.CopyOnWriteArrayList" -> of(own.apply("array"));
      case "ImmutableCollections$ListN" -> of(own.apply("elements"));
      case "ImmutableCollections$List12", "ImmutableCollections$Set12" -> oneOrTwo(own.apply("e0"), own.apply("e1"));
      case "ImmutableCollections$SetN" -> sequence(size.get(), () -> filled(own.apply("elements")));
      case "ImmutableCollections$Map1" -> map(1, () -> Stream.of(new Item(own.apply("k0"), own.apply("v0"))));
      case "ImmutableCollections$MapN" -> map(size.get(), () -> pairs((ArrayReference) own.apply("table")));
      case "LinkedList" -> sequence(size.get(), () -> chain(own.apply("first"), "next").map(at -> field(at, "item")));
      case "LinkedHashMap" -> nodes(size.get(), () -> chain(own.apply("head"), "after"));
      case "HashMap" -> nodes(size.get(), () -> filled(own.apply("table")).flatMap(first -> chain(first, "next")));
      case "TreeMap" -> nodes(size.get(), () -> inOrder(own.apply("root")));
      case "HashSet" -> keysOf(of(own.apply("map")));
      case "TreeSet" -> keysOf(of(own.apply("m")));
      case "Collections$UnmodifiableCollection", "Collections$SynchronizedCollection" -> of(own.apply("c"));
      case "Collections$UnmodifiableMap", "Collections$SynchronizedMap" -> of(own.apply("m"));
      default -> null;
    };
  }

  private static Contents indexed(ArrayReference array, int size) {
    return new Contents(size, false, from -> IntStream.range(from, size).mapToObj(at -> item(array.getValue(at))));
  }

  /** A bare Object, or in older JDKs null, marks the second as absent. */
  private static Contents oneOrTwo(Value first, Value second) {
    boolean isAlone = second == null || second.type().name().equals("java.lang.Object");
    List<Value> values = isAlone ? List.of(first) : List.of(first, second);
    return sequence(values.size(), values::stream);
  }

  private static Contents sequence(int size, Supplier<Stream<Value>> values) {
    return new Contents(size, false, from -> values.get().skip(from).map(Contents::item));
  }

  private static Contents map(int size, Supplier<Stream<Item>> items) {
    return new Contents(size, true, from -> items.get().skip(from));
  }

  private static Contents nodes(int size, Supplier<Stream<Value>> nodes) {
    Function<Value, Item> itemOf = node -> new Item(field(node, "key"), field(node, "value"));
    return new Contents(size, true, from -> nodes.get().skip(from).map(itemOf));
  }

  private static Contents keysOf(Contents map) {
    return map == null ? null : new Contents(map.size, false, from -> map.from.apply(from).map(one -> item(one.key)));
  }

  private static Item item(Value value) {
    return new Item(null, value);
  }

  private static Stream<Value> chain(Value first, String link) {
    return Stream.iterate(first, Objects::nonNull, node -> field(node, link));
  }

  private static Stream<Value> filled(Value table) {
    if (!(table instanceof ArrayReference slots)) return Stream.empty();
    return Stream.iterate(0, at -> at < slots.length(), at -> at + SLOTS_AT_ONCE)
        .flatMap(at -> slots.getValues(at, Math.min(SLOTS_AT_ONCE, slots.length() - at)).stream())
        .filter(Objects::nonNull);
  }

  private static Stream<Item> pairs(ArrayReference table) {
    return IntStream.range(0, table.length() / 2)
        .mapToObj(at -> new Item(table.getValue(2 * at), table.getValue(2 * at + 1)))
        .filter(pair -> pair.key != null);
  }

  private static Stream<Value> inOrder(Value root) {
    var above = new ArrayDeque<Value>();
    Function<Value, Value> firstFrom =
        node -> {
          chain(node, "left").forEach(above::push);
          return above.poll();
        };
    return Stream.iterate(firstFrom.apply(root), Objects::nonNull, node -> firstFrom.apply(field(node, "right")));
  }
}
