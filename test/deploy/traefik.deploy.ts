import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { spawnBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { INITIALIZE, rpc, send } from "../support/raw-http.js";
import { listenOnLoopback } from "../support/tls.js";
import { freePort, program, run, serve } from "./programs.js";

/** A real OpenID provider. Its one client has a role in both workspaces, so only the audience can tell them apart. */
async function startProvider() {
  const server = createServer();
  const issuer = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const client = { client_id: "team", client_secret: "the-secret-of-the-team" };
  const key = await exportJWK((await generateKeyPair("RS256", { extractable: true })).privateKey);
  const provider = new Provider(issuer, {
    clients: [
      {
        ...client,
        grant_types: ["client_credentials"],
        response_types: [],
        token_endpoint_auth_method: "client_secret_post",
      },
    ],
    jwks: { keys: [key] },
    ttl: { ClientCredentials: 600 },
    extraTokenClaims: () => ({ roles: ["alpha-builder", "beta-builder"] }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "mcp", accessTokenFormat: "jwt" }) },
    },
  });
  const answer = provider.callback();
  server.on("request", (request, reply) => void answer(request, reply));
  async function tokenFor(resource: string) {
    const body = new URLSearchParams({ ...client, grant_type: "client_credentials", resource });
    return ((await (await fetch(`${issuer}/token`, { method: "POST", body })).json()) as any).access_token as string;
  }
  return { issuer, tokenFor };
}

/** Follows each rule of the ingress to its pod, and starts a Baton with the settings that the pod would get. */
async function startWorkspaces(issuer: string) {
  const all = parseAllDocuments(await run(program("kustomize"), ["build", "deploy/kubernetes"])).map((each) =>
    each.toJS(),
  );
  const named = (kind: string, name: string) => all.find((each) => each.kind === kind && each.metadata.name === name);
  const start = async ({ host, http }: any) => {
    const { selector } = named("Service", http.paths[0].backend.service.name).spec;
    const pods = all
      .flatMap(({ kind, spec }) => (kind === "Deployment" ? [spec.template] : []))
      .filter(({ metadata }) => Object.entries(selector).every(([label, value]) => metadata.labels[label] === value));
    expect(pods).toHaveLength(1);
    const { containers, volumes } = pods[0].spec;
    const claim = named("PersistentVolumeClaim", volumes[0].persistentVolumeClaim.claimName).metadata.name;
    const maps = containers[0].envFrom.map(({ configMapRef }: any) => named("ConfigMap", configMapRef.name).data);
    const env = Object.assign({ AUTH_TOKEN: undefined }, ...maps, { OIDC_ISSUER: issuer });
    return { host, claim, baton: await spawnBaton({ env }) };
  };
  return Promise.all<any>(named("Ingress", "baton").spec.rules.map(start));
}

async function startTraefik(workspaces: any[]) {
  const byName = (make: (workspace: any) => object) =>
    Object.fromEntries(workspaces.map((each) => [each.claim, make(each)]));
  const routers = byName(({ host, claim }) => ({ rule: `Host(\`${host}\`)`, service: claim }));
  const services = byName(({ baton }) => ({ loadBalancer: { servers: [{ url: baton.origin }] } }));
  const folder = temporaryFolder({ "routes.yaml": stringify({ http: { routers, services } }) });
  const address = `127.0.0.1:${await freePort()}`;
  const ask = (host: string, path: string, headers = {}, body?: object) =>
    send(`http://${address}${path}`, body, {
      method: body ? "POST" : "GET",
      headers: { authorization: undefined, host, ...headers },
    });
  const args = [
    "--global.checkNewVersion=false",
    "--global.sendAnonymousUsage=false",
    `--entryPoints.web.address=${address}`,
    `--providers.file.filename=${folder.path("routes.yaml")}`,
  ];
  const isReady = async () => expect((await ask(workspaces[0].host, "/health")).status).toBe(200);
  await serve(program("traefik"), args, isReady, { cwd: folder.root });
  return ask;
}

test("behind Traefik, with one provider, a token for one workspace is refused by the other", async () => {
  const { issuer, tokenFor } = await startProvider();
  const workspaces = await startWorkspaces(issuer);
  expect(new Set(workspaces.map(({ claim }) => claim)).size).toBe(2);
  const ask = await startTraefik(workspaces);

  for (const [own, other] of [workspaces, workspaces.toReversed()]) {
    const { json: metadata } = await ask(own.host, "/.well-known/oauth-protected-resource/mcp");
    expect(metadata).toMatchObject({ resource: `https://${own.host}/mcp`, authorization_servers: [issuer] });
    const authorization = `Bearer ${await tokenFor(metadata.resource)}`;
    const session = (await ask(own.host, "/mcp", { authorization }, INITIALIZE)).headers["mcp-session-id"];
    const write = rpc("tools/call", { name: "write_file", arguments: { path: `${own.claim}.txt`, content: "mine" } });
    const headers = { authorization, "mcp-session-id": session };
    expect((await ask(own.host, "/mcp", headers, write)).status).toBe(200);
    expect(own.baton.read(`${own.claim}.txt`)).toBe("mine");

    for (const given of [headers, { authorization: `Bearer ${await own.baton.token()}` }]) {
      const refused = await ask(other.host, "/mcp", given, write);
      expect(refused.status).toBe(401);
      expect(refused.headers["www-authenticate"]).toContain(`https://${other.host}/.well-known/`);
    }
    expect(other.baton.exists(`${own.claim}.txt`)).toBe(false);
  }
});
