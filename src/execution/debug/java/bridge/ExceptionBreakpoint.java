package baton.debug;

import com.sun.jdi.ClassType;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Location;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.request.ExceptionRequest;
import java.util.List;

/** Stops where an exception of a class, or of a subclass, is thrown. */
final class ExceptionBreakpoint extends Breakpoint {
  private final String name;
  private final boolean uncaughtOnly;
  private ObjectReference last;

  ExceptionBreakpoint(VirtualMachine vm, Request request) {
    super(vm, request);
    name = request.text("exception");
    uncaughtOnly = request.flag("uncaughtOnly");
  }

  @Override
  String classPattern() {
    return "*" + Code.simpleName(name);
  }

  @Override
  boolean concerns(ReferenceType type) {
    return Code.isCalled(type, name) && type instanceof ClassType candidate && isThrowable(candidate);
  }

  @Override
  List<ExceptionRequest> requestsFor(ReferenceType type) {
    return List.of(vm.eventRequestManager().createExceptionRequest(type, !uncaughtOnly, true));
  }

  @Override
  boolean wants(LocatableEvent event) {
    var thrown = (ExceptionEvent) event;
    // Every `finally` on its way throws it again.
    if (thrown.exception().equals(last) || !reachesProgram(thrown)) return false;
    last = thrown.exception();
    return true;
  }

  private static boolean isThrowable(ClassType type) {
    return type != null && (type.name().equals("java.lang.Throwable") || isThrowable(type.superclass()));
  }

  /** The JDK and JUnit throw and catch many exceptions among themselves, which the program never sees. */
  private static boolean reachesProgram(ExceptionEvent event) {
    Location handler = event.catchLocation();
    if (handler == null) return true;
    try {
      for (StackFrame frame : event.thread().frames()) {
        if (!Code.isPlatform(frame.location().declaringType())) return true;
        if (frame.location().method().equals(handler.method())) break;
      }
      return false;
    } catch (IncompatibleThreadStateException running) {
      return true;
    }
  }
}
