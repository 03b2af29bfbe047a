package baton.debug;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.StepRequest;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** Whether the program runs. A stop holds all its threads, by exactly one of the JVM's counted suspensions. */
final class Execution {
  private static final Map<String, Integer> STEPS =
      Map.of("over", StepRequest.STEP_OVER, "into", StepRequest.STEP_INTO, "out", StepRequest.STEP_OUT);

  private final VirtualMachine vm;
  private final Breakpoints breakpoints;
  /** The stops that other threads hit at the same moment. Each holds a suspension of its own until its turn. */
  private final Queue<EventSet> waiting = new ArrayDeque<>();
  private Stop stop;

  Execution(VirtualMachine vm, Breakpoints breakpoints) {
    this.vm = vm;
    this.breakpoints = breakpoints;
  }

  /** Null while the program runs. */
  Stop stop() {
    return stop;
  }

  void handle(EventSet events) {
    for (var event : events) {
      if (event instanceof ClassPrepareEvent loaded) breakpoints.noteLoaded(loaded.referenceType());
    }
    if (events.suspendPolicy() != EventRequest.SUSPEND_ALL) {
      events.resume();
    } else if (stop != null) {
      waiting.add(events);
    } else {
      Stop next = Stop.after(events);
      if (next == null) events.resume();
      else announce(next);
    }
  }

  void pause(String threadId) {
    if (stop != null) return;
    ThreadReference thread = threadId == null ? likelyThread() : threadWith(threadId);
    vm.suspend();
    announce(new Stop("pause", thread));
  }

  void resume(String how, String threadId) throws IncompatibleThreadStateException {
    if (STEPS.containsKey(how)) requestStep(pausedThread(threadId), STEPS.get(how));
    if (stop == null) return;
    stop = null;
    Json.send(Json.object("event", "resumed"));
    vm.resume();
    while (stop == null && !waiting.isEmpty()) handle(waiting.remove());
  }

  /** Makes this the current stop. The program must be suspended already. */
  void announce(Stop next) {
    var requests = vm.eventRequestManager();
    requests.deleteEventRequests(List.copyOf(requests.stepRequests()));
    stop = next;
    Json.send(Json.object("event", "paused", "stop", stop.toJson()));
  }

  /** With no id, the one that stopped. */
  ThreadReference pausedThread(String id) {
    if (stop == null) throw new Refusal("CONFLICT", "The program is running.", "Pause it, or wait for a stop.");
    // A virtual thread is in no list of threads.
    return id == null || id.equals(String.valueOf(stop.thread().uniqueID())) ? stop.thread() : threadWith(id);
  }

  private void requestStep(ThreadReference thread, int depth) throws IncompatibleThreadStateException {
    if (thread.frameCount() == 0) {
      throw new Refusal("CONFLICT", "The thread is in no method to step through.", "Set a breakpoint and continue.");
    }
    StepRequest step = vm.eventRequestManager().createStepRequest(thread, StepRequest.STEP_LINE, depth);
    Code.PLATFORM.forEach(name -> step.addClassExclusionFilter(name + "*"));
    step.enable();
  }

  private ThreadReference threadWith(String id) {
    for (ThreadReference thread : vm.allThreads()) {
      if (String.valueOf(thread.uniqueID()).equals(id)) return thread;
    }
    throw Refusal.notFound("There is no thread " + id + ".", "List the threads with debug_inspect.");
  }

  /** The oldest of the program's own, which is `main` for as long as that lives. */
  private ThreadReference likelyThread() {
    var threads = vm.allThreads();
    for (ThreadReference thread : threads) {
      var group = thread.threadGroup();
      if (group != null && group.name().equals("main") && !thread.name().equals("DestroyJavaVM")) return thread;
    }
    return threads.get(0);
  }
}
