import { describe, expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/base/clock.js";
import { LIMITS } from "../../../src/base/limits.js";
import { SignIns } from "../../../src/server/dashboard/sign-ins.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { TestClock } from "../../support/clock.js";
import { send } from "../../support/raw-http.js";
import { OWNER_TOKEN } from "../../support/site.js";
import { act, signIn, view } from "./owner.js";

const VIEWS = [
  "pulse",
  "board",
  "task",
  "question",
  "run",
  "checkpoint",
  "changes",
  "change",
  "space",
  "calls",
  "access",
  "connect",
  "figures",
];
const ACTIONS = [
  "undo",
  "update_plan",
  "claim_task",
  "free_task",
  "take_back",
  "stop_run",
  "git_diff",
  "pause",
  "preview_undo_by",
  "undo_by",
  "free_claim",
  "purge",
  "pair",
  "create_token",
  "revoke",
  "end_session",
  "sign_out",
];
const codeOf = (link: string) => ({ code: link.trim().split("#code=")[1] });

describe("who gets in", () => {
  test("nobody but an owner gets any view or action", async () => {
    const baton = await startBaton();
    const statuses = async (headers: Record<string, string | undefined>) => {
      const answers = [
        ...VIEWS.map((name) => view(baton, name, headers)),
        ...ACTIONS.map((name) => act(baton, name, {}, headers)),
      ];
      return new Set((await Promise.all(answers)).map(({ status }) => status));
    };
    expect(await statuses({ authorization: undefined })).toEqual(new Set([401]));
    for (const role of ["reader", "planner", "builder"] as const) {
      const token = await baton.token({ role });
      expect(await statuses({ authorization: `Bearer ${token}` })).toEqual(new Set([403]));
      const refused = await signIn(baton, { token });
      expect([refused.status, refused.browser.cookie]).toEqual([403, undefined]);
    }
    expect((await view(baton, "pulse")).status).toBe(200);
    expect((await view(baton, "pulse", { authorization: undefined, "x-api-key": OWNER_TOKEN })).status).toBe(200);
  });

  test("a sign-in needs both its cookie and its key, and outlasts a restart", async () => {
    const baton = await startBaton();
    const { browser, headers } = await signIn(baton, { token: ` ${OWNER_TOKEN}\n` });
    const other = await signIn(baton, { token: OWNER_TOKEN });
    expect(headers["set-cookie"][0]).toMatch(/; Path=\/dashboard\/api;.*; HttpOnly; SameSite=Strict$/);
    for (const half of [{ cookie: undefined }, { "x-baton-key": undefined }, { "x-baton-key": other.json.key }]) {
      expect((await view(baton, "board", { ...browser, ...half })).status).toBe(401);
    }
    await baton.restart();
    await expect.poll(async () => (await view(baton, "board", browser)).status).toBe(200);
    const crowded = { ...browser, cookie: `${other.browser.cookie}; ${browser.cookie}`, authorization: "Basic eDp5" };
    expect((await view(baton, "board", crowded)).status).toBe(200);
  });

  test("a sign-in ends when it is signed out, when its token is revoked or replaced, and with age", async () => {
    const clock = new TestClock();
    const baton = await startBaton({ clock, env: { AUTH_TOKEN: undefined } });
    const enter = async (token: string) => (await signIn(baton, { token })).browser;
    const status = async (browser: any) => (await view(baton, "pulse", browser)).status;
    const [first, second] = [await enter(await baton.token()), await enter(await baton.token())];
    const named = await enter(await baton.token({ role: "owner", name: "laptop" }));

    await act(baton, "sign_out", { id: (await view(baton, "pulse", first)).json.signInId }, first);
    expect([await status(first), await status(second), await status(named)]).toEqual([401, 200, 200]);
    await act(baton, "revoke", { name: "laptop" }, second);
    expect([await status(second), await status(named)]).toEqual([200, 401]);
    const fresh = await enter(baton.server!.tokens.replaceOwnerSecret());
    expect([await status(second), await status(fresh)]).toEqual([401, 200]);
    expect((await view(baton, "access", fresh)).json.browsers).toHaveLength(1);
    clock.advance(LIMITS.dashboardSignInDays * DAY);
    expect(await status(fresh)).toBe(401);
  });

  test("wrong tokens are slowed down, and never keep the right one out", async () => {
    const baton = await startBaton();
    for (let attempt = 0; attempt < LIMITS.failedAttemptsPerMinute; attempt++) {
      expect((await signIn(baton, { token: "wrong" })).status).toBe(401);
    }
    expect((await signIn(baton, { token: "wrong" })).status).toBe(429);
    expect((await signIn(baton, { token: 7 })).status).toBe(400);
    expect((await signIn(baton, { token: OWNER_TOKEN })).status).toBe(200);
  });

  test("a link runs out", async () => {
    const clock = new TestClock();
    const baton = await startBaton({ clock });
    const link = new SignIns(baton.inside).createLink(baton.origin);
    clock.advance(LIMITS.dashboardLinkMinutes * MINUTE);
    expect((await signIn(baton, codeOf(link))).status).toBe(401);
  });

  test("the banner writes no link to a log, and the command's link works once", async () => {
    const baton = await spawnBaton();
    expect(baton.stdout).toContain(`${baton.origin}/dashboard (run \``);
    expect(baton.stdout).not.toContain("#code");
    const { stdout: link } = await baton.command("dashboard");
    expect(link).toContain(`${baton.origin}/dashboard#code=`);
    expect((await view(baton, "pulse", (await signIn(baton, codeOf(link))).browser)).status).toBe(200);
    expect((await signIn(baton, codeOf(link))).status).toBe(401);
  });
});

describe("other pages", () => {
  test.for([false, true])("cannot read or act, with noAuth %s", async (noAuth) => {
    const baton = await startBaton({ noAuth });
    const browser = noAuth ? { authorization: undefined } : (await signIn(baton, { token: OWNER_TOKEN })).browser;
    const pause = async (headers: object) =>
      (await act(baton, "pause", { paused: true }, { ...browser, ...headers })).status;
    const marks = [
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
      { origin: "http://127.0.0.1:1" },
      { origin: "https://elsewhere.test" },
      { origin: "null" },
    ];
    for (const mark of marks) {
      expect(await pause(mark)).toBe(403);
      expect((await view(baton, "board", { ...browser, ...mark })).status).toBe(403);
    }
    expect(await pause({ "content-type": "text/plain" })).toBe(415);
    const asked = await send(`${baton.origin}/dashboard/api/actions/pause`, undefined, {
      method: "OPTIONS",
      headers: { origin: "http://127.0.0.1:1", "access-control-request-method": "POST" },
    });
    expect(asked.headers["access-control-allow-origin"]).toBeUndefined();
    expect((await view(baton, "pulse")).json.pausedAt).toBeNull();
    expect(await pause({ origin: baton.origin })).toBe(200);
  });

  test("cannot frame it, and it runs only its own files", async () => {
    const baton = await startBaton();
    const policy = (await fetch(`${baton.origin}/dashboard/`)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|upgrade-insecure|https:|\*/);
  });
});
