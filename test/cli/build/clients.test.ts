import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { IS_WINDOWS } from "../../../src/base/process/windows.js";
import { CLIENT_NAMES, openClient } from "../../../src/cli/build/clients.js";
import { readClaudeCode } from "../../../src/cli/build/clients/claude-code.js";
import { readCodex } from "../../../src/cli/build/clients/codex.js";
import { readGemini } from "../../../src/cli/build/clients/gemini.js";
import { keepKeys } from "../../../src/cli/build/clients/toml.js";
import { type Files, temporaryFolder } from "../../support/folder.js";

function siteWith(files: Files = {}) {
  const home = temporaryFolder(files);
  const environment = { HOME: home.root, PATH: home.root, CLAUDE_CONFIG_DIR: home.root };
  return { home, root: home.path("project"), environment, passedVariables: [], closedPaths: [] };
}

describe.for(CLIENT_NAMES)("%s", (name) => {
  test("is reported as missing, with the way to install it", async () => {
    await expect(openClient(name, siteWith())).rejects.toMatchObject({
      message: expect.stringContaining("is not installed"),
      suggestion: expect.stringContaining("npm install -g @"),
    });
  });

  test("is reported as too old", async () => {
    const file = name.replace("-code", "") + (IS_WINDOWS ? ".cmd" : "");
    const site = siteWith({ [file]: IS_WINDOWS ? "@echo 0.9.1\r\n" : "#!/bin/sh\necho 0.9.1\n" });
    chmodSync(site.home.path(file), 0o755);
    await expect(openClient(name, site)).rejects.toThrow("0.9.1 is too old");
  });
});

test("an unknown client and settings that cannot be read are named", async () => {
  await expect(openClient("constructor", siteWith())).rejects.toThrow("cannot start constructor");
  await expect(openClient("claude-code", siteWith({ "settings.json": "{" }))).rejects.toThrow(
    "settings.json is not valid JSON",
  );
});

const assistant = (block: object, more = {}) => ({ type: "assistant", message: { content: [block] }, ...more });
const item = (type: string, fields: object) => ({ type: `item.${type}`, item: fields });
const failedTurn = (message: string) => ({ type: "turn.failed", error: { message } });
const LIMIT = "exceeded retry limit, last status: 429 Too Many Requests";
const BAD_KEY = "[API Error: API key not valid.]";

describe.for([
  [
    "Claude Code",
    readClaudeCode,
    [
      [
        assistant({ type: "tool_use", name: "Edit", input: { file_path: "a.ts" } }),
        { text: "> Edit a.ts", action: "Edit a.ts" },
      ],
      [assistant({ type: "tool_use", name: "mcp__baton__ask", input: {} }), { text: "> ask", action: "ask" }],
      [assistant({ type: "text", text: "Limit" }, { error: "rate_limit" }), { text: "Limit", obstacle: "rate limit" }],
      [assistant({ type: "text", text: "rate_limit" }), { text: "rate_limit" }],
      [
        { type: "user", message: { content: [{ content: [{ text: "authentication_failed" }] }] } },
        { text: "authentication_failed" },
      ],
      [
        { type: "system", subtype: "api_retry", error: "rate_limit" },
        { text: "Trying the model again after: rate_limit" },
      ],
      [{ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 5 } }, { resetsAt: 5_000 }],
      [{ type: "rate_limit_event", rate_limit_info: { status: "allowed", resetsAt: 5 } }, {}],
      [{ type: "result", total_cost_usd: 0.25 }, { cost: 0.25 }],
    ],
  ],
  [
    "Codex",
    readCodex,
    [
      [
        item("started", { type: "command_execution", command: "ls\n-l" }),
        { text: "> Shell ls -l", action: "Shell ls -l" },
      ],
      [item("completed", { type: "command_execution", aggregated_output: LIMIT }), { text: LIMIT }],
      [item("completed", { type: "agent_message", text: LIMIT }), { text: LIMIT }],
      [{ type: "error", message: LIMIT }, { text: LIMIT }],
      [failedTurn(LIMIT), { obstacle: "rate limit" }],
      [failedTurn("unexpected status 401 Unauthorized"), { obstacle: "signed out" }],
      [failedTurn(`unexpected status 400: ${LIMIT}`), {}],
    ],
  ],
  [
    "Gemini CLI",
    readGemini,
    [
      [
        { type: "tool_use", tool_name: "mcp_baton_resume" },
        { text: "> resume", action: "resume" },
      ],
      [{ type: "message", role: "user", content: "The prompt" }, {}],
      [{ type: "message", role: "assistant", content: BAD_KEY }, { text: BAD_KEY }],
      [{ type: "tool_result", error: { message: BAD_KEY } }, { text: BAD_KEY }],
      [
        { type: "result", error: { message: BAD_KEY } },
        { text: BAD_KEY, obstacle: "signed out" },
      ],
    ],
  ],
] as const)("the output of %s", ([, read, events]) => {
  test("gives the log, the action and an obstacle that is the client's own", () => {
    for (const [event, report] of events) expect(read(JSON.stringify(event))).toEqual(report);
  });

  test("may be anything else", () => {
    for (const line of ["A warning", "null", "[1]", '{"type":'] as const) expect(read(line)).toEqual({ text: line });
    for (const [{ type }] of events)
      expect(read(JSON.stringify({ type, message: 1, item: [] })).obstacle).toBeUndefined();
    expect(read(`start${"x".repeat(50_000)}end`).text).toMatch(/^startx{995}\n…\nx{997}end$/);
  });
});

test.for(["\n", "\r\n"])("only the chosen keys of Codex's settings are kept, with %j", (newline) => {
  const parts: [boolean, string][] = [
    [true, 'model = "a # [" # it\'s ['],
    [false, "notify = [\n  ['model'],\n]"],
    [false, 'notes = """\nmodel = "b" \\"""\n[model_providers.c]\n""""'],
    [true, "model_providers.d = { name = '''\n[e]''' }"],
    [false, '[profiles.f]\nmodel = "g"'],
    [true, '[ "model_providers".h ]\nsandbox_mode = "\\\\"'],
    [false, "[[hooks.Stop]]\nmodel = 1"],
  ];
  const textOf = (chosen: typeof parts) =>
    chosen
      .map(([, text]) => `${text}\n`)
      .join("")
      .replaceAll("\n", newline);
  expect(keepKeys(textOf(parts), /^model/)).toBe(textOf(parts.filter(([isKept]) => isKept)));
});
