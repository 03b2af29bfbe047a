import { expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.js";
import { launch, needsDebugger, startDebugging } from "../execution/debug/debugging.js";
import { startProject } from "../execution/run/project.js";
import { act, eventually } from "../server/dashboard/owner.js";
import { type LocalBaton, startBaton } from "../support/baton.js";
import { TestClock } from "../support/clock.js";
import { temporaryFolder } from "../support/folder.js";
import { needsSandbox } from "../support/sandbox.js";
import { SignIn } from "../support/sign-in.js";

const WAITS = "until [ -e go ]; do sleep 0.02; done";
const STOPPED = { state: "stopped", stoppedFor: "revocation" };
const REVOKED = { code: "FORBIDDEN", details: { revoked: true } };

async function startCommand(client, command = WAITS) {
  const { processId } = await client.ok("run_command", { command, background: true });
  return { action: "wait", processId };
}

/** The pipeline's own count, since nothing outside shows that a call has arrived and is waiting. */
const untilInFlight = (baton: LocalBaton, calls: number) =>
  eventually(() => (baton.inside.pipeline as any).runner.inFlight.size).toBe(calls);

test("a token that another process revokes stops its command, whose writes can be undone", async (context) => {
  needsSandbox(context);
  const { baton, builder } = await startProject();
  const owner = await baton.connect();
  const others = await startCommand(await baton.connect({ name: "other" }));
  const its = await startCommand(builder, "while :; do echo line >> log; sleep 0.02; done");
  await eventually(() => baton.exists("log")).toBe(true);

  await baton.command("token", "revoke", "builder");
  const result = await owner.ok("process", its);
  expect(result).toMatchObject({ ...STOPPED, files: [{ path: "log" }] });
  await owner.ok("undo", { changeId: result.changeId });
  expect(baton.exists("log")).toBe(false);

  baton.write({ go: "" });
  expect(await owner.ok("process", others)).toMatchObject({ state: "exited", exitCode: 0 });
});

test("commands end with their own credential, and not with a refresh or another of the same name", async (context) => {
  needsSandbox(context);
  const clock = new TestClock();
  const { baton, builder: lasting } = await startProject({ clock, env: { AUTH_TOKEN: undefined } });
  const secret = await baton.token();
  const watcher = await baton.connect({ name: "laptop", role: "owner" });
  const flow = new SignIn(baton);
  const first = await flow.complete({}, { secret, name: "builder" });
  const second = await flow.complete({}, { secret, name: "builder" });
  const expiring = baton.server!.tokens.create({ name: "brief", role: "builder" }, HOUR);
  const tokens = [first.access_token, second.access_token, expiring, secret];
  const [signedOut, refreshed, expired, owners] = await Promise.all(
    tokens.map(async (token) => startCommand(await baton.connect({ token }))),
  );
  const named = await startCommand(lasting);

  await flow.post("/oauth/revoke", { token: first.refresh_token });
  expect(await watcher.ok("process", signedOut)).toMatchObject(STOPPED);
  clock.advance(2 * HOUR);
  expect((await flow.refresh(second.refresh_token)).status).toBe(200);
  expect(await watcher.ok("process", expired)).toMatchObject(STOPPED);
  const { processes } = await watcher.ok("process", { action: "list" });
  expect(processes.filter(({ state }) => state === "running")).toHaveLength(3);

  await baton.command("token", "owner", "--rotate");
  for (const job of [refreshed, owners]) expect(await watcher.ok("process", job)).toMatchObject(STOPPED);
  baton.write({ go: "" });
  expect(await watcher.ok("process", named)).toMatchObject({ exitCode: 0 });
});

test("a revocation in the dashboard ends a long poll, and a write that waits for the lock", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder" });
  const { since } = await builder.ok("wait_for_handoff", { timeoutSeconds: 0 });
  const poll = builder.fails("wait_for_handoff", { since, timeoutSeconds: 20 });
  await untilInFlight(baton, 1);

  await baton.inside.store.lock.hold(async () => {
    const write = builder.fails("write_file", { path: "late.txt", content: "x" });
    await untilInFlight(baton, 2);
    await act(baton, "revoke", { name: "builder" });
    expect(await Promise.all([poll, write])).toMatchObject([REVOKED, REVOKED]);
  });
  expect(baton.exists("late.txt")).toBe(false);
});

test("a write that gets the lock just after the revocation does not land", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder" });
  const { write } = await baton.inside.store.lock.hold(async () => {
    const waiting = builder.fails("write_file", { path: "late.txt", content: "x" });
    await untilInFlight(baton, 1);
    baton.server!.tokens.revoke("builder");
    return { write: waiting };
  });
  expect([await write, baton.exists("late.txt")]).toMatchObject([REVOKED, false]);
});

test("a check that a revocation stops has not failed for another credential that waits for it", async (context) => {
  needsSandbox(context);
  const signals = temporaryFolder();
  const { baton, builder } = await startProject({ env: { RUN_READABLE: signals.root } });
  const { access_token: token } = await new SignIn(baton).complete({}, { name: "builder" });
  const namesake = await baton.connect({ token, agent: "ada" });
  await builder.ok("update_plan", { tasks: [{ title: "One", check: `cd ${signals.root}; ${WAITS}` }] });
  const markDone = { tasks: [{ id: "T1", status: "done" }] };
  const states = async () => (await namesake.ok("process", { action: "list" })).processes.map(({ state }) => state);
  const first = builder.fails("update_plan", markDone);
  await eventually(states).toEqual(["running"]);
  const second = namesake.ok("update_plan", markDone);
  await untilInFlight(baton, 2);

  baton.server!.tokens.revoke("builder");
  expect(await first).toMatchObject(REVOKED);
  await eventually(states).toContain("stopped");
  signals.write({ go: "" });
  await second;
  expect((await namesake.ok("resume", { taskId: "T1" })).task.status).toBe("done");
});

test("a revocation ends a debug session and its program", async (context) => {
  needsDebugger(context);
  const files = { "Main.java": "class Main { public static void main(String[] args) {} }" };
  const { baton, builder } = await startDebugging({ files });
  const { access_token: token } = await new SignIn(baton).complete({}, { name: "builder" });
  const namesake = await baton.connect({ token });
  const { sessionId, state } = await launch(builder, {});
  expect(state).toBe("paused");

  baton.server!.tokens.revoke("builder");
  await eventually(async () => (await namesake.call("debug_step", { action: "wait", sessionId })).text).toContain(
    "ended with its credential. The program was stopped.",
  );
});
