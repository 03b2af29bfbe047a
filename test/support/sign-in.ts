import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { expect } from "vitest";
import { OWNER_TOKEN, type Site } from "./site.js";

export const CALLBACK = "https://client.test/callback";

type Fields = Record<string, string | undefined>;

const encode = (fields: Fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined) as string[][]).toString();

/** One request, sent to the test's own server whatever host the path or the headers name. */
export async function send(site: Site, path: string, headers: Record<string, string> = {}, body?: string) {
  const { port } = new URL(site.origin);
  const method = body === undefined ? "GET" : "POST";
  const sent = request({ host: "127.0.0.1", port, path, method, headers, agent: false }).end(body);
  const [reply] = await once(sent, "response");
  const text = Buffer.concat(await reply.toArray()).toString();
  const json = /json/.test(reply.headers["content-type"]) ? JSON.parse(text) : undefined;
  return { status: reply.statusCode as number, headers: reply.headers, text, json };
}

export function callWith(site: Site, token: string, headers: Record<string, string> = {}) {
  const accept = "application/json, text/event-stream";
  const all = { authorization: `Bearer ${token}`, "content-type": "application/json", accept, ...headers };
  return send(site, "/mcp", all, JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }));
}

export const statusWith = async (site: Site, token: string) => (await callWith(site, token)).status;

/** A client and its user's browser in plain HTTP, for tests that bend one step of a sign-in. */
export class SignIn {
  readonly verifier = randomBytes(32).toString("base64url");
  readonly cookies = new Map<string, string>();
  clientId = "";
  redirectUri = CALLBACK;
  /** How the client proves itself at the token endpoint. */
  proof: Fields = {};
  page!: Awaited<ReturnType<typeof send>> & { path: string };

  constructor(
    readonly site: Site,
    readonly headers: Record<string, string> = {},
  ) {}

  async register(metadata: object = {}) {
    const all = { client_name: "Test client", redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" };
    const headers = { ...this.headers, "content-type": "application/json" };
    const reply = await send(this.site, "/oauth/register", headers, JSON.stringify({ ...all, ...metadata }));
    this.clientId = reply.json.client_id;
    return reply;
  }

  /** Follows redirects within Baton, and stops at a page or at the redirect to the client. */
  async visit(path: string, form?: Fields, extra: Record<string, string> = {}): Promise<typeof this.page> {
    const cookie = [...this.cookies].map(([name, value]) => `${name}=${value}`).join("; ");
    const headers = { ...this.headers, cookie, "content-type": "application/x-www-form-urlencoded", ...extra };
    const reply = await send(this.site, path, headers, form && encode(form));
    for (const line of reply.headers["set-cookie"] ?? []) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      this.cookies.set(name, value);
    }
    const next = /^(?:https?:\/\/[^/]+)?(\/oauth\/.*)$/.exec(reply.headers.location ?? "")?.[1];
    return next ? this.visit(next) : (this.page = { ...reply, path });
  }

  authorizationPath(parameters: Fields = {}) {
    const query = encode({
      client_id: this.clientId,
      redirect_uri: this.redirectUri,
      response_type: "code",
      state: "the-state",
      code_challenge: createHash("sha256").update(this.verifier).digest("base64url"),
      code_challenge_method: "S256",
      ...parameters,
    });
    return `/oauth/authorize?${query}`;
  }

  async open(parameters: Fields = {}) {
    if (!this.clientId) await this.register();
    return this.visit(this.authorizationPath(parameters));
  }

  submit(fields: Fields, headers?: Record<string, string>) {
    const formToken = /name="formToken" value="(\w+)"/.exec(this.page.text)?.[1];
    return this.visit(this.page.path, { formToken, ...fields }, headers);
  }

  /** Approves on the open page, and gives the code. */
  async approve({ secret = OWNER_TOKEN, name = "claude", role = "builder" } = {}) {
    if ((await this.submit({ secret })).status === 200) await this.submit({ name, role });
    expect(this.page.status, this.page.text.split("<main>")[1]).toBe(303);
    return new URL(this.page.headers.location).searchParams.get("code")!;
  }

  post(path: string, fields: Fields, extra: Record<string, string> = {}) {
    const headers = { ...this.headers, "content-type": "application/x-www-form-urlencoded", ...extra };
    return send(this.site, path, headers, encode({ client_id: this.clientId, ...this.proof, ...fields }));
  }

  redeem(code: string, fields: Fields = {}, headers?: Record<string, string>) {
    const usual = { grant_type: "authorization_code", code_verifier: this.verifier, redirect_uri: this.redirectUri };
    return this.post("/oauth/token", { ...usual, code, ...fields }, headers);
  }

  refresh(token: string, fields: Fields = {}) {
    return this.post("/oauth/token", { grant_type: "refresh_token", refresh_token: token, ...fields });
  }

  /** The whole sign-in. Gives the token endpoint's answer. */
  async complete(parameters: Fields = {}, approval?: Parameters<SignIn["approve"]>[0]) {
    await this.open(parameters);
    const reply = await this.redeem(await this.approve(approval));
    expect(reply.status, reply.text).toBe(200);
    return reply.json;
  }
}
