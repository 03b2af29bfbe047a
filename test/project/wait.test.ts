import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { LEASE, startTeam } from "./team.js";

const two = [
  { id: "a", title: "A" },
  { title: "B", dependsOn: ["a"] },
];
const kinds = ({ events }: any) => events.map(({ kind }: any) => kind);
const now = { timeoutSeconds: 0 };

test("a poll wakes on another server's checkpoint", async () => {
  const { baton, first } = await startTeam({ tasks: two });
  await first.ok("claim_task");
  const waiter = await (await startBaton({ beside: baton })).connect({ agent: "builder-2", era: 2026 });
  const { since } = await waiter.ok("resume");
  const poll = waiter.ok("wait_for_handoff", { since });
  await first.ok("checkpoint", { summary: "s", status: "done", handoffTo: "builder", directives: "Go on" });
  expect(await poll).toMatchObject({
    events: [
      { kind: "checkpoint", id: "CP-001" },
      { kind: "status", taskId: "T1" },
      { kind: "directive" },
      { kind: "ready", taskId: "T2" },
    ],
    next: "Call claim_task to take T2 (B).",
  });
});

test("a poll wakes on a box that is ticked in an editor, and on a lease that runs out", async () => {
  const { baton, clock, first, second } = await startTeam({ tasks: two });
  await second.ok("resume");
  const ticked = second.ok("wait_for_handoff");
  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("[ ]", "[x]") });
  expect(kinds(await ticked)).toEqual(["status", "ready"]);
  await first.ok("claim_task");
  const lapsed = second.ok("wait_for_handoff");
  clock.advance(LEASE * 2);
  expect((await lapsed).events).toMatchObject([{ kind: "ready", taskId: "T2" }]);
});

test("nothing is missed between polls or across a restart, and nothing comes twice", async () => {
  const { baton, planner, first } = await startTeam();
  let { since } = await first.ok("wait_for_handoff", now);
  await planner.ok("update_plan", { tasks: Array.from({ length: 70 }, () => ({ title: "A" })) });
  await baton.restart();
  const seen: string[] = [];
  for (const expected of [50, 20, 0]) {
    const reply = await first.ok("wait_for_handoff", { ...now, since });
    expect(reply.events).toHaveLength(expected);
    seen.push(...reply.events.map(({ taskId }: any) => taskId));
    since = reply.since;
  }
  expect(new Set(seen).size).toBe(70);
});

test("a caller is not woken by its own doings, or by what is meant for others", async () => {
  const { planner, first } = await startTeam();
  await first.ok("resume");
  await first.ok("checkpoint", { summary: "Mine" });
  await planner.ok("update_plan", {
    tasks: [{ title: "A", assignee: "tester" }],
    handoffTo: "tester",
    directives: "Test",
  });
  expect(kinds(await first.ok("wait_for_handoff", now))).toEqual([]);
  await planner.ok("update_plan", { tasks: [{ id: "T1", assignee: "builder" }] });
  expect(kinds(await first.ok("wait_for_handoff", now))).toEqual(["ready"]);
});

test("a first poll, or one with a since from elsewhere, does not sleep while there is work", async () => {
  const { first } = await startTeam({ tasks: two });
  expect(kinds(await first.ok("wait_for_handoff"))).toEqual(["ready"]);
  const reply = await first.ok("wait_for_handoff", { since: 9_999, timeoutSeconds: 600 });
  expect(reply).toMatchObject({
    events: [{ taskId: "T1" }],
    notes: [expect.stringContaining("lowered"), expect.stringContaining("resume")],
  });
});

test("a poll answers at once when the server is about to stop", async () => {
  const { baton, first } = await startTeam();
  const poll = first.ok("wait_for_handoff", { timeoutSeconds: 45 });
  await baton.inside.project.longPolls.close();
  expect((await poll).events).toEqual([]);
});
