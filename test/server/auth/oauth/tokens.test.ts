import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeJwt, decodeProtectedHeader, generateKeyPair, importJWK, SignJWT } from "jose";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../../src/base/clock.js";
import { LIMITS } from "../../../../src/base/limits.js";
import { signingKey } from "../../../../src/server/auth/oauth/access-tokens.js";
import { PairingCodes } from "../../../../src/server/auth/oauth/pairing-codes.js";
import { openSignInState } from "../../../../src/server/auth/oauth/state.js";
import { type LocalBaton, startBaton } from "../../../support/baton.js";
import { TestClock } from "../../../support/clock.js";
import { callWith, SignIn, statusWith } from "../../../support/sign-in.js";

const clock = new TestClock();
let baton: LocalBaton;
let flow: SignIn;
beforeAll(async () => void (baton = await startBaton({ clock })));
beforeEach(() => {
  clock.advance(MINUTE);
  flow = new SignIn(baton);
});

const INVALID_GRANT = { status: 400, json: { error: "invalid_grant" } };

describe("the request for approval", () => {
  test.each([undefined, "mcp", "claudeai", "openid offline_access profile"])(
    "gives both tokens for the scope %s",
    async (scope) => {
      const tokens = await flow.complete({ scope, prompt: "consent", nonce: "n" });
      expect(tokens).toMatchObject({ scope: "mcp", token_type: "Bearer", expires_in: LIMITS.accessTokenSeconds });
      expect(await statusWith(baton, tokens.access_token)).toBe(200);
      expect((await flow.refresh(tokens.refresh_token, { scope })).status).toBe(200);
    },
  );

  test.each([undefined, "/mcp", "/mcp/", "", "/"])("gives a JWT for /mcp when the resource is %s", async (path) => {
    const resource = path === undefined ? undefined : baton.origin + path;
    await flow.open({ resource });
    const { json } = await flow.redeem(await flow.approve(), { resource });
    expect(decodeProtectedHeader(json.access_token)).toMatchObject({ alg: "ES256", typ: "at+jwt" });
    expect(decodeJwt(json.access_token)).toMatchObject({ iss: baton.origin, aud: baton.url, sub: "claude" });
  });

  test("returns the state and names the issuer", async () => {
    await flow.open();
    await flow.approve();
    const answer = Object.fromEntries(new URL(flow.page.headers.location).searchParams);
    expect(answer).toEqual({ code: expect.any(String), state: "the-state", iss: baton.origin });
  });

  test.each([
    [{ resource: "https://other.test/mcp" }, "invalid_target"],
    [{ code_challenge: undefined, code_challenge_method: undefined }, "PKCE"],
    [{ code_challenge_method: "plain" }, "code_challenge_method"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ redirect_uri: "https://client.test/callback/more" }, "redirect_uri"],
    [{ redirect_uri: "https://client.test/callback?more" }, "redirect_uri"],
    [{ redirect_uri: "https://client.test:8443/callback" }, "redirect_uri"],
    [{ redirect_uri: "https://other.test/callback" }, "redirect_uri"],
    [{ client_id: "unknown" }, "add it again"],
    [{ state: "x".repeat(LIMITS.clientMetadataBytes) }, "too long"],
  ])("is refused on a page, with no redirect: case %#", async (parameters, cause) => {
    const page = await flow.open(parameters);
    expect(page.status).toBeGreaterThanOrEqual(400);
    expect(page.headers.location).toBeUndefined();
    expect(page.text).toContain(cause);
  });

  test("needs PKCE also from a client with a secret", async () => {
    await flow.register({ token_endpoint_auth_method: "client_secret_post" });
    expect((await flow.open({ code_challenge: undefined, code_challenge_method: undefined })).text).toContain("PKCE");
  });

  test("is shown again at a second sign-in, which leaves the first alone", async () => {
    const first = await flow.complete();
    expect((await flow.open({ prompt: "none" })).text).toContain("Pairing code or token");
    const second = await flow.redeem(await flow.approve({ name: "other" }));
    expect(decodeJwt(second.json.access_token).sub).toBe("other");
    expect(await statusWith(baton, first.access_token)).toBe(200);
  });
});

