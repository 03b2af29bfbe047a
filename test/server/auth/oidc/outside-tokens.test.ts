import { createServer } from "node:http";
import fc from "fast-check";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterEach, expect, test, vi } from "vitest";
import { MINUTE } from "../../../../src/base/clock.js";
import { checkName } from "../../../../src/base/identity.js";
import { principalOf } from "../../../../src/server/auth/oidc/claims.js";
import { startBaton } from "../../../support/baton.js";
import { callWith, send, statusWith } from "../../../support/sign-in.js";
import { listenOnLoopback } from "../../../support/tls.js";
import { act, signIn, view } from "../../dashboard/owner.js";

const PUBLIC_URL = "https://baton.test";
afterEach(() => void vi.useRealTimers());

async function newKey(kid: string, alg = "ES256") {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { kid, alg, privateKey: privateKey as any, jwk: { ...(await exportJWK(publicKey)), kid } };
}

/** A stand-in for an identity provider, and a Baton that trusts it. */
async function setUp(env = {}, discovery = "/realm/.well-known/openid-configuration") {
  // jose times its cache of keys by the system's clock.
  vi.useFakeTimers({ toFake: ["Date"] });
  const provider = { keys: [await newKey("first")], isDown: false, keyFetches: 0 };
  const server = createServer(({ url }, reply) => {
    const json = (body: object) => reply.end(JSON.stringify(body));
    if (provider.isDown) return reply.writeHead(503).end();
    if (url === discovery) return json({ issuer, jwks_uri: `${issuer}/keys` });
    if (url !== "/realm/keys") return reply.writeHead(404).end();
    provider.keyFetches++;
    return json({ keys: provider.keys.map(({ jwk }) => jwk) });
  });
  const issuer = `http://127.0.0.1:${await listenOnLoopback(server)}/realm`;
  const baton = await startBaton({ env: { PUBLIC_URL, OIDC_ISSUER: issuer, LOG_LEVEL: "silent", ...env } });
  const sign = (claims = {}, { kid, alg, privateKey } = provider.keys[0]) => {
    const usual = { iss: issuer, aud: `${PUBLIC_URL}/mcp`, sub: "u1", exp: Math.floor(Date.now() / 1000) + 3600 };
    return new SignJWT({ ...usual, roles: ["baton-builder"], ...claims })
      .setProtectedHeader({ alg, kid })
      .sign(privateKey);
  };
  return { baton, provider, issuer, sign };
}

const wait = (milliseconds: number) => vi.setSystemTime(Date.now() + milliseconds);

test("Baton points clients to the provider, and issues nothing itself", async () => {
  const { baton, issuer } = await setUp({ OIDC_SCOPES: "api://baton/use, offline_access" });
  expect((await send(baton, "/.well-known/oauth-protected-resource/mcp")).json).toMatchObject({
    authorization_servers: [issuer],
    scopes_supported: ["api://baton/use", "offline_access"],
  });
  for (const path of ["/.well-known/oauth-authorization-server", "/oauth/authorize"]) {
    expect((await send(baton, path)).status).toBe(404);
  }
  expect(await statusWith(baton, await baton.token())).toBe(200);
});

test("a token is refused for its issuer, audience, time, key or algorithm", async () => {
  const { baton, provider, sign } = await setUp();
  const good = await sign();
  expect(await statusWith(baton, good)).toBe(200);
  const now = Math.floor(Date.now() / 1000);
  const [key] = provider.keys;
  for (const token of [
    await sign({ iss: "https://other.test" }),
    await sign({ aud: "https://other.test/mcp" }),
    await sign({ aud: undefined }),
    await sign({ exp: now - 60 }),
    await sign({ exp: undefined }),
    await sign({ nbf: now + 60 }),
    await sign({ sub: undefined }),
    await sign({}, await newKey("first")),
    await sign({}, await newKey("unknown")),
    await sign({}, { ...key, alg: "HS256", privateKey: Buffer.from(JSON.stringify(key.jwk)) }),
    `${Buffer.from('{"alg":"none"}').toString("base64url")}.${good.split(".")[1]}.`,
  ]) {
    expect(await statusWith(baton, token)).toBe(401);
  }
  expect(provider.keyFetches).toBe(1);
});

