package baton.debug;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.request.BreakpointRequest;
import java.util.List;

final class LineBreakpoint extends Breakpoint {
  private final String source;
  private final int line;

  LineBreakpoint(VirtualMachine vm, Request request) {
    super(vm, request);
    source = request.text("source");
    line = request.number("line");
  }

  /** A file may hold classes of any name, so only its package narrows the search. */
  @Override
  String classPattern() {
    return Code.packageOf(source) + "*";
  }

  @Override
  boolean concerns(ReferenceType type) {
    return Code.comesFrom(type, source);
  }

  /** One line can be in several places: a lambda and its caller, or each copy of a `finally` block. */
  @Override
  List<BreakpointRequest> requestsFor(ReferenceType type) {
    try {
      var places = type.locationsOfLine(line).stream().filter(place -> !place.method().isBridge());
      return places.map(vm.eventRequestManager()::createBreakpointRequest).toList();
    } catch (AbsentInformationException absent) {
      return List.of();
    }
  }
}
