package baton.debug;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.IllegalConnectorArgumentsException;
import com.sun.jdi.connect.TransportTimeoutException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The debugged JVM. One that was attached to has no process and no relay, and resumes when the bridge ends. */
record Target(VirtualMachine vm, Process process, Thread relay) {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int LAST_OUTPUT_MILLISECONDS = 2_000;

  /** The program calls the bridge, and not the reverse, so it never has a port on which others could debug it. */
  static Target launch(List<String> arguments) throws IOException, IllegalConnectorArgumentsException {
    var connector = named(Bootstrap.virtualMachineManager().listeningConnectors(), "com.sun.jdi.SocketListen");
    var options = optionsOf(connector, Map.of("localAddress", LOOPBACK, "port", "0", "timeout", "250"));
    String port = connector.startListening(options).replaceFirst(".*:", "");
    options.get("port").setValue(port);

    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-agentlib:jdwp=transport=dt_socket,server=n,suspend=y,address=" + LOOPBACK + ":" + port);
    command.addAll(arguments);
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    // Left alone, the program would run on from its breakpoint as soon as the bridge is gone.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> process.destroyForcibly().onExit().join()));
    process.getOutputStream().close();
    var relay = new Thread(() -> relayOutput(process), "output");
    relay.start();

    try {
      while (process.isAlive()) {
        try {
          return new Target(connector.accept(options), process, relay);
        } catch (TransportTimeoutException notYet) {
          // The wait is short only so that a JVM that died is noticed.
        }
      }
    } finally {
      connector.stopListening(options);
    }
    throw new Refusal(
        "UNAVAILABLE",
        "The JVM did not start, and exited with code " + process.exitValue() + ".",
        "Ask the owner to check that the JDK has its debugging agent.");
  }

  static Target attach(String host, String port) throws IllegalConnectorArgumentsException {
    var connector = named(Bootstrap.virtualMachineManager().attachingConnectors(), "com.sun.jdi.SocketAttach");
    try {
      var options = optionsOf(connector, Map.of("hostname", host, "port", port, "timeout", "10000"));
      return new Target(connector.attach(options), null, null);
    } catch (IOException failure) {
      throw new Refusal(
          "UNAVAILABLE",
          "No JVM takes a debugger at that address (" + failure.getMessage() + ").",
          "It must run with -agentlib:jdwp=transport=dt_socket,server=y,address=… and have no other debugger.");
    }
  }

  boolean isLaunched() {
    return process != null;
  }

  /** The exit code, once all the output is passed on. Null for a program that was attached to. */
  Integer awaitExit() {
    if (!isLaunched()) return null;
    int exitCode = process.onExit().join().exitValue();
    try {
      relay.join(LAST_OUTPUT_MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    return exitCode;
  }

  private static void relayOutput(Process process) {
    try {
      process.getInputStream().transferTo(System.err);
    } catch (IOException closed) {
      // The program was killed, and has no more to say.
    }
  }

  private static <Kind extends Connector> Kind named(List<Kind> connectors, String name) {
    return connectors.stream().filter(connector -> connector.name().equals(name)).findFirst().orElseThrow();
  }

  private static Map<String, Connector.Argument> optionsOf(Connector connector, Map<String, String> values) {
    var options = connector.defaultArguments();
    values.forEach((name, value) -> options.get(name).setValue(value));
    return options;
  }
}
