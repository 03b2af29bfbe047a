import { expect, test } from "vitest";
import { lastAddress, rememberAddress } from "../../src/cli/wiring/last-address.js";
import { PairingCodes } from "../../src/server/auth/oauth/pairing-codes.js";
import { SignIns } from "../../src/server/dashboard/sign-ins.js";
import { startTeam } from "../project/team.js";
import { signIn, view } from "../server/dashboard/owner.js";
import { startBaton } from "../support/baton.js";
import { SignIn, statusWith } from "../support/sign-in.js";
import { OWNER_TOKEN, Site } from "../support/site.js";
import { landedTasks, startBuild } from "./build/building.js";

const OTHER_TOKEN = "another-token-of-the-owner";

test.each(["--rotate", "AUTH_TOKEN"])("all that the owner let in ends when %s replaces the token", async (way) => {
  const baton = await startBaton({ env: way === "--rotate" ? { AUTH_TOKEN: undefined } : {} });
  const secret = await baton.token();
  const pairingCode = () => new PairingCodes(baton.inside.store, baton.clock).create();
  const [byToken, byCode, byMate, halfWay, late] = Array.from({ length: 5 }, () => new SignIn(baton));
  const first = await byToken.complete({}, { secret });
  const second = await byCode.complete({}, { secret: pairingCode(), name: "paired" });
  const mates = await byMate.complete({}, { secret: await baton.token({ name: "mate" }) });
  await halfWay.open();
  await halfWay.submit({ secret });
  const { browser } = await signIn(baton, { token: secret });
  const laptop = await signIn(baton, { token: await baton.token({ name: "laptop", role: "owner" }) });
  const [unusedCode, unusedLink] = [pairingCode(), new SignIns(baton.inside).createLink("")];

  if (way === "--rotate") {
    expect((await baton.command("token", "owner", "--rotate")).stderr).toContain("and 2 grants");
  } else {
    baton.env.AUTH_TOKEN = OTHER_TOKEN;
    await baton.restart();
    expect(baton.server!.banner()).toContainEqual(["Signed out", expect.stringContaining("2 grants")]);
  }

  const statuses = [first, second, mates].map(({ access_token: token }) => statusWith(baton, token));
  expect(await Promise.all(statuses)).toEqual([401, 401, 200]);
  expect((await byToken.refresh(first.refresh_token)).json.error).toBe("invalid_grant");
  expect((await halfWay.submit({ name: "late", role: "builder" })).status).toBe(403);
  await late.open();
  expect((await late.submit({ secret: unusedCode })).status).toBe(403);
  await expect.poll(async () => (await view(baton, "pulse", browser)).status).toBe(401);
  expect((await view(baton, "pulse", laptop.browser)).status).toBe(200);
  expect((await signIn(baton, { code: unusedLink.split("#code=")[1] })).status).toBe(401);
  const again = await byToken.complete({}, { secret: await baton.token() });
  expect(await statusWith(baton, again.access_token)).toBe(200);
});

test("an earlier token that comes back brings back nothing that ended with it", async () => {
  const baton = await startBaton();
  const { access_token: token } = await new SignIn(baton).complete();
  const { browser } = await signIn(baton, { token: OWNER_TOKEN });
  for (baton.env.AUTH_TOKEN of [OTHER_TOKEN, OWNER_TOKEN]) await baton.restart();
  expect(await statusWith(baton, token)).toBe(401);
  await expect.poll(async () => (await view(baton, "pulse", browser)).status).toBe(401);
});

test("the token that Baton made does not come back after AUTH_TOKEN has replaced it", async () => {
  const baton = await startBaton({ env: { AUTH_TOKEN: undefined } });
  const made = await baton.token();
  for (baton.env.AUTH_TOKEN of [OTHER_TOKEN, ""]) await baton.restart();
  expect(await statusWith(baton, made)).toBe(401);
});

test("a shell without the server's AUTH_TOKEN signs nobody out, and is not told that it replaced the token", async () => {
  const baton = await startBaton();
  const { access_token: token } = await new SignIn(baton).complete();
  const shell = new Site({ beside: baton, env: { AUTH_TOKEN: undefined, PORT: new URL(baton.origin).port } });
  const [started, shown, rotated, listed] = await Promise.all(
    [[], ["token", "owner"], ["token", "owner", "--rotate"], ["token", "list"]].map((args) => shell.command(...args)),
  );
  expect(started.stderr).toContain("already in use");
  expect(shown.stderr).toContain("last started with another AUTH_TOKEN");
  expect(rotated).toEqual({ exitCode: 1, stdout: "", stderr: expect.stringContaining("last started with AUTH_TOKEN") });
  expect(listed.stdout).toContain("grant (Test client)");
  expect(await statusWith(baton, token)).toBe(200);
});

test("a start without AUTH_TOKEN refuses that token and says so, and signs nobody out", async () => {
  const baton = await startBaton();
  const { access_token: token } = await new SignIn(baton).complete();
  const { browser } = await signIn(baton, { token: OWNER_TOKEN });

  for (baton.env.AUTH_TOKEN of ["", "", OWNER_TOKEN]) {
    await baton.restart();
    const isSet = baton.env.AUTH_TOKEN !== "";
    expect([await statusWith(baton, token), await statusWith(baton, OWNER_TOKEN)]).toEqual([200, isSet ? 200 : 401]);
    await expect.poll(async () => (await view(baton, "pulse", browser)).status).toBe(200);
    expect((await signIn(baton, { token: OWNER_TOKEN })).status).toBe(isSet ? 200 : 401);
    expect(baton.server!.banner().join().includes("token owner --rotate")).toBe(!isSet);
  }
});

test.each(["--rotate", "AUTH_TOKEN"])("after such a start, %s still ends all that the token let in", async (way) => {
  const baton = await startBaton();
  const { access_token: token } = await new SignIn(baton).complete();
  const { browser } = await signIn(baton, { token: OWNER_TOKEN });
  baton.env.AUTH_TOKEN = "";
  await baton.restart();

  if (way === "--rotate") expect((await baton.command("token", "owner", "--rotate")).stderr).toContain("and 1 grant");
  for (baton.env.AUTH_TOKEN of [way === "--rotate" ? "" : OTHER_TOKEN, OWNER_TOKEN]) {
    await baton.restart();
    expect(baton.server!.banner().join()).not.toContain("--rotate");
    expect(await statusWith(baton, token)).toBe(401);
    await expect.poll(async () => (await view(baton, "pulse", browser)).status).toBe(401);
  }
});

test("the server that a build starts keeps the owner's token and the address as they were", async () => {
  const { baton } = await startTeam({ tasks: [{ title: "Build", details: "write(); await finish()" }] });
  const { access_token: token } = await new SignIn(baton).complete();
  rememberAddress(baton.inside.store, baton.server!.address);
  const address = lastAddress(baton.inside.store);
  await baton.stop();
  const build = startBuild(new Site({ beside: baton, env: { AUTH_TOKEN: OTHER_TOKEN } }), "--once");
  expect([await build.exited, landedTasks(baton)], build.output).toEqual([0, ["T1"]]);
  await baton.start();
  expect([await statusWith(baton, token), lastAddress(baton.inside.store)]).toEqual([200, address]);
});