describe("a code", () => {
  let code: string;
  beforeEach(async () => {
    await flow.open();
    code = await flow.approve();
  });

  test("that is replayed ends the tokens that it gave", async () => {
    const { json } = await flow.redeem(code);
    expect(await statusWith(baton, json.access_token)).toBe(200);
    expect(await flow.redeem(code)).toMatchObject(INVALID_GRANT);
    expect(await statusWith(baton, json.access_token)).toBe(401);
    expect(await flow.refresh(json.refresh_token)).toMatchObject(INVALID_GRANT);
  });

  test("that is sent several times at once works once at most", async () => {
    const replies = await Promise.all([1, 2, 3, 4].map(() => flow.redeem(code)));
    expect(replies.filter(({ json }) => json.error === "invalid_grant").length).toBeGreaterThanOrEqual(3);
  });

  test.each([
    ["a wrong verifier", { code_verifier: "w".repeat(43) }],
    ["no verifier", { code_verifier: undefined }],
    ["a changed redirect", { redirect_uri: "https://client.test/elsewhere" }],
  ])("is refused with %s", async (_what, fields) => {
    expect(await flow.redeem(code, fields)).toMatchObject(INVALID_GRANT);
  });

  test("is refused for another client or resource", async () => {
    const other = (await new SignIn(baton).register()).json.client_id;
    expect(await flow.redeem(code, { client_id: other })).toMatchObject(INVALID_GRANT);
    expect((await flow.redeem(code, { resource: "https://other.test/mcp" })).json.error).toBe("invalid_target");
  });

  test("expires in a minute", async () => {
    clock.advance(MINUTE);
    expect(await flow.redeem(code)).toMatchObject(INVALID_GRANT);
  });
});

