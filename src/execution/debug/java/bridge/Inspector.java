package baton.debug;

import baton.debug.Request.Page;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Location;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Pages of threads, frames and variables. Each has its `items`, and the `total` of which they are a part. */
final class Inspector {
  /** By JDWP's number for each, which starts at -1. */
  private static final List<String> STATES =
      List.of("unknown", "ended", "runnable", "sleeping", "blocked", "waiting", "not started");

  private static final int PART_CHARACTERS = 1_000;

  private Inspector() {}

  static Map<String, Object> threads(VirtualMachine vm, Page page) {
    return pageOf(
        vm.allThreads(),
        page,
        thread ->
            Json.object(
                "threadId", String.valueOf(thread.uniqueID()),
                "name", Previews.cut(thread.name()),
                "state", STATES.get(thread.status() + 1)));
  }

  static Map<String, Object> stack(ThreadReference thread, Page page) throws IncompatibleThreadStateException {
    int total = thread.frameCount();
    int count = Math.min(page.count(), total - page.from());
    if (count <= 0) return Json.object("items", List.of(), "total", total);
    var frames = thread.frames(page.from(), count).stream().map(frame -> frameAt(frame.location()));
    return Json.object("items", frames.toList(), "total", total);
  }

  static StackFrame frame(ThreadReference thread, int depth) throws IncompatibleThreadStateException {
    if (depth < thread.frameCount()) return thread.frame(depth);
    throw Refusal.notFound("The thread has " + thread.frameCount() + " frames.", "Take a frameId from a stack.");
  }

  /** The variables of a frame or, with a path, that value and its members. */
  static Map<String, Object> variables(Scope scope, String path, Page page) {
    if (path == null) {
      return pageOf(List.copyOf(scope.variables().entrySet()), page, one -> variable(one.getKey(), one.getValue()));
    }
    Object value = Parser.parse(path).valueIn(scope);
    Map<String, Object> members = membersOf(value, page);
    members.put("subject", variable(path, value));
    return members;
  }

  static String functionAt(Location location) {
    String method = location.method().isObsolete() ? "<replaced>" : location.method().name();
    return Previews.cut(Code.simpleName(location.declaringType().name()) + "." + method);
  }

  private static Map<String, Object> frameAt(Location location) {
    return Json.object(
        "function", functionAt(location),
        "source", Code.sourceOf(location.declaringType()),
        "line", location.lineNumber() > 0 ? location.lineNumber() : null);
  }

  private static Map<String, Object> membersOf(Object value, Page page) {
    String text = Values.plain(value) instanceof String plain ? plain : Values.builtText(value);
    if (text != null && !Previews.cut(text).equals(text)) return partsOf(text, page);
    Contents contents = Contents.of(value);
    if (contents == null) {
      boolean hasFields = Previews.hasMembers(value) || Values.isEnum(value);
      var names = Members.fieldsOf(hasFields ? value : null).stream().map(field -> field.name()).toList();
      return pageOf(names, page, name -> variable("." + name, Members.field(value, name)));
    }
    var items = new ArrayList<Map<String, Object>>();
    for (Contents.Item item : contents.from().apply(page.from()).limit(page.count()).toList()) {
      items.add(element(contents, item, page.from() + items.size()));
    }
    return Json.object("items", items, "total", contents.size());
  }

  /** Its name is the step that leads to it: an index, a key, or the position of a key that has no literal. */
  private static Map<String, Object> element(Contents contents, Contents.Item item, int position) {
    if (!contents.isMap()) return variable("[" + position + "]", item.value());
    Object key = Values.plain(item.key());
    if (key instanceof Long) return variable("[" + key + "]", item.value());
    if (key instanceof String text && text.matches("[^\\p{Cntrl}]{0,80}")) {
      return variable("[" + Previews.literal(text) + "]", item.value());
    }
    Map<String, Object> variable = variable("[#" + position + "]", item.value());
    variable.put("key", Previews.of(item.key()));
    return variable;
  }

  private static Map<String, Object> partsOf(String text, Page page) {
    var starts = IntStream.iterate(0, at -> at < text.length(), at -> at + PART_CHARACTERS).boxed().toList();
    return pageOf(
        starts,
        page,
        start -> {
          String part = text.substring(boundary(text, start), boundary(text, start + PART_CHARACTERS));
          return Json.object("name", "from " + boundary(text, start), "value", Previews.literal(part));
        });
  }

  private static int boundary(String text, int near) {
    if (near >= text.length()) return text.length();
    return near > 0 && Character.isLowSurrogate(text.charAt(near)) ? near - 1 : near;
  }

  private static Map<String, Object> variable(String name, Object value) {
    return Json.object("name", name, "type", Previews.typeOf(value), "value", Previews.of(value));
  }

  private static <T> Map<String, Object> pageOf(List<T> all, Page page, Function<T, Map<String, Object>> describe) {
    var items = all.stream().skip(page.from()).limit(page.count()).map(describe).toList();
    return Json.object("items", items, "total", all.size());
  }
}
