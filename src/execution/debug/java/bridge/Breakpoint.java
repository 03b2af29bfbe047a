package baton.debug;

import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.request.EventRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A reason to stop. It binds to each class that it concerns, whenever that is loaded. */
abstract class Breakpoint {
  final VirtualMachine vm;
  final String id;
  /** Null when it always stops. */
  final Expression condition;

  private final List<ReferenceType> types = new ArrayList<>();
  private final List<EventRequest> requests = new ArrayList<>();

  Breakpoint(VirtualMachine vm, Request request) {
    this.vm = vm;
    id = request.text("breakpoint");
    condition = request.text("condition") == null ? null : Parser.parse(request.text("condition"));
  }

  /** The breakpoint that caused an event. Null when it has another cause, or was removed since. */
  static Breakpoint behind(LocatableEvent event) {
    EventRequest request = event.request();
    return request != null && request.isEnabled() ? (Breakpoint) request.getProperty(Breakpoint.class) : null;
  }

  /** A pattern in the JVM's terms that covers every class that it may concern. */
  abstract String classPattern();

  abstract boolean concerns(ReferenceType type);

  abstract List<? extends EventRequest> requestsFor(ReferenceType type);

  boolean wants(LocatableEvent event) {
    return true;
  }

  final void bind(ReferenceType type) {
    if (types.contains(type) || !concerns(type)) return;
    types.add(type);
    for (EventRequest request : requestsFor(type)) {
      request.putProperty(Breakpoint.class, this);
      request.enable();
      requests.add(request);
    }
  }

  final void unbind() {
    vm.eventRequestManager().deleteEventRequests(requests);
    requests.clear();
    types.clear();
  }

  Map<String, Object> describe() {
    String state = !requests.isEmpty() ? "set" : types.isEmpty() ? "pending" : "noCode";
    return Json.object("id", id, "state", state);
  }
}
