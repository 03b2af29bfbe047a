package baton.debug;

import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The breakpoints of a session, kept bound as classes are loaded and replaced. */
final class Breakpoints {
  private final VirtualMachine vm;
  private final Map<String, Breakpoint> byId = new LinkedHashMap<>();
  private final Map<String, ClassPrepareRequest> watches = new HashMap<>();

  Breakpoints(VirtualMachine vm) {
    this.vm = vm;
  }

  void add(Request request) {
    boolean isLine = request.text("exception") == null;
    Breakpoint breakpoint = isLine ? new LineBreakpoint(vm, request) : new ExceptionBreakpoint(vm, request);
    // The class-prepare request comes first, or a class that loads in between would be missed.
    var watch = vm.eventRequestManager().createClassPrepareRequest();
    watch.addClassFilter(breakpoint.classPattern());
    if (breakpoint.classPattern().equals("*")) Code.PLATFORM.forEach(name -> watch.addClassExclusionFilter(name + "*"));
    watch.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
    watch.enable();
    watches.put(breakpoint.id, watch);
    byId.put(breakpoint.id, breakpoint);
    vm.allClasses().forEach(breakpoint::bind);
  }

  void remove(String id) {
    vm.eventRequestManager().deleteEventRequest(watches.remove(id));
    byId.remove(id).unbind();
  }

  void noteLoaded(ReferenceType type) {
    for (Breakpoint breakpoint : byId.values()) breakpoint.bind(type);
  }

  /** A JVM drops the breakpoints of a class that is replaced. */
  void rebind() {
    byId.values().forEach(Breakpoint::unbind);
    vm.allClasses().forEach(this::noteLoaded);
  }

  List<Map<String, Object>> describe() {
    return byId.values().stream().map(Breakpoint::describe).toList();
  }
}
