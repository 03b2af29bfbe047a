import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { checkAddresses } from "../../../src/cli/doctor/addresses.js";
import { startTunnel } from "../../../src/cli/tunnel/tunnel.js";
import { startReceiver } from "../../server/notify/receiver.js";
import { LocalBaton, spawnBaton, SpawnedBaton, startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { type Folder, temporaryFolder } from "../../support/folder.js";
import { needs, needsPosix } from "../../support/programs.js";
import { callWith, SignIn, statusWith } from "../../support/sign-in.js";
import { OWNER_TOKEN, Site } from "../../support/site.js";
import { lost, refused, registered } from "./log-lines.js";

const NAMED = { TUNNEL_TOKEN: "the-tunnels-token", PUBLIC_URL: "https://baton.test" };
const args = ["--tunnel"];

let bin: Folder;
let PATH: string;
beforeEach((context) => {
  needsPosix(context);
  const standIn = readFileSync(join(import.meta.dirname, "stand-in.cjs"), "utf8");
  bin = temporaryFolder({ cloudflared: `#!${process.execPath}\n${standIn}`, mode: "", starts: "" });
  chmodSync(bin.path("cloudflared"), 0o755);
  PATH = bin.root + delimiter + process.env.PATH;
});

const starts = () => (bin.read("starts").match(/.+/g) ?? []).map((line) => JSON.parse(line));
const hostOf = (start: number) => `stand-in-${starts().at(start).pid}.trycloudflare.com`;
const until = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000 });
const expectEnded = (pid: number) => expect(() => process.kill(pid, 0)).toThrow("ESRCH");

/** Has the running stand-in log these lines, and waits until the terminal shows what they mean. */
async function hear(baton: SpawnedBaton, lines: string[], shown: RegExp) {
  const from = baton.stdout.length;
  bin.write({ lines: JSON.stringify(lines) });
  process.kill(starts().at(-1).pid, "SIGUSR2");
  await until(() => expect(baton.stdout.slice(from)).toMatch(shown));
}

/** What `baton doctor` finds from another process. PUBLIC_URL keeps its probe of the public address on loopback. */
async function tunnelFinding(baton: SpawnedBaton) {
  const core = await new LocalBaton({ beside: baton, env: { PUBLIC_URL: baton.origin } }).openCore();
  const findings = await checkAddresses(core).finally(() => core.store.close());
  const found = findings.find(({ subject }) => subject === "Tunnel");
  return found && `${found.status}: ${found.detail} ${"fix" in found ? found.fix : ""}`;
}

test("a quick tunnel's address is printed, allowed and signed in at, and the tunnel ends with Baton", async () => {
  const baton = await spawnBaton({ args, env: { PATH } });
  const host = hostOf(0);
  expect(baton.stdout).toMatch(new RegExp(`On this machine +${baton.url}`));
  expect(baton.stdout).toMatch(
    new RegExp(`Address +https://${host}/mcp.*new address at each start.*TUNNEL_TOKEN`, "s"),
  );
  expect(baton.stdout).toMatch(/Customize > Connectors.*Team or Enterprise plan, an owner/s);
  const [{ pid, args: given, env }] = starts();
  expect(given.join(" ")).toMatch(new RegExp(`^tunnel --config .* --protocol http2 .*--url ${baton.origin}$`));
  expect(readFileSync(given[2], "utf8")).toBe("{}\n");
  expect(Object.values(env)).not.toContain(OWNER_TOKEN);

  const tokens = await new SignIn(baton, { host }).complete({ resource: `https://${host}/mcp` });
  expect((await callWith(baton, tokens.access_token, { host })).status).toBe(200);
  expect((await baton.command("connect", "claude.ai")).stdout).toContain(`https://${host}/mcp`);
  expect((await baton.command("connect", "codex")).stdout).toContain(baton.url);

  expect(await baton.stop()).toBe(0);
  expectEnded(pid);
  await baton.start();
  expect(baton.stdout).toContain(`The address has changed: https://${host} no longer works`);
});

