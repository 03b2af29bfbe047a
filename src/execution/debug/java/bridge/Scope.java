package baton.debug;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.Field;
import com.sun.jdi.LocalVariable;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the names in an expression mean in one frame. `exception` is the one being thrown, or null. */
record Scope(StackFrame frame, ObjectReference exception) {
  /** `this`, the parameters and the locals, in the order of their declaration. */
  Map<String, Object> variables() {
    var variables = new LinkedHashMap<String, Object>();
    if (exception != null) variables.put("$exception", exception);
    if (frame.thisObject() != null) variables.put("this", frame.thisObject());
    try {
      List<LocalVariable> locals = frame.visibleVariables();
      var values = frame.getValues(locals);
      locals.stream().sorted().forEach(local -> variables.put(local.name(), values.get(local)));
    } catch (AbsentInformationException compiledWithoutNames) {
      if (frame.location().method().isNative() || frame.location().method().isObsolete()) return variables;
      for (Object argument : frame.getArgumentValues()) {
        variables.put("$arg" + variables.keySet().stream().filter(name -> name.startsWith("$arg")).count(), argument);
      }
    }
    return variables;
  }

  Object lookUp(String name) {
    var variables = variables();
    if (variables.containsKey(name)) return variables.get(name);
    for (ObjectReference owner = frame.thisObject(); owner != null; owner = outerOf(owner)) {
      // The compiler keeps what an inner class captures in fields with this prefix.
      for (String fieldName : List.of(name, "val$" + name)) {
        Field field = owner.referenceType().fieldByName(fieldName);
        if (field != null) return owner.getValue(field);
      }
    }
    ReferenceType here = frame.location().declaringType();
    for (ReferenceType type = here; type != null; type = outerOf(type)) {
      Field field = type.fieldByName(name);
      if (field != null && field.isStatic()) return type.getValue(field);
    }
    ReferenceType named = classCalled(name, here);
    if (named != null) return named;
    throw Refusal.notFound(
        "There is no variable, field or loaded class called " + name + " here.",
        "The variables are: " + Previews.cut(String.join(", ", variables.keySet())) + ".");
  }

  private static ObjectReference outerOf(ObjectReference inner) {
    for (Field field : inner.referenceType().fields()) {
      if (field.name().startsWith("this$")) return (ObjectReference) inner.getValue(field);
    }
    return null;
  }

  private static ReferenceType outerOf(ReferenceType inner) {
    int end = inner.name().lastIndexOf('$');
    if (end < 0) return null;
    return inner.virtualMachine().classesByName(inner.name().substring(0, end)).stream().findFirst().orElse(null);
  }

  /** A class file has no imports, so the nearest class of that name is taken: in its package, the program, the JDK. */
  private static ReferenceType classCalled(String name, ReferenceType here) {
    var found = here.virtualMachine().allClasses().stream().filter(type -> Code.isCalled(type, name)).toList();
    return found.stream()
        .filter(type -> Code.packageOf(type).equals(Code.packageOf(here)))
        .findFirst()
        .or(() -> found.stream().filter(type -> !Code.isPlatform(type)).findFirst())
        .or(() -> found.stream().findFirst())
        .orElse(null);
  }
}
