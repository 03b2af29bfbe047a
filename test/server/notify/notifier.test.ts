import { expect, test, vi } from "vitest";
import { HOUR } from "../../../src/base/clock.js";
import { rememberAddress } from "../../../src/cli/wiring/last-address.js";
import { PublicAddress } from "../../../src/server/http/address.js";
import { Notifier } from "../../../src/server/notify/notifier.js";
import { startTeam } from "../../project/team.js";
import { type LocalBaton, spawnBaton, startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { connectOverStdio, type TestClient } from "../../support/client.js";
import { send } from "../../support/raw-http.js";
import { type Answer, startReceiver } from "./receiver.js";

const tasks = ["Cart", "Search", "Login", "Help"].map((title) => ({ title }));
const QUICK = 2;

/** With the default interval it sends only when it closes, so the test decides what one burst holds. */
function follow({ inside: { project } }: LocalBaton, url: string, intervalMs = HOUR) {
  const notifier = new Notifier({
    project,
    entry: { name: "workspace", root: "", isFirst: true },
    webhook: { url, format: "ntfy" },
    origin: () => undefined,
    intervalMs,
  });
  cleanUp(() => notifier.close());
  return notifier;
}

async function start(...answers: Answer[]) {
  const receiver = await startReceiver(...answers);
  const baton = await startBaton();
  const planner = await baton.connect({ agent: "planner" });
  await planner.ok("update_plan", { goal: "Open the shop", tasks });
  return { receiver, baton, planner };
}

const setStatus = (client: TestClient, id: string, status: string, note?: string) =>
  client.ok("update_plan", { tasks: [{ id, status, note }] });

/** The lines of the one notification, if any, that some work causes. */
async function toldOf(baton: LocalBaton, work: () => Promise<unknown>) {
  const { url, bodies } = await startReceiver();
  const notifier = follow(baton, url);
  await work();
  await notifier.close();
  expect(bodies().length).toBeLessThan(2);
  return bodies()[0]?.split("\n") ?? [];
}

test("a burst is one message, of what still waits for the owner", async () => {
  const { baton, clock, planner, first, second } = await startTeam({ tasks });
  await setStatus(planner, "T4", "todo", "An old note");
  clock.advance(HOUR);
  const lines = await toldOf(baton, async () => {
    await first.ok("claim_task", { taskId: "T1" });
    await first.ok("write_file", { path: "cart.js", content: "the file's content" });
    await first.ok("checkpoint", { summary: "Built", status: "review" });
    await second.ok("claim_task", { taskId: "T2" });
    await second.ok("checkpoint", { summary: "No key\nfor the index", status: "blocked" });
    await setStatus(planner, "T2", "blocked", "A later note");
    await setStatus(planner, "T3", "review");
    await setStatus(planner, "T3", "done");
    for (const status of ["blocked", "todo", "blocked"]) await setStatus(planner, "T4", status);
  });
  expect(lines).toEqual([
    "T2 (Search) is blocked: No key for the index",
    "T4 (Help) is blocked.",
    "T1 (Cart) is in review.",
  ]);
});

test("an open question to the owner comes first, and is told once", async () => {
  const { baton, planner } = await start();
  const builder = await baton.connect({ agent: "builder-1" });
  await builder.ok("claim_task", { taskId: "T1" });
  const { url, bodies } = await startReceiver();
  const notifier = follow(baton, url);
  await setStatus(planner, "T2", "review");
  await builder.ok("ask", { question: "x".repeat(300), options: ["Euros", "Dollars"] });
  await builder.ok("ask", { question: "Which file?", to: "planner" });
  await planner.ok("ask", { question: "Which year?" });
  await planner.ok("ask", { question: "Which name?" });
  await send(`${baton.origin}/dashboard/api/actions/update_plan`, { answers: [{ id: "Q3", text: "This one" }] });
  await notifier.close();
  await setStatus(planner, "T3", "review");
  await follow(baton, url).close();
  expect(bodies().map((body) => body.split("\n"))).toEqual([
    [
      `Q1 for owner, from builder-1 on T1: ${"x".repeat(250)}… Option: Euros Option: Dollars`,
      "Q4 for owner, from planner: Which name?",
      "T2 (Search) is in review.",
    ],
    ["T3 (Login) is in review."],
  ]);
});

test("a goal is finished when its last task closes, and what the owner did at the dashboard is not told", async () => {
  const { baton, planner } = await start();
  const atDashboard = async (id: string, status: string) => {
    const reply = await send(`${baton.origin}/dashboard/api/actions/update_plan`, { tasks: [{ id, status }] });
    expect(reply.status).toBe(200);
  };
  for (const id of ["T1", "T2", "T3"]) expect(await toldOf(baton, () => setStatus(planner, id, "done"))).toEqual([]);
  for (const status of ["blocked", "review", "done", "todo"]) {
    expect(await toldOf(baton, () => atDashboard("T4", status))).toEqual([]);
  }
  expect(await toldOf(baton, () => setStatus(planner, "T4", "dropped"))).toEqual([
    "The goal is finished, with 3 of 4 tasks done: Open the shop",
  ]);
  expect(await toldOf(baton, () => planner.ok("update_plan", { directives: "Rest" }))).toEqual([]);
});

test("switching it on sends no backlog, a restart loses nothing, and two servers send once", async () => {
  const { receiver, baton, planner } = await start();
  await setStatus(planner, "T1", "review");
  await follow(baton, receiver.url).close();
  await setStatus(planner, "T2", "blocked", "No key");
  const other = await startBaton({ beside: baton });
  await Promise.all([baton, other].map((server) => follow(server, receiver.url)).map((one) => one.close()));
  await follow(other, receiver.url).close();
  expect(receiver.bodies()).toEqual(["T2 (Search) is blocked: No key"]);
});

test.each<[Answer[], number, boolean]>([
  [[503, "reset", 429], 4, false],
  [[500, 500, 500, 500, 500], 5, true],
  [[404], 1, true],
])("after the answers %j a message has had %i tries, and the next one goes out", async (answers, tries, isDropped) => {
  const { receiver, baton, planner } = await start(...answers);
  const warn = vi.spyOn(baton.inside.log, "warn");
  const notifier = follow(baton, receiver.url, QUICK);
  await setStatus(planner, "T1", "review");
  await receiver.received(tries);
  await setStatus(planner, "T2", "review");
  await receiver.received(tries + 1);
  await notifier.close();
  expect(receiver.bodies()).toEqual([...Array(tries).fill("T1 (Cart) is in review."), "T2 (Search) is in review."]);
  expect(warn.mock.calls).toEqual(
    isDropped ? [[{ reason: `the answer was ${answers[0]}`, tries }, expect.stringContaining("dropped")]] : [],
  );
});

test("a webhook that hangs holds up neither calls nor shutdown, and the next start sends the message", async () => {
  const { receiver, baton, planner } = await start("hang");
  const warn = vi.spyOn(baton.inside.log, "warn");
  const notifier = follow(baton, receiver.url, QUICK);
  await setStatus(planner, "T1", "review");
  await receiver.received(1);
  await setStatus(planner, "T2", "review");
  await notifier.close();
  await follow(baton, receiver.url).close();
  expect(receiver.bodies()).toEqual(["T1 (Cart) is in review.", "T1 (Cart) is in review.\nT2 (Search) is in review."]);
  expect(warn).not.toHaveBeenCalled();
});

test("a server tells of what another process does, with its public address, and logs no secret", async () => {
  const receiver = await startReceiver(403);
  const env = { NOTIFY_URL: receiver.url, NOTIFY_FORMAT: "json", PUBLIC_URL: "https://baton.test", LOG_LEVEL: "debug" };
  const baton = await spawnBaton({ env });
  const other = await startBaton({ beside: baton, env: { NOTIFY_URL: undefined, LOG_LEVEL: "error" } });
  await (await other.connect()).ok("update_plan", { tasks: [{ title: "Cart", status: "blocked" }] });
  await vi.waitUntil(() => baton.stderr.includes("A notification was dropped"), { timeout: 60_000 });
  expect(await baton.stop()).toBe(process.platform === "win32" ? null : 0);
  expect(receiver.bodies().map((body) => JSON.parse(body))).toEqual([
    { title: "Baton: workspace", text: "T1 (Cart) is blocked.", link: "https://baton.test/dashboard#board?task=T1" },
  ]);
  expect(baton.stdout + baton.stderr).not.toContain("SECRET");
});

test("a stdio server sends what is left when its client leaves, with the last address served", async () => {
  const { receiver, baton } = await start();
  rememberAddress(baton.inside.store, new PublicAddress("https://baton.test"));
  const env = { ...baton.env, NOTIFY_URL: receiver.url };
  const client = await connectOverStdio({ command: process.execPath, args: baton.nodeArguments("--stdio"), env }, 2025);
  await setStatus(client, "T1", "review");
  await client.close();
  expect(receiver.requests).toMatchObject([
    { body: "T1 (Cart) is in review.", headers: { click: "https://baton.test/dashboard#board?task=T1" } },
  ]);
});