test("a tunnel that dies comes back, and only the sign-ins of its old address end", async () => {
  const baton = await spawnBaton({ args, env: { PATH, LOG_LEVEL: "warn" } });
  const remote = await new SignIn(baton, { host: hostOf(0) }).complete({}, { name: "remote", role: "reader" });
  bin.write({ mode: "fail" });
  process.kill(starts()[0].pid, "SIGKILL");
  await until(() => expect(baton.stderr).toContain("The tunnel is still down"));
  bin.write({ mode: "" });
  await until(() => expect(baton.stdout).toContain("The address has changed"));
  const host = hostOf(-1);
  expect(baton.stdout).toContain(`https://${host}/mcp`);
  expect((await callWith(baton, OWNER_TOKEN, { host: hostOf(0) })).status).toBe(403);
  expect((await callWith(baton, remote.access_token, { host })).status).toBe(401);
  expect((await baton.command("token", "list")).stdout).not.toContain("remote");

  const again = new SignIn(baton, { host });
  await again.open();
  expect((await again.submit({ secret: OWNER_TOKEN })).text).toMatch(/value="remote".*value="reader" checked/s);

  const local = await new SignIn(baton).complete({ resource: baton.url });
  await baton.restart();
  expect(await statusWith(baton, local.access_token)).toBe(200);
});

test("the owner is told a quick tunnel's latest address, and not a named one's", async () => {
  const receiver = await startReceiver();
  const env = { PATH, NOTIFY_URL: receiver.url };
  await (await spawnBaton({ args, env: { ...env, ...NAMED } })).stop();
  expect(receiver.requests).toEqual([]);

  const expectTold = () => {
    const { body, headers } = receiver.requests.at(-1)!;
    expect(body.match(/https:\S+/g)).toEqual([`https://${hostOf(-1)}/mcp`]);
    expect(headers.click).toBe(`https://${hostOf(-1)}/dashboard`);
  };
  const baton = await spawnBaton({ args, env });
  process.kill(starts().at(-1).pid, "SIGKILL");
  await until(() => expect(baton.stdout).toContain("The address has changed"));
  await baton.stop();
  expectTold();
  await baton.start();
  await baton.stop();
  expectTold();
  expect(JSON.stringify(starts())).not.toContain(receiver.url);
});

test("a lost network keeps the address, and a tunnel that Cloudflare has dropped is replaced", async () => {
  const baton = await spawnBaton({ args, env: { PATH, LOG_LEVEL: "warn" } });
  expect(baton.stdout).toMatch(/Tunnel +Connected since \d{4}-\d\d-\d\d \d\d:\d\d/);
  await hear(baton, lost(0), /^Tunnel: Reconnecting since .*network/);
  expect(await tunnelFinding(baton)).toMatch(/^fail: Reconnecting since \d{4}/);
  await hear(baton, [...refused(0), registered(0)], /^Tunnel: Connected since/);
  expect(await tunnelFinding(baton)).toMatch(/^ok: Connected since/);
  expect(starts()).toHaveLength(1);

  bin.write({ mode: "fail" });
  await hear(baton, [...lost(0), ...refused(0), ...refused(0), ...refused(0)], /Tunnel: Dropped since/);
  expectEnded(starts()[0].pid);
  expect(await tunnelFinding(baton)).toMatch(/^fail: Dropped since/);
  expect((await baton.command("connect", "claude.ai")).stdout).not.toContain(hostOf(0));

  bin.write({ mode: "" });
  await until(() => expect(baton.stdout).toContain(`https://${hostOf(0)} no longer works`));
  expect(baton.stdout).toMatch(new RegExp(`Address +https://${hostOf(-1)}/mcp.*remove the old connector`, "s"));
  expect(await tunnelFinding(baton)).toMatch(
    new RegExp(`^note: Connected.*${hostOf(0)}.*${hostOf(-1)}/mcp.*claude`, "s"),
  );
});