describe("an access token", () => {
  test("is refused with other claims, another key or no signature", async () => {
    const { access_token: good } = await flow.complete();
    const ownKey = await importJWK(signingKey(baton.inside.store), "ES256");
    const sign = (claims: object, key: any = ownKey, header = {}) =>
      new SignJWT({ ...decodeJwt(good), ...claims })
        .setProtectedHeader({ alg: "ES256", typ: "at+jwt", ...header })
        .sign(key);
    const unsigned = Buffer.from('{"alg":"none","typ":"at+jwt"}').toString("base64url");

    expect(await statusWith(baton, await sign({}))).toBe(200);
    for (const token of [
      await sign({ aud: "https://other.test/mcp" }),
      await sign({ iss: "https://other.test" }),
      await sign({ exp: undefined }),
      await sign({ grant_id: "grant-0000000000" }),
      await sign({}, ownKey, { typ: "JWT" }),
      await sign({}, (await generateKeyPair("ES256")).privateKey),
      await sign({}, Buffer.from(signingKey(baton.inside.store).x!), { alg: "HS256" }),
      `${unsigned}.${good.split(".")[1]}.`,
    ]) {
      expect(await statusWith(baton, token)).toBe(401);
    }
  });

  test("expires, and then always gets the 401 that makes a client refresh", async () => {
    const tokens = await flow.complete();
    expect(await statusWith(baton, tokens.access_token)).toBe(200);
    clock.advance(HOUR);
    for (let call = 0; call <= LIMITS.failedAttemptsPerMinute; call++) {
      const { status, headers } = await callWith(baton, tokens.access_token);
      expect([status, headers["www-authenticate"]]).toEqual([401, expect.stringContaining("invalid_token")]);
    }
    expect(await statusWith(baton, (await flow.refresh(tokens.refresh_token)).json.access_token)).toBe(200);
  });

  test.each(["access_token", "refresh_token"])("ends at once when its own client revokes the %s", async (kind) => {
    const tokens = await flow.complete();
    const stranger = new SignIn(baton);
    await stranger.register();
    await stranger.post("/oauth/revoke", { token: tokens[kind] });
    expect(await statusWith(baton, tokens.access_token)).toBe(200);

    expect((await flow.post("/oauth/revoke", { token: tokens[kind] })).status).toBe(200);
    expect(await statusWith(baton, tokens.access_token)).toBe(401);
    expect(await flow.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
  });

  test("is listed, and ends at once when the owner revokes its name in another process", async () => {
    const tokens = await flow.complete({}, { name: "Zoë", role: "planner" });
    expect(await statusWith(baton, tokens.access_token)).toBe(200);
    expect((await baton.command("token", "list")).stdout).toMatch(/^Zoë +planner +grant \(Test client\) +all/m);
    expect((await baton.command("token", "revoke", "zoë")).stdout).toContain("Revoked 1 credential");
    expect(await statusWith(baton, tokens.access_token)).toBe(401);
    expect(await flow.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
  });
});

describe("a refresh token", () => {
  test("may be retried within the grace time, which a retry does not extend", async () => {
    const { refresh_token: first } = await flow.complete();
    const lost = (await flow.refresh(first)).json;
    expect(lost.refresh_token).not.toBe(first);
    clock.advance(0.6 * LIMITS.refreshRetrySeconds * SECOND);
    const retried = (await flow.refresh(first)).json;
    expect(await statusWith(baton, retried.access_token)).toBe(200);

    clock.advance(0.6 * LIMITS.refreshRetrySeconds * SECOND);
    expect(await flow.refresh(first)).toMatchObject(INVALID_GRANT);
    for (const successor of [lost, retried]) {
      expect(await statusWith(baton, successor.access_token)).toBe(401);
      expect(await flow.refresh(successor.refresh_token)).toMatchObject(INVALID_GRANT);
    }
  });

  test("lasts while it is used, and no longer", async () => {
    let tokens = await flow.complete();
    for (let round = 0; round < 7; round++) {
      clock.advance((LIMITS.refreshTokenDays - 1) * DAY);
      tokens = (await flow.refresh(tokens.refresh_token)).json;
      expect(await statusWith(baton, tokens.access_token)).toBe(200);
    }
    clock.advance(LIMITS.refreshTokenDays * DAY);
    expect(await flow.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
  });
});

test("a name keeps only so many sign-ins, and others' stay", async () => {
  const [oldest, others] = [await flow.complete({}, { name: "many" }), await flow.complete()];
  clock.advance(MINUTE);
  const { grants } = openSignInState(baton.inside, baton.server!.tokens);
  const like = grants.live().find(({ principal }) => principal.name === "many")!;
  for (let made = 1; made < LIMITS.grantsPerName; made++) grants.renew(grants.find(grants.create(like))!);
  expect(await statusWith(baton, oldest.access_token)).toBe(200);
  grants.create(like);
  expect(await statusWith(baton, oldest.access_token)).toBe(401);
  expect(await statusWith(baton, others.access_token)).toBe(200);
});

test("tokens and an open approval page survive a restart", async () => {
  const tokens = await flow.complete();
  await flow.open();
  await baton.restart();
  expect(await statusWith(baton, tokens.access_token)).toBe(200);
  expect((await flow.refresh(tokens.refresh_token)).status).toBe(200);
  expect((await flow.redeem(await flow.approve())).status).toBe(200);
});

test("the state folder holds none of the secrets that were handed out", async () => {
  const { client_secret } = (await flow.register({ token_endpoint_auth_method: "client_secret_post" })).json;
  flow.proof = { client_secret };
  const pairingCode = new PairingCodes(baton.inside.store, clock).create();
  await flow.open();
  const cookie = flow.cookies.get("baton_approval")!;
  const code = await flow.approve({ secret: pairingCode });
  const { access_token, refresh_token } = (await flow.redeem(code)).json;

  const files = readdirSync(baton.stateFolder).filter((name) => /^baton\.db(-wal)?$/.test(name));
  const stored = files.map((name) => readFileSync(join(baton.stateFolder, name), "latin1")).join("");
  expect(stored.includes(flow.clientId)).toBe(true);
  const secrets = [client_secret, pairingCode, pairingCode.replaceAll("-", ""), cookie, code];
  expect([...secrets, access_token, refresh_token].filter((secret) => stored.includes(secret))).toEqual([]);
});
