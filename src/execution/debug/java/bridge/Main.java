package baton.debug;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jdi.VMDisconnectedException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * The bridge between Baton and one JVM. It reads a request from each line of its input, and writes answers and events
 * as lines of JSON. What a launched program prints goes to standard error.
 */
public final class Main {
  private Target target;
  private Breakpoints breakpoints;
  private Execution execution;

  public static void main(String[] args) throws IOException {
    // With either of its threads gone, the bridge would leave the program hanging.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          System.exit(1);
        });
    var bridge = new Main();
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) bridge.answer(Request.parse(line));
    System.exit(0);
  }

  private synchronized void answer(Request request) {
    int id = request.number("id");
    try {
      Json.send(Json.object("event", "answered", "id", id, "result", perform(request)));
    } catch (Refusal refusal) {
      Json.send(Json.object("event", "answered", "id", id, "error", refusal.toJson()));
    } catch (VMDisconnectedException ended) {
      var refusal = new Refusal("UNAVAILABLE", "The program has ended.", "Start a new session.");
      Json.send(Json.object("event", "answered", "id", id, "error", refusal.toJson()));
    } catch (Exception failure) {
      var refusal = new Refusal("UNAVAILABLE", "The JVM answered with " + failure + ".", "Try it at another stop.");
      Json.send(Json.object("event", "answered", "id", id, "error", refusal.toJson()));
    }
  }

  private Object perform(Request request) throws Exception {
    switch (request.text("operation")) {
      case "launch" -> watch(Target.launch(request.list("argument")));
      case "attach" -> watch(Target.attach(request.text("host"), request.text("port")));
      case "addBreakpoint" -> breakpoints.add(request);
      case "removeBreakpoint" -> breakpoints.remove(request.text("breakpoint"));
      case "pause" -> execution.pause(request.text("thread"));
      case "resume" -> execution.resume(request.text("how"), request.text("thread"));
      default -> {
        return query(request);
      }
    }
    return null;
  }

  private Object query(Request request) throws Exception {
    return switch (request.text("operation")) {
      case "breakpoints" -> breakpoints.describe();
      case "threads" -> Inspector.threads(target.vm(), request.page());
      case "stack" -> Inspector.stack(execution.pausedThread(request.text("thread")), request.page());
      case "variables" -> {
        var frame = Inspector.frame(execution.pausedThread(request.text("thread")), request.number("depth"));
        var scope = new Scope(frame, execution.stop().exception());
        yield Inspector.variables(scope, request.text("path"), request.page());
      }
      case "release" -> Swap.release(target.vm(), request.list("source"));
      case "swap" -> new Swap(target.vm(), breakpoints, execution).perform(request);
      default -> throw new IllegalArgumentException(request.text("operation"));
    };
  }

  private void watch(Target connected) throws InterruptedException {
    target = connected;
    breakpoints = new Breakpoints(target.vm());
    execution = new Execution(target.vm(), breakpoints);
    // A JVM that waits for its debugger sends its start event at once, and the caller must find it paused.
    var first = target.vm().eventQueue().remove(target.isLaunched() ? 0 : 200);
    if (first != null) execution.handle(first);
    new Thread(this::followEvents, "events").start();
  }

  private void followEvents() {
    try {
      while (true) {
        var events = target.vm().eventQueue().remove();
        synchronized (this) {
          execution.handle(events);
        }
      }
    } catch (VMDisconnectedException ended) {
      Json.send(Json.object("event", "exited", "exitCode", target.awaitExit()));
      System.exit(0);
    } catch (InterruptedException interrupted) {
      throw new IllegalStateException(interrupted);
    }
  }
}