test("after a kill -9 of Baton, cloudflared ends and doctor no longer says that the tunnel is connected", async (context) => {
  needs(context, "ps");
  const baton = await spawnBaton({ args, env: { PATH } });
  await baton.kill("SIGKILL");
  // An orphan stays in the process table until some process collects it, and `ps` then shows it as Z.
  const stateOf = (pid: number) => spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout;
  await until(() => expect(stateOf(starts()[0].pid)).toMatch(/^(Z|$)/));
  expect(await tunnelFinding(baton)).toMatch(/^note: The server that opened it is not running/);

  const onSamePort = Object.assign(new LocalBaton(), { origin: baton.origin });
  cleanUp(() => onSamePort.stop());
  await onSamePort.start();
  expect(await tunnelFinding(baton)).toMatch(/^note: The server that opened it is not running/);
});

test("a named tunnel gets its token in the environment, and keeps its address", async () => {
  const baton = await spawnBaton({ args, env: { PATH, ...NAMED } });
  const banner = baton.stdout;
  expect(banner).toContain("https://baton.test/mcp");
  expect(banner).not.toContain("quick tunnel");
  const [first] = starts();
  expect(first).toMatchObject({ args: expect.arrayContaining(["run"]), env: { TUNNEL_TOKEN: NAMED.TUNNEL_TOKEN } });
  expect(first.args).not.toContain(NAMED.TUNNEL_TOKEN);
  await hear(baton, [...lost(0), ...refused(0), ...refused(0), ...refused(0)], /Refused by Cloudflare.*TUNNEL_TOKEN/);
  expect(await tunnelFinding(baton)).toMatch(/^fail: Refused by Cloudflare/);
  await hear(baton, [registered(0)], /Connected/);
  expect(starts()).toHaveLength(1);

  const from = baton.stdout.length;
  process.kill(first.pid, "SIGKILL");
  await until(() => expect(baton.stdout.slice(from)).toMatch(/^Tunnel: Reconnecting.*\nTunnel: Connected.*\n$/));
  expect(await baton.stop()).toBe(0);
  expect(baton.stdout.slice(banner.length)).toMatch(/^(Tunnel: .*\n)+$/);
  expectEnded(starts()[1].pid);
});

test("no address is printed before the tunnel connects, and Ctrl-C ends the wait", async () => {
  bin.write({ mode: "hang" });
  const baton = new SpawnedBaton({ args, env: { PATH } });
  const starting = baton.start().catch(() => {});
  cleanUp(() => baton.kill());
  await until(() => expect(starts()).toHaveLength(1));
  expect([await baton.kill("SIGINT"), baton.stdout]).toEqual([0, ""]);
  await starting;
  expectEnded(starts()[0].pid);
});

test("without cloudflared, but for one that an agent could have written, Baton says how to install it", async () => {
  const site = new Site({ files: { "bin/cloudflared": "#!/bin/sh\n" } });
  chmodSync(site.path("bin/cloudflared"), 0o755);
  site.env.PATH = site.path("bin");
  const result = await site.command("--tunnel");
  expect(result).toEqual({ exitCode: 1, stdout: "", stderr: expect.stringMatching(/needs cloudflared.*Install/) });
});

test.each([
  ["cloudflared fails", NAMED, "ended before it connected: Provided Tunnel token is not valid: [TUNNEL_TOKEN]"],
  ["a named tunnel has no address", { TUNNEL_TOKEN: "t" }, "does not tell Baton its address"],
  ["there is another address", { PUBLIC_URL: NAMED.PUBLIC_URL }, "but PUBLIC_URL is"],
])("the start is refused when %s", async (_when, env, message) => {
  bin.write({ mode: "fail" });
  const { inside, server } = await startBaton({ env: { PATH, ...env } });
  const options = { signal: new AbortController().signal, onChange: () => {} };
  await expect(startTunnel(inside, server!.address, options)).rejects.toThrow(message);
});
