import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { stateFolderOf } from "../../../src/cli/state/location.js";
import { commitAll } from "../../project/team.js";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { needsPosix } from "../../support/programs.js";
import { startProjects } from "../../support/projects.js";
import { MAIN, type Site } from "../../support/site.js";

async function hook(site: Site, client: string, input: object | string, state = ["--state", site.stateFolder]) {
  const entry = state.length === 0 ? MAIN : MAIN.replace(/main\.js$/, "hook.cjs");
  const child = spawn(process.execPath, [entry, "hook", client, ...state], { env: site.env, cwd: site.root });
  child.stdin.end(typeof input === "string" ? input : JSON.stringify({ session_id: "s", cwd: site.root, ...input }));
  const [stdout, stderr, [exitCode]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { output: stdout === "" ? undefined : JSON.parse(stdout), stderr, exitCode };
}

async function withClaim<Baton extends Site>(baton: Baton, client: string) {
  commitAll(baton.write({ "a b.js": "a\n" }));
  await baton.command("connect", client, "--install");
  const rival = await baton.connect({ agent: "rival" });
  await rival.ok("update_plan", { tasks: [{ title: "One", files: ["a b.js"] }] });
  await rival.ok("claim_task");
  return baton;
}

const WRITE = { hook_event_name: "PreToolUse", tool_name: "Write", tool_input: { file_path: "a b.js" } };
const DENIED = {
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringMatching(/^CLAIMED/),
  },
};
const SILENT = { output: undefined, stderr: "", exitCode: 0 };

test("a refusal has its reason, an edit that may go ahead gets no decision, and no file is too large for either", async () => {
  const baton = await withClaim(await startBaton(), "claude-code");
  const huge = { ...WRITE, tool_input: { ...WRITE.tool_input, content: "x".repeat(20_000_000) } };
  expect((await hook(baton, "claude-code", huge)).output).toEqual(DENIED);
  expect((await hook(baton, "claude-code", WRITE, [])).output).toEqual(DENIED);
  expect(await hook(baton, "claude-code", { ...WRITE, tool_input: { file_path: "free.js" } })).toEqual(SILENT);
  expect(await hook(baton, "claude-code", { ...WRITE, tool_name: "constructor" })).toEqual(SILENT);
});

test("each file of a patch is checked, the end of a move too, but not a header that is only its text", async () => {
  const baton = await withClaim(await startBaton(), "codex");
  const patch = (...lines: string[]) =>
    hook(baton, "codex", {
      ...WRITE,
      tool_name: "apply_patch",
      tool_input: { command: ["*** Begin Patch", ...lines, "*** End Patch"].join("\r\n") },
    });
  expect((await patch("*** Add File: new.js", "+", "*** Update File: x.js", "*** Move to: a b.js")).output).toEqual(
    DENIED,
  );
  expect(await patch("*** Add File: new.js", "+*** Delete File: a b.js")).toEqual(SILENT);
});

test.for([
  ["claude-code", "", "not a JSON object"],
  ["claude-code", "[1]", "not a JSON object"],
  ["claude-code", { ...WRITE, session_id: 1 }, "lacks the text session_id"],
  ["claude-code", { ...WRITE, tool_input: {} }, "lacks the text file_path"],
  ["claude-code", { ...WRITE, tool_input: null }, "tool_input is not a JSON object"],
  ["cursor", WRITE, "Name a client that has hooks"],
] as const)("bad input fails with its cause and blocks nothing: %s %j", async ([client, input, cause]) => {
  const baton = await startBaton();
  expect(await hook(baton, client, input)).toEqual({
    output: undefined,
    stderr: expect.stringContaining(cause),
    exitCode: 1,
  });
});

test("a session is told once each time that Baton is away, suspended or refuses its token", async (context) => {
  needsPosix(context);
  const baton = await withClaim(await spawnBaton(), "claude-code");
  const told = async (session_id = "s") => {
    const { output, ...rest } = await hook(baton, "claude-code", { ...WRITE, session_id });
    expect(rest).toEqual({ stderr: "", exitCode: 0 });
    return output && (output.systemMessage?.split(".")[0] ?? "refused");
  };
  const AWAY = "Baton is not running for this folder";
  await baton.kill();
  expect([await told(), await told(), await told("other")]).toEqual([AWAY, undefined, AWAY]);
  baton.origin = "";
  await baton.start();
  expect(await told()).toBe("refused");
  baton.child.kill("SIGSTOP");
  expect(await told().finally(() => baton.child.kill("SIGCONT"))).toBe("Baton does not answer");
  await baton.command("token", "revoke", "claude-code");
  expect([await told(), await told()]).toEqual(["The Baton that answers does not know this client", undefined]);
  await baton.stop();
  expect(await told()).toBe(AWAY);
});

test.for(["legacy", "auto"] as const)(
  "the relay serves a client under its token, and follows Baton to another port: %s",
  async (mode) => {
    const baton = await withClaim(await spawnBaton(), "cursor");
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const args = [MAIN, "relay", "cursor", "--state", baton.stateFolder];
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    cleanUp(() => client.close());
    const write = async (path: string) =>
      (await client.callTool({ name: "write_file", arguments: { path, content: "" } })).structuredContent;
    expect(await write("a b.js")).toMatchObject({ error: { code: "CLAIMED" } });

    const waiting = client.callTool({ name: "wait_for_handoff", arguments: {} }, { onprogress() {} }).catch(String);
    await write("before.js");
    await baton.kill();
    expect(await waiting).toMatch(/took effect/);
    await expect(write("b.js")).rejects.toThrow("Baton is not running");
    baton.origin = "";
    await baton.start();
    await write("b.js");
    expect((await (await baton.connect()).ok("history", { path: "b.js" })).changes).toMatchObject([
      { principal: "cursor" },
    ]);
  },
);

test("the token does not go to a program that has taken the port of a server that was killed", async () => {
  const baton = await withClaim(await spawnBaton(), "claude-code");
  await baton.kill();
  let connections = 0;
  const next = createServer((socket) => {
    connections += 1;
    socket.destroy();
  });
  await once(next.listen(Number(new URL(baton.origin).port), "127.0.0.1"), "listening");
  cleanUp(() => next.close());
  expect((await hook(baton, "claude-code", WRITE)).output.systemMessage).toContain("not running");
  expect(connections).toBe(0);
});

test("a client in a further project is guarded there, by the server of the first", async () => {
  const { baton, web } = await startProjects({ web: { "a b.js": "a\n" } });
  baton.cwd = web.root;
  expect((await baton.command("connect", "claude-code", "--install")).stdout).toContain("token claude-code@web");
  const rival = await baton.connect({ agent: "rival" });
  await rival.ok("update_plan", { project: "web", tasks: [{ title: "One", files: ["a b.js"] }] });
  await rival.ok("claim_task", { project: "web" });
  const state = ["--state", stateFolderOf(baton.inside.settings, web.root)];
  expect((await hook(baton, "claude-code", { ...WRITE, cwd: web.root }, state)).output).toEqual(DENIED);

  await baton.command("project", "remove", "web");
  expect((await baton.command("project", "add", ".", "--name", "site")).stderr).toBe("");
  expect((await hook(baton, "claude-code", { ...WRITE, cwd: web.root }, state)).output).toEqual(DENIED);
});
