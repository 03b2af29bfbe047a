import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { act, eventually } from "../../server/dashboard/owner.js";
import { needsSandbox } from "../../support/sandbox.js";
import { serve } from "./projects.js";

beforeEach(needsSandbox);

const SCRIPT = join(import.meta.dirname, "slow-server.cjs");

function serveSlowly({ build = "", env = {} } = {}) {
  const slow = { command: process.execPath, args: [SCRIPT, build], readable: [SCRIPT], extensions: [".slow"] };
  return serve({ "a.slow": "" }, { others: { slow }, env: { TRUST_WORKSPACE: "true", ...env } });
}

test("an answer says that the server is still at work", async () => {
  const { client } = await serveSlowly();
  expect((await client.ok("diagnostics", {})).notes).toEqual([expect.stringMatching(/incomplete.*Reading packages/)]);
});

test("a write is applied when its check runs out of time, and the server answers afterwards", async () => {
  const { baton, client } = await serveSlowly({ env: { CODE_CHECK_SECONDS: "1" } });
  await client.ok("diagnostics", {});
  const { notes } = await client.ok("write_file", { path: "b.slow", content: "slow" });
  expect([baton.read("b.slow"), notes]).toEqual(["slow", [expect.stringContaining("has not checked this change")]]);
  expect((await client.ok("diagnostics", { path: "a.slow" })).complete).toBe(true);
});

test("a repository that a build makes is disarmed when the server stops", async () => {
  const { baton, client } = await serveSlowly({
    build: "mkdir -p sub/.git/hooks; touch sub/.git/hooks/pre-commit || true",
  });
  await client.ok("diagnostics", {});
  expect(baton.exists("sub/.git/hooks/pre-commit")).toBe(true);
  await baton.stop();
  expect([baton.exists("sub/.git"), baton.exists("sub/.git/hooks")]).toEqual([true, false]);
});

test("restarting a server does not let a running command give the root a repository", async () => {
  const { baton, client } = await serveSlowly({ env: { TOOLSETS: "files,code,run" } });
  await client.ok("diagnostics", {});
  const command = "echo started; until [ -e go ]; do sleep 0.05; done; mkdir -p .git/hooks";
  const { processId } = await client.ok("run_command", { command, background: true });
  await client.ok("process", { action: "wait", processId, until: "started" });
  await client.ok("diagnostics", { reload: true });
  baton.write({ go: "" });
  expect((await client.ok("process", { action: "wait", processId })).exitCode).toBe(1);
  await baton.stop();
  expect(baton.exists(".git")).toBe(false);
});

test("a build writes nothing during a pause, while its server still answers", async () => {
  const { baton, client } = await serveSlowly({ build: "echo built >> log || true" });
  const status = async () => (await client.ok("code_status", {})).servers.find(({ language }) => language === "slow");
  await client.ok("diagnostics", {});
  await act(baton, "pause", { paused: true });
  await eventually(status).toMatchObject({ state: "stopped", problems: [] });
  await client.ok("diagnostics", {});
  expect(baton.read("log")).toBe("built\n");

  await act(baton, "pause", { paused: false });
  await client.ok("diagnostics", {});
  expect([baton.read("log"), (await status()).crashes]).toEqual(["built\nbuilt\n", 0]);
});
