package baton.debug;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import java.util.List;

/** Where a class comes from. A source is named by its package and file, as in `shop/Price.java`. */
final class Code {
  /** The JDK and the test framework, through which nobody wants to step. */
  static final List<String> PLATFORM =
      List.of("java.", "javax.", "jdk.", "sun.", "com.sun.", "org.junit.", "junit.", "org.opentest4j.", "kotlin.");

  private Code() {}

  static boolean isPlatform(ReferenceType type) {
    return PLATFORM.stream().anyMatch(type.name()::startsWith);
  }

  /** With its last dot, or empty. */
  static String packageOf(ReferenceType type) {
    return type.name().substring(0, type.name().lastIndexOf('.') + 1);
  }

  static String packageOf(String source) {
    return source.substring(0, source.lastIndexOf('/') + 1).replace('/', '.');
  }

  static String simpleName(String typeName) {
    return typeName.substring(typeName.lastIndexOf('.') + 1);
  }

  /** Whether a name, with or without its package and outer classes, means this type. */
  static boolean isCalled(ReferenceType type, String name) {
    return ("." + type.name().replace('$', '.')).endsWith("." + name.replace('$', '.'));
  }

  /** Null for a class that does not say. */
  static String sourceOf(ReferenceType type) {
    try {
      return packageOf(type).replace('.', '/') + type.sourceName();
    } catch (AbsentInformationException absent) {
      return null;
    }
  }

  static boolean comesFrom(ReferenceType type, String source) {
    // The package is known already, while the source costs a round trip.
    return packageOf(type).equals(packageOf(source)) && type.isPrepared() && source.equals(sourceOf(type));
  }

  static List<ReferenceType> loadedFrom(VirtualMachine vm, String source) {
    return vm.allClasses().stream().filter(type -> comesFrom(type, source)).toList();
  }
}
