package baton.debug;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Replaces the code of classes in the running JVM: all of them, or none. */
record Swap(VirtualMachine vm, Breakpoints breakpoints, Execution execution) {
  /** Class files count their versions from 45, which was Java 1.1. */
  private static final int VERSION_OFFSET = 44;

  /** How JDI words what HotSpot refuses, and what that means in a source file. */
  private static final Map<String, String> REFUSED =
      Map.of(
          "add method", "adds a method or a lambda, or changes a method's name or signature",
          "delete method", "removes a method or a lambda",
          "schema change", "adds, removes or changes a field",
          "hierarchy change", "changes a superclass or an interface",
          "class modifiers", "changes the modifiers of a class",
          "method modifiers", "changes the modifiers of a method",
          "class attribute", "adds or removes a nested or anonymous class, a record component or a permitted subclass");

  /** The Java release that these sources were compiled for, as far as their classes are loaded. */
  static Integer release(VirtualMachine vm, List<String> sources) {
    var loaded = sources.stream().flatMap(source -> Code.loadedFrom(vm, source).stream());
    return loaded.findFirst().map(type -> type.majorVersion() - VERSION_OFFSET).orElse(null);
  }

  Map<String, Object> perform(Request request) throws IOException, IncompatibleThreadStateException {
    var classes = new LinkedHashMap<String, byte[]>();
    var code = request.list("code").iterator();
    for (String name : request.list("class")) classes.put(name, Base64.getUrlDecoder().decode(code.next()));
    // Otherwise a thread could load an old class, or pass a breakpoint while it is unbound.
    vm.suspend();
    try {
      var swapped = redefine(classes);
      breakpoints.rebind();
      if (request.text("overlay") != null) write(classes, Path.of(request.text("overlay")));
      String restarted = request.flag("restart") ? restartOldCall() : null;
      return Json.object(
          "swapped", swapped,
          "notLoaded", classes.keySet().stream().filter(name -> !swapped.contains(name)).toList(),
          "restarted", restarted,
          "threadsInOldCode", threadsInOldCode());
    } finally {
      vm.resume();
    }
  }

  private TreeSet<String> redefine(Map<String, byte[]> classes) {
    if (!vm.canRedefineClasses()) throw new Refusal("UNAVAILABLE", "This JVM cannot swap classes.", "Restart it.");
    var loaded = new HashMap<ReferenceType, byte[]>();
    classes.forEach((name, code) -> vm.classesByName(name).forEach(type -> loaded.put(type, code)));
    try {
      if (!loaded.isEmpty()) vm.redefineClasses(loaded);
    } catch (UnsupportedOperationException | LinkageError refused) {
      throw explain(refused);
    }
    return new TreeSet<>(loaded.keySet().stream().map(ReferenceType::name).toList());
  }

  private static Refusal explain(Throwable refused) {
    String words = String.valueOf(refused.getMessage());
    var meaning = REFUSED.keySet().stream().filter(words::contains).findFirst().map(REFUSED::get);
    String cause = meaning.map("the edit "::concat).orElse(refused.toString());
    return new Refusal(
        "CHECK_FAILED",
        "The JVM refused the swap, and still runs the old code: " + cause + ".",
        "Only the bodies of methods can be swapped. Keep to those, or start the program again.");
  }

  /** The overlay is first on the class path, so a class that is loaded later gets its new code too. */
  private static void write(Map<String, byte[]> classes, Path overlay) throws IOException {
    for (var entry : classes.entrySet()) {
      Path file = overlay.resolve(entry.getKey().replace('.', '/') + ".class");
      Files.createDirectories(file.getParent());
      Files.write(file, entry.getValue());
    }
  }

  /**
   * A call that is under way keeps its old code. This takes the stopped thread back to just before its outermost such
   * call, and names the function in which it then stands. The JVM cannot go back to or through a native method.
   */
  private String restartOldCall() throws IncompatibleThreadStateException {
    if (execution.stop() == null || !vm.canPopFrames()) return null;
    ThreadReference thread = execution.stop().thread();
    List<StackFrame> frames = thread.frames();
    StackFrame outermost = null;
    for (int depth = 0; depth + 1 < frames.size(); depth++) {
      if (isNative(frames.get(depth)) || isNative(frames.get(depth + 1))) break;
      if (isOld(frames.get(depth))) outermost = frames.get(depth);
    }
    if (outermost == null) return null;
    thread.popFrames(outermost);
    execution.announce(new Stop("restart", thread));
    return Inspector.functionAt(thread.frame(0).location());
  }

  private List<String> threadsInOldCode() throws IncompatibleThreadStateException {
    var names = new ArrayList<String>();
    for (ThreadReference thread : vm.allThreads()) {
      boolean runsOldCode = thread.isSuspended() && thread.frames().stream().anyMatch(Swap::isOld);
      if (runsOldCode) names.add(Previews.cut(thread.name()));
    }
    return names;
  }

  private static boolean isOld(StackFrame frame) {
    return frame.location().method().isObsolete();
  }

  private static boolean isNative(StackFrame frame) {
    Method method = frame.location().method();
    return !method.isObsolete() && method.isNative();
  }
}
