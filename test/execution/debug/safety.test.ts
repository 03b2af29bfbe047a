import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { MINUTE } from "../../../src/base/clock.js";
import { LIMITS } from "../../../src/base/limits.js";
import { startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { TestClock } from "../../support/clock.js";
import { temporaryFolder } from "../../support/folder.js";
import { processesNamed } from "../../support/sandbox.js";
import { launch, lineOf, needsDebugger, startDebugging, step, untilStop, valuesOf } from "./debugging.js";

const TICKER = `public class Ticker {
  static String word(int tick) {
    return "tick";
  }

  public static void main(String[] args) throws Exception {
    for (int tick = 0; ; tick++) {
      System.out.println(word(tick));
      Thread.sleep(50);
    }
  }
}
`;

const CALLER = `public class Caller {
  public static void main(String[] args) throws Exception {
    try (var socket = new java.net.Socket("127.0.0.1", Integer.parseInt(args[0]))) {
      System.out.println("connected");
    } catch (java.io.IOException refused) {
      System.out.println("no network");
    }
    var gate = new java.util.concurrent.Phaser(3);
    Runnable work = () -> {
      gate.arriveAndAwaitAdvance();
      Thread.yield();
    };
    for (String name : "a b c".split(" ")) new Thread(work, name).start();
    Thread.sleep(Long.MAX_VALUE);
  }
}
`;

/** A port of the test's own that counts who calls, and hangs up. */
async function listen() {
  const seen = { port: 0, connections: 0 };
  const server = createServer((socket) => {
    seen.connections++;
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close());
  seen.port = (server.address() as any).port;
  return seen;
}

const debugTools = async (client) => (await client.toolNames()).filter((name) => name.startsWith("debug_"));
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

test("only a builder with the whole workspace gets the tools, and nobody where only scripts may run", async () => {
  const baton = await startBaton({ env: { TOOLSETS: "debug" } });
  expect(await debugTools(await baton.connect({ role: "builder" }))).toHaveLength(5);
  expect(await debugTools(await baton.connect({ role: "planner" }))).toEqual([]);
  expect(await debugTools(await baton.connect({ name: "narrow", paths: ["src/**"] }))).toEqual([]);
  for (const env of [{}, { TOOLSETS: "run,debug", RUN_ONLY_SCRIPTS: "true" }]) {
    expect(await debugTools(await (await startBaton({ env })).connect())).toEqual([]);
  }
  await expect(startBaton({ env: { DEBUG_ATTACH: "5005" } })).rejects.toThrow(/DEBUG_ATTACH must list hosts/);
});

test("an address that the owner has not listed is refused with no connection made", async () => {
  const [listed, other] = [await listen(), await listen()];
  const baton = await startBaton({ env: { TOOLSETS: "debug", DEBUG_ATTACH: `127.0.0.1:${listed.port}` } });
  const owner = await baton.connect();
  for (const address of [`127.0.0.1:${other.port}`, `localhost:${listed.port}`, `${listed.port}`]) {
    expect(await owner.fails("debug_session", { action: "attach", address })).toMatchObject({ code: "FORBIDDEN" });
  }
  expect([listed.connections, other.connections]).toEqual([0, 0]);
});

test("what cannot be launched or stopped at is refused by name", async () => {
  const files = { "Ticker.java": TICKER, "Caller.java": CALLER, ".env": "KEY=1" };
  const owner = await (await startBaton({ files, env: { TOOLSETS: "debug" } })).connect();
  const refusal = (args) => owner.fails("debug_session", { action: "launch", ...args });
  const stoppingAt = (breakpoint) => refusal({ main: "Ticker", breakpoints: [breakpoint] });
  expect((await owner.fails("debug_step", { action: "wait" })).message).toBe("You have no debug session.");
  expect((await refusal({})).message).toMatch(/several main classes: Caller.*Ticker/);
  expect((await refusal({ main: "Tickr" })).suggestion).toBe("Did you mean Ticker?");
  expect((await stoppingAt({ path: "Ticker.java", line: 13 })).message).toContain("has 12 lines");
  expect((await stoppingAt({ path: "Ticker.java" })).code).toBe("INVALID_ARGUMENT");
  expect((await stoppingAt({ path: "Gone.java", line: 1 })).code).toBe("NOT_FOUND");
  expect((await stoppingAt({ path: ".env", line: 1 })).code).toBe("PROTECTED_PATH");
  expect((await stoppingAt({ path: "../Ticker.java", line: 1 })).code).toBe("OUTSIDE_WORKSPACE");
});

test("a launched program has no network, belongs to its principal, and stops when its session lies idle", async (context) => {
  needsDebugger(context);
  const [clock, listener, mark] = [new TestClock(), await listen(), randomUUID()];
  const { baton, builder } = await startDebugging({ files: { "Caller.java": CALLER }, clock });
  const breakpoints = [{ path: "Caller.java", line: lineOf(CALLER, "yield") }];

  // Three threads reach the breakpoint at once, and each gets its stop.
  const stops = [await launch(builder, { args: [`${listener.port}`, mark], breakpoints })];
  stops.push(await step(builder, "continue"), await step(builder, "continue"));
  expect(stops.map(({ stop }) => stop.thread).toSorted()).toEqual(["a", "b", "c"]);
  expect(stops.map(({ output }) => output).join("")).toContain("no network");
  expect(listener.connections).toBe(0);

  expect(await builder.ok("debug_step", { action: "continue", timeoutSeconds: 0 })).toMatchObject({ state: "running" });
  expect((await builder.fails("debug_inspect")).message).toBe("The program is running.");
  expect(await step(builder, "pause")).toMatchObject({
    stop: { reason: "pause", thread: "main" },
    at: { path: "Caller.java" },
  });
  const { threads } = await builder.ok("debug_inspect", { view: "threads" });
  expect(threads.map(({ name }) => name)).toContain("main");

  const { sessionId } = stops[0];
  for (const stranger of [await baton.connect({ name: "other" }), await baton.connect()]) {
    expect((await stranger.ok("debug_session", { action: "list" })).sessions).toEqual([]);
    expect((await stranger.fails("debug_inspect", { sessionId })).code).toBe("NOT_FOUND");
    expect((await stranger.fails("debug_session", { action: "detach", sessionId })).code).toBe("NOT_FOUND");
  }

  expect(processesNamed(mark)).toBe(1);
  clock.advance(15 * MINUTE);
  await eventually(() => processesNamed(mark)).toBe(0);
  expect(await step(builder, "wait")).toMatchObject({ sessionId, state: "ended", endReason: "idle" });
});

test("a listed JVM is attached to and swapped, and runs on once the session ends", async (context) => {
  needsDebugger(context);
  const built = temporaryFolder({ "Ticker.java": TICKER });
  execFileSync("javac", ["-J-XX:TieredStopAtLevel=1", "-g", "Ticker.java"], { cwd: built.root });
  const agent = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0";
  const jvm = spawn("java", [agent, "-cp", built.root, "Ticker"]);
  cleanUp(() => jvm.kill("SIGKILL"));
  let printed = "";
  jvm.stdout.on("data", (chunk) => (printed += chunk));
  await eventually(() => printed).toMatch(/address: \d+\n/);
  const address = `127.0.0.1:${/address: (\d+)/.exec(printed)![1]}`;
  const notJava = `127.0.0.1:${(await listen()).port}`;
  const { baton, builder } = await startDebugging({
    files: { "Ticker.java": TICKER, "bin/java": "#!/bin/sh\nexit 1\n" },
    env: { DEBUG_ATTACH: `${address},${notJava}`, PATH: `bin:${process.env.PATH}` },
  });
  // The bridge gets the host's network, so a java that an agent put on the PATH must not stand in for it.
  chmodSync(baton.path("bin/java"), 0o755);

  const refused = await untilStop(builder, "debug_session", { action: "attach", address: notJava });
  expect(refused.error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("No JVM") });

  const breakpoints = [{ path: "Ticker.java", line: 3, condition: "tick >= 2" }];
  expect(valuesOf(await untilStop(builder, "debug_session", { action: "attach", address, breakpoints }))).toEqual({
    tick: "2",
  });
  baton.write({ "Ticker.java": TICKER.replace('"tick"', '"tock"') });
  expect((await builder.fails("debug_swap")).suggestion).toBe("Give paths.");
  expect(await builder.ok("debug_swap", { paths: ["Ticker.java"] })).toMatchObject({
    state: "paused",
    restarted: true,
  });
  expect(printed).not.toContain("tock");

  expect(await builder.ok("debug_session", { action: "detach" })).toMatchObject({
    state: "ended",
    endReason: "detached",
  });
  await eventually(() => printed.match(/^t.ck$/gm)?.slice(0, 4)).toEqual(["tick", "tick", "tock", "tock"]);
});

test("a paused program runs no further line when its process or the server is stopped", async (context) => {
  needsDebugger(context);
  const mark = randomUUID();
  const source = `class Writer { public static void main(String[] args) throws Exception {
    new java.io.File("too-late.txt").createNewFile();
  } }`;
  const { baton, builder } = await startDebugging({ files: { "Writer.java": source }, env: { TOOLSETS: "run,debug" } });
  const request = { args: [mark], breakpoints: [{ path: "Writer.java", line: 2 }] };
  await launch(builder, request);
  const { processes } = await builder.ok("process", { action: "list" });
  await builder.ok("process", { action: "stop", processId: processes.at(-1).processId });
  await eventually(async () => (await step(builder, "wait")).endReason).toBe("lost");

  await launch(builder, request);
  expect(processesNamed(mark)).toBe(1);
  await baton.stop();
  expect(processesNamed(mark)).toBe(0);
  expect(Object.keys(baton.tree())).toEqual(["Writer.java"]);
});

test("sessions are limited in number, and one of several must be named", async (context) => {
  needsDebugger(context);
  const { builder } = await startDebugging({ files: { "Ticker.java": TICKER }, env: { RUN_WAIT_SECONDS: "1" } });
  const request = { action: "launch" };
  const opened = await Promise.all(
    Array.from({ length: LIMITS.debugSessions }, () => builder.ok("debug_session", request)),
  );
  expect(await builder.fails("debug_session", request)).toMatchObject({ code: "UNAVAILABLE", retryable: true });
  expect((await builder.fails("debug_session", { action: "detach" })).message).toContain("several debug sessions");
  for (const { sessionId } of opened) {
    expect(await builder.ok("debug_session", { action: "detach", sessionId })).toMatchObject({ endReason: "detached" });
  }
});
