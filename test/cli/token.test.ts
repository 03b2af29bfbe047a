import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.js";
import { startBaton } from "../support/baton.js";
import { TestClock } from "../support/clock.js";
import { Folder } from "../support/folder.js";
import { rpc, send } from "../support/raw-http.js";
import { Site } from "../support/site.js";

const status = async (url: string, token: string) =>
  (await send(url, rpc("ping"), { headers: { authorization: `Bearer ${token}` } })).status;

test("a token works and ends at once in a running server, and is stored only as a hash", async () => {
  const baton = await startBaton();
  const { stdout } = await baton.command("token", "create", "ci", "--role", "builder", "--paths", "./src/**,docs");
  expect(stdout).toMatch(/^baton_[\w-]{43}\n$/);
  const token = stdout.trim();
  expect(await status(baton.url, token)).toBe(200);
  expect(baton.server!.tokens.verify(token)).toEqual({
    latest: expect.any(Function),
    name: "ci",
    role: "builder",
    paths: ["src/**", "docs"],
  });
  // Another process copies it: closing a file of the store in this one would drop the server's locks on it.
  const copy = new Folder(baton.outside.path("copy"));
  const copying = "fs.cpSync(process.argv[1], process.argv[2], { recursive: true })";
  execFileSync(process.execPath, ["-e", copying, baton.stateFolder, copy.root]);
  for (const content of Object.values(copy.tree())) {
    expect(Buffer.from(content as string).includes(token)).toBe(false);
  }
  expect((await baton.command("token", "list")).stdout).toMatch(/ci +builder +token +src\/\*\*,docs +\S+ +never/);
  expect((await baton.command("token", "revoke", "ci")).exitCode).toBe(0);
  expect(await status(baton.url, token)).toBe(401);
  expect(await baton.command("token", "revoke", "ci")).toMatchObject({ exitCode: 1, stdout: "" });
});

test("a token expires, which frees its name", async () => {
  const clock = new TestClock();
  const baton = await startBaton({ clock });
  const token = (await baton.command("token", "create", "guest", "--role", "reader", "--expires", "30d")).stdout.trim();
  const again = () => baton.server!.tokens.create({ name: "Guest", role: "reader" });
  clock.advance(29 * DAY);
  expect(await status(baton.url, token)).toBe(200);
  expect(again).toThrow("There is a token named Guest");
  clock.advance(DAY);
  expect(await status(baton.url, token)).toBe(401);
  expect(await status(baton.url, again())).toBe(200);
});

test("the owner's token is made once, outlasts a restart and can be replaced", async () => {
  const baton = await startBaton({ env: { AUTH_TOKEN: "" } });
  const first = (await baton.command("token", "owner")).stdout.trim();
  await baton.restart();
  expect(await status(baton.url, first)).toBe(200);
  const second = (await baton.command("token", "owner", "--rotate")).stdout.trim();
  expect([await status(baton.url, first), await status(baton.url, second)]).toEqual([401, 200]);
});

test.each([
  [["Owner", "--role", "builder"], "owner is taken"],
  [["a", "--role", "admin"], "reader, planner, builder, owner"],
  [["a", "--role", "reader", "--expires", "soon"], "such as 30d"],
  [["a", "--role", "reader", "--paths", ","], "list of paths is empty"],
  [["a", "--role", "reader", "--paths", "../x"], "outside the workspace"],
  [["a", "--role", "reader", "--paths", "src,!src/billing"], "cannot exclude"],
  [["a", "--role", "owner", "--paths", "src"], "cannot be narrowed"],
])("token create %j is refused", async (args, reason) => {
  const result = await new Site().command("token", "create", ...args);
  expect(result).toEqual({ exitCode: 1, stdout: "", stderr: expect.stringContaining(reason) });
});

test("a subcommand finds the only known workspace, and lists them when there are more", async () => {
  const site = new Site({ env: { WORKSPACE_ROOT: undefined, STATE_DIR: undefined, AUTH_TOKEN: undefined } });
  expect((await site.command("token", "owner")).stderr).toContain("has not served a folder yet");
  const { stdout: token } = await site.command("token", "owner", "--root", site.root);
  expect((await site.command("token", "owner")).stdout).toBe(token);

  const second = site.outside.write({ "second/": "" }).path("second");
  expect((await site.command("--root", second, "token", "owner")).stdout).not.toBe(token);
  const { stderr, exitCode } = await site.command("token", "owner");
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`  ${second}\n  ${site.root}\n`)]);

  site.cwd = site.write({ "deep/er/": "" }).path("deep/er");
  expect((await site.command("token", "owner")).stdout).toBe(token);

  expect((await site.command("history")).stderr).toBe("");
  site.env.WORKSPACE_ROOT = second;
  expect((await site.command("history")).stderr).toContain(`this acts on ${second}`);
});

test("revoking ends the tokens of a name in any letter case, and a token is no name", async () => {
  const baton = await startBaton();
  const create = (name: string) => baton.command("token", "create", name, "--role", "reader");
  const secrets = [(await create("Émile")).stdout.trim(), (await create("émile")).stdout.trim()];
  expect((await create(secrets[0]!)).stderr).toContain("must stay secret");
  await baton.command("token", "revoke", "Émile");
  expect(await Promise.all(secrets.map((secret) => status(baton.url, secret)))).toEqual([401, 401]);
});
