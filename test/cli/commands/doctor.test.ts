import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { judgeSpace } from "../../../src/cli/doctor/storage.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { findings } from "../../support/doctor.js";
import { needsPosix } from "../../support/programs.js";
import { Site } from "../../support/site.js";
import { listenOnLoopback } from "../../support/tls.js";

const fails = (detail: RegExp, fix: RegExp) => ({
  status: "fail",
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});

test("a healthy server passes, and a failure gives its fix and exit code 1", async () => {
  const baton = await spawnBaton();
  const healthy = await baton.command("doctor");
  expect(healthy).toMatchObject({ exitCode: 0, stderr: "" });
  for (const subject of ["git", "ripgrep", "Workspace", "State folder", "Store", "Server", "Repository"]) {
    expect(healthy.stdout).toMatch(new RegExp(`^ok +${subject} `, "m"));
  }
  baton.env.PORT = "many";
  const broken = await baton.command("doctor");
  expect(broken.exitCode).toBe(1);
  expect(broken.stdout).toMatch(/^FAIL +Settings +PORT must be .*\n +Fix: Change it in the environment/);
});

test("a missing program fails only where the settings need it", async () => {
  const site = new Site();
  const bare = { PATH: site.outside.path("home"), Path: undefined };
  expect(await findings(site, { ...bare, TUNNEL_TOKEN: "t" })).toMatchObject({
    git: fails(/not on the PATH/, /git-scm\.com/),
    cloudflared: fails(/--tunnel/, /Install/),
    ripgrep: { status: "ok" },
  });
  expect(await findings(site, { ...bare, TOOLSETS: "files" })).toMatchObject({
    git: { status: "note" },
    cloudflared: { status: "note" },
  });
});

test("with the toolset code, each missing language server comes with its install command", async () => {
  const site = new Site({ env: { TOOLSETS: "code" } });
  const PATH = site.outside.path("home");
  expect((await findings(site, { PATH }))["Language python"]).toMatchObject(fails(/not found/, /baton setup python/));
  const config = { languageServers: { others: { mine: { command: process.execPath, extensions: [".mine"] } } } };
  expect(await findings(new Site({ beside: site, config }), { PATH })).toMatchObject({
    "Language mine": { status: "ok" },
    "Language python": { status: "note" },
  });
});

test("an old git and a sandbox that cannot start are named", async (t) => {
  needsPosix(t);
  const site = new Site();
  site.outside.write({ "bin/git": "#!/bin/sh\necho git version 2.9.5", "bin/bwrap": "#!/bin/sh\nexit 1" });
  for (const name of ["git", "bwrap"]) chmodSync(site.outside.path(`bin/${name}`), 0o755);
  const PATH = site.outside.path("bin");
  expect(await findings(site, { PATH })).toMatchObject({
    git: fails(/2\.9\.5 is older/, /git-scm\.com/),
    Sandbox: { status: "note" },
  });
  for (const need of [{ TOOLSETS: "run" }, { PROJECT_CHECK: "npm test" }])
    expect((await findings(site, { PATH, ...need })).Sandbox).toMatchObject(fails(/Nothing can be run/, /bubblewrap/));
});

test("before the first start, the machine is checked and nothing is created", async () => {
  const site = new Site({ env: { WORKSPACE_ROOT: undefined, STATE_DIR: undefined } });
  expect(await findings(site)).toMatchObject({ git: { status: "ok" }, Workspace: { status: "note" } });
  expect(site.outside.tree("home/")).toEqual({ "home/": "" });
});

test("faults of the folders, the repository and the configuration are found", async () => {
  const site = new Site({ files: { ".git": "gitdir: gone" } });
  site.outside.write({ "state/audit": "a file" });
  expect(await findings(site)).toMatchObject({
    "State folder": fails(/audit cannot be written/, /folder/),
    Repository: fails(/damaged/, /^Repair or remove it/),
  });
  expect((await findings(site, { STATE_DIR: site.path("state") })).Workspace).toMatchObject(
    fails(/inside/, /STATE_DIR/),
  );
  const misspelt = new Site({ config: { tools: { hide: ["delete_fil"] } } });
  expect((await findings(misspelt))["Start-up"]).toMatchObject(fails(/delete_fil/, /delete_file/));
  expect([2 ** 20, 2 ** 29, 2 ** 31].map((free) => judgeSpace("Disk", free).status)).toEqual(["fail", "note", "ok"]);
});

test("a damaged store is found, in its header or further in", async () => {
  const baton = await startBaton();
  const { store } = baton.inside;
  const { rootpage } = store.sql<any>("SELECT rootpage FROM sqlite_schema WHERE name = 'sights'").get();
  store.sql("PRAGMA wal_checkpoint(TRUNCATE)").get();
  await baton.stop();
  const file = baton.outside.path("state/baton.db");
  const bytes = readFileSync(file);
  for (const start of [(rootpage - 1) * 4096, 0]) {
    writeFileSync(file, bytes.fill(0xff, start, start + 4096));
    expect((await findings(baton)).Store).toMatchObject(fails(/damaged|malformed|not a database/, /restore a backup/));
  }
});

test("the public address must lead to a Baton that knows it", async () => {
  const baton = await spawnBaton();
  const forward = { to: baton.origin, only: "/" };
  const relay = async (url: string, reply: ServerResponse) => {
    if (!url.startsWith(forward.only)) return reply.writeHead(404).end();
    const answer = await fetch(forward.to + url);
    return reply.writeHead(answer.status).end(await answer.text());
  };
  const proxy = createServer(({ url = "" }, reply) => void relay(url, reply));
  const PUBLIC_URL = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;
  const outside = async () => (await findings(baton, { PUBLIC_URL }))["Public address"];

  expect(await outside()).toMatchObject(fails(/does not know that address/, /PUBLIC_URL=/));
  forward.to = (await startBaton({ beside: baton, env: { PUBLIC_URL } })).origin;
  expect(await outside()).toMatchObject({ status: "ok" });
  forward.only = "/health";
  expect(await outside()).toMatchObject(fails(/sign-in fails/, /forward every path/));
  forward.only = "/mcp";
  expect(await outside()).toMatchObject(fails(/404, not from Baton/, /forward every path/));

  expect(await findings(new Site(), { PORT: new URL(PUBLIC_URL).port, OIDC_ISSUER: PUBLIC_URL })).toMatchObject({
    Server: fails(/Another program/, /PORT/),
    "Identity provider": fails(/no discovery document/, /OIDC_ISSUER/),
  });
  proxy.close().closeAllConnections();
  expect(await outside()).toMatchObject(fails(/cannot be reached: \w/, /DNS/));
});
