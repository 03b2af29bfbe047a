package baton.debug;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.event.VMStartEvent;
import java.util.Map;

/** Why the program stands still. The last three may be null. */
record Stop(String reason, ThreadReference thread, String breakpointId, ObjectReference exception, String problem) {
  Stop(String reason, ThreadReference thread) {
    this(reason, thread, null, null, null);
  }

  /** Null when these events are no reason to stop. */
  static Stop after(EventSet events) {
    Stop stop = null;
    for (Event event : events) {
      if (event instanceof VMStartEvent start) {
        stop = new Stop("entry", start.thread());
      } else if (event instanceof StepEvent step) {
        if (step.request() != null && step.request().isEnabled()) stop = new Stop("step", step.thread());
      } else if (event instanceof LocatableEvent located) {
        Stop hit = atBreakpoint(located);
        if (hit != null) return hit;
      }
    }
    return stop;
  }

  private static Stop atBreakpoint(LocatableEvent event) {
    Breakpoint breakpoint = Breakpoint.behind(event);
    if (breakpoint == null || !breakpoint.wants(event)) return null;
    ObjectReference exception = event instanceof ExceptionEvent thrown ? thrown.exception() : null;
    String problem = null;
    try {
      Expression condition = breakpoint.condition;
      if (condition != null && !Operators.truth(condition.valueIn(new Scope(event.thread().frame(0), exception)))) {
        return null;
      }
    } catch (Refusal | IncompatibleThreadStateException failure) {
      // To run on would look as if the condition had never held.
      problem = failure.getMessage();
    }
    return new Stop(exception == null ? "breakpoint" : "exception", event.thread(), breakpoint.id, exception, problem);
  }

  Map<String, Object> toJson() {
    return Json.object(
        "reason", reason,
        "threadId", String.valueOf(thread.uniqueID()),
        "thread", Previews.cut(thread.name()),
        "breakpointId", breakpointId,
        "exception", exception == null ? null : Previews.ofException(exception),
        "conditionError", problem);
  }
}