test("a token that was accepted still ends on time", async () => {
  const { baton, sign } = await setUp({ OIDC_AUDIENCE: "baton" }, "/.well-known/oauth-authorization-server/realm");
  const token = await sign({ aud: ["baton", "other"], exp: Math.floor(Date.now() / 1000) + 10 });
  expect(await statusWith(baton, token)).toBe(200);
  wait(20_000);
  expect(await statusWith(baton, token)).toBe(401);
});

test("an owner from the provider can use the dashboard's API, and is told the way in to its page", async () => {
  const { baton, sign } = await setUp({ OIDC_ROLES: "admins=owner" });
  const token = await sign({ roles: ["admins"] });
  expect((await view(baton, "pulse", { authorization: `Bearer ${token}` })).status).toBe(200);
  const lasting = await act(
    baton,
    "create_token",
    { name: "spare", role: "builder" },
    { authorization: `Bearer ${token}` },
  );
  expect([lasting.status, (await act(baton, "pair", {})).status]).toEqual([403, 403]);
  const { status, json } = await signIn(baton, { token });
  expect([status, json.error.message]).toEqual([401, expect.stringContaining("baton token create NAME --role owner")]);
  expect((await signIn(baton, { token: await baton.token({ name: "ada", role: "owner" }) })).status).toBe(200);
});

test("claims give the highest role that they map to, or nothing", async () => {
  const { baton, sign } = await setUp({
    OIDC_ROLES_CLAIM: "realm.groups",
    OIDC_ROLES: "staff=reader, dev team=builder",
  });
  const mayWrite = async (groups: unknown) => {
    const client = await baton.connect({ token: await sign({ realm: { groups } }) });
    return (await client.toolNames()).includes("write_file");
  };
  expect([await mayWrite("other staff"), await mayWrite(["dev team", "staff"])]).toEqual([false, true]);
  for (const realm of [undefined, null, { groups: ["builder", "constructor", 7] }]) {
    const refusal = { status: 403, text: expect.stringContaining("OIDC_ROLES") };
    expect(await callWith(baton, await sign({ realm }))).toMatchObject(refusal);
  }
});

test("a new key is followed, and the withdrawn one ends", async () => {
  const { baton, provider, sign } = await setUp();
  const old = await sign();
  expect(await statusWith(baton, old)).toBe(200);
  provider.keys = [await newKey("second", "RS256")];
  wait(MINUTE);
  expect(await statusWith(baton, await sign())).toBe(200);
  expect(await statusWith(baton, old)).toBe(401);
});

test("a provider that is down gives 503 until it is back", async () => {
  const { baton, provider, sign } = await setUp();
  provider.isDown = true;
  expect(await statusWith(baton, await sign())).toBe(503);
  provider.isDown = false;
  wait(MINUTE);
  expect(await statusWith(baton, await sign())).toBe(200);
});

test.each([
  [{ OIDC_ISSUER: "http://login.test" }, "OIDC_ISSUER must be the provider's https address"],
  [{ OIDC_ISSUER: "https://login.test" }, "needs an audience"],
  [{ OIDC_ROLES: "staff=admin" }, 'and not "admin"'],
  [{ OIDC_ROLES: "staff" }, "must list pairs"],
])("the start is refused for %j", async (env, cause) => {
  await expect(startBaton({ env })).rejects.toThrow(cause);
});

test("each user gets a valid name that is neither another's nor a local one", () => {
  const rules = {
    nameClaim: "sub",
    rolesClaim: "https://a.test/roles",
    roles: [{ value: "r", role: "reader" as const }],
  };
  const nameOf = (sub: string) => principalOf({ sub, "https://a.test/roles": ["r"] }, rules)!.name;
  expect(nameOf("owner")).toBe("oidc:owner");
  const text = fc.string({ unit: "grapheme", maxLength: 80, size: "max" });
  const property = fc.property(text, (sub) => {
    expect(checkName(nameOf(sub), "name")).toBe(nameOf(sub));
    expect(new Set([nameOf(`${sub}|`), nameOf(`${sub}-`), nameOf(`${sub}!`)]).size).toBe(3);
  });
  fc.assert(property, { seed: 3 });
});
