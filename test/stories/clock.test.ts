import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.js";
import { PairingCodes } from "../../src/server/auth/oauth/pairing-codes.js";
import { Sessions } from "../../src/server/auth/sessions.js";
import { SignIns } from "../../src/server/dashboard/sign-ins.js";
import { signIn, view } from "../server/dashboard/owner.js";
import { startBaton } from "../support/baton.js";
import { TestClock } from "../support/clock.js";
import { SignIn, statusWith } from "../support/sign-in.js";
import { OWNER_TOKEN } from "../support/site.js";

const YEAR = 365 * DAY;

/** A server whose clock is a year ahead, until `setRight` is called. */
async function startAhead(env = {}) {
  const clock = new TestClock();
  clock.advance(YEAR);
  return { baton: await startBaton({ clock, env }), clock, setRight: () => clock.advance(-YEAR) };
}

test("claims from a clock that was a year ahead last one lease, and only if their holder still calls", async () => {
  const { baton, clock, setRight } = await startAhead({ LEASE_SECONDS: "600" });
  const [gone, active, next] = await Promise.all(
    ["gone", "active", "next"].map((agent) => baton.connect({ agent, era: 2026 })),
  );
  await gone.ok("update_plan", { tasks: [{ title: "One" }, { title: "Two" }] });
  await gone.ok("claim_task", { taskId: "T1" });
  await active.ok("claim_task", { taskId: "T2" });

  setRight();
  await active.ok("list_files");
  expect((await next.ok("claim_task", { taskId: "T1" })).task.id).toBe("T1");
  expect((await gone.fails("claim_task", { taskId: "T2" })).code).toBe("CLAIMED");
  clock.advance(11 * MINUTE);
  expect((await gone.ok("claim_task", { taskId: "T2" })).task.id).toBe("T2");
});

test("neither a small correction nor a server with shorter leases ends a claim", async () => {
  const clock = new TestClock();
  const baton = await startBaton({ clock, env: { LEASE_SECONDS: "7200" } });
  const holder = await baton.connect({ agent: "holder" });
  await holder.ok("update_plan", { tasks: [{ title: "One" }] });
  await holder.ok("claim_task", { taskId: "T1" });
  clock.advance(-MINUTE);
  const second = await startBaton({ beside: baton, env: { LEASE_SECONDS: "60" } });
  expect((await (await second.connect({ agent: "other" })).fails("claim_task", { taskId: "T1" })).code).toBe("CLAIMED");
});

test("no code, link, sign-in or short-lived token from that time lasts the year", async () => {
  const { baton, clock, setRight } = await startAhead();
  const codes = new PairingCodes(baton.inside.store, clock);
  const [pairingCode, link] = [codes.create(), new SignIns(baton.inside).createLink("")];
  const { browser } = await signIn(baton, { token: OWNER_TOKEN });
  const brief = baton.server!.tokens.create({ name: "brief", role: "reader" }, HOUR);
  const [flow, halfWay] = [new SignIn(baton), new SignIn(baton)];
  const { access_token: access } = await flow.complete();
  await halfWay.open();
  const code = await halfWay.approve();
  const statuses = () => Promise.all([brief, access].map((token) => statusWith(baton, token)));
  expect(await statuses()).toEqual([200, 200]);

  setRight();
  expect(await statuses()).toEqual([401, 401]);
  expect((await halfWay.redeem(code)).json.error).toBe("invalid_grant");
  expect([codes.isFresh(pairingCode), codes.redeem(pairingCode)]).toEqual([false, false]);
  expect((await signIn(baton, { code: link.split("#code=")[1] })).status).toBe(401);
  expect((await view(baton, "pulse", browser)).status).toBe(401);
});

test("nor does a session", async () => {
  const { baton, setRight } = await startAhead();
  const sessions = new Sessions(baton.inside);
  const principal = { name: "ci", role: "builder" } as const;
  const id = sessions.open(principal, "client");
  setRight();
  expect([sessions.recent(5, () => true), sessions.touch(id, principal)]).toEqual([{ items: [], total: 0 }, undefined]);
});

test("nor does a rate limit", async () => {
  const { baton, setRight } = await startAhead({ RATE_LIMIT: "1" });
  expect([await statusWith(baton, OWNER_TOKEN), await statusWith(baton, OWNER_TOKEN)]).toEqual([200, 429]);
  setRight();
  expect(await statusWith(baton, OWNER_TOKEN)).toBe(200);
});

test("nor does the budget of files, a request's id or an agent's place on the dashboard", async () => {
  const { baton, setRight } = await startAhead({ FILES_PER_HOUR: "1" });
  const client = await baton.connect({ agent: "ada", era: 2026 });
  const write = { path: "a.txt", content: "x", requestId: "1" };
  await client.ok("write_file", write);
  expect((await client.fails("write_file", { path: "b.txt", content: "x" })).code).toBe("RATE_LIMITED");
  await expect.poll(async () => (await view(baton, "board")).json.agents).toHaveLength(1);

  setRight();
  expect((await view(baton, "board")).json.agents).toEqual([]);
  await client.ok("write_file", { path: "b.txt", content: "x" });
  const repeat = await client.call("write_file", write);
  expect(repeat.structuredContent.changeId).toBeNull();
});
