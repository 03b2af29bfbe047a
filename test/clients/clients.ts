// The real coding clients, each in a window that a test drives one tool call at a time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { cleanUp } from "../support/clean-up.js";
import type { Site } from "../support/site.js";
import { ANTHROPIC, type Api, GOOGLE, type Move, OPENAI, startModel } from "./model.js";

/** The folder in which .ci/install/clients.sh puts them. */
const { TEST_CLIENTS = "" } = process.env;
export const installed = (path: string) => join(TEST_CLIENTS, "node_modules", path);

interface Driver {
  api: Api;
  /** What the user has set in their home, by signing in and by trusting the folder. */
  home(site: Site): Record<string, string>;
  launch(url: string): { command: string[]; env: Record<string, string> };
  baton(tool: string, input: object): Move;
  read(path: string): Move;
  create(path: string, content: string): Move;
  /** The moves that replace a whole line. */
  replace(path: string, line: string, by: string): Move[];
  shell(command: string): Move;
}

const patch = (...lines: string[]) => ({
  name: "apply_patch",
  input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n"),
});

export const DRIVERS: Record<string, Driver> = {
  "claude-code": {
    api: ANTHROPIC,
    home: () => ({}),
    launch: (url) => ({
      command: [
        installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
        "-p",
        "Work",
        "--output-format",
        "stream-json",
        "--verbose",
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        "Bash",
      ],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "none",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
      },
    }),
    baton: (tool, input) => ({ name: `mcp__baton__${tool}`, input }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    create: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    replace: (file_path, old_string, new_string) => [
      { name: "Read", input: { file_path } },
      { name: "Edit", input: { file_path, old_string, new_string } },
    ],
    shell: (command) => ({ name: "Bash", input: { command } }),
  },
  codex: {
    api: OPENAI,
    home: ({ root }) => ({
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
projects.${JSON.stringify(root)}.trust_level = "trusted"
`,
    }),
    launch: (url) => ({
      command: [
        process.execPath,
        installed("@openai/codex/bin/codex.js"),
        "exec",
        "--json",
        "--sandbox",
        "danger-full-access",
        "--dangerously-bypass-hook-trust",
        "-c",
        `model_providers.scripted={name="scripted",base_url="${url}/v1",wire_api="responses"}`,
        "Work",
      ],
      env: {},
    }),
    baton: (name, input) => ({ name, namespace: "mcp__baton", input }),
    read: (path) => DRIVERS.codex.shell(`cat '${path}'`),
    create: (path, content) => patch(`*** Add File: ${path}`, `+${content.trimEnd()}`),
    replace: (path, line, by) => [patch(`*** Update File: ${path}`, "@@", `-${line}`, `+${by}`)],
    shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false, yield_time_ms: 30_000 } }),
  },
  gemini: {
    api: GOOGLE,
    home: ({ root }) => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        tools: { allowed: ["run_shell_command"] },
      }),
      ".gemini/trustedFolders.json": JSON.stringify({ [root]: "TRUST_FOLDER" }),
    }),
    launch: (url) => ({
      command: [
        process.execPath,
        installed("@google/gemini-cli/bundle/gemini.js"),
        "-p",
        "Work",
        "-m",
        "gemini-2.5-flash",
        "-o",
        "stream-json",
        "--approval-mode",
        "auto_edit",
      ],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none" },
    }),
    baton: (tool, input) => ({ name: `mcp_baton_${tool}`, input }),
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    create: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
    replace: (file_path, old_string, new_string) => [
      { name: "replace", input: { file_path, old_string, new_string, instruction: "Replace" } },
    ],
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
  },
};

export function needsClients({ skip }: TestContext) {
  if (TEST_CLIENTS === "") skip("TEST_CLIENTS does not name the folder that the clients are installed in");
  if (Object.keys(networkInterfaces()).join() !== "lo") skip("A client runs only where there is nothing but loopback");
}

/** All the strings in a value, one on each line. */
export const textOf = (value: unknown): string =>
  typeof value === "object" && value !== null ? Object.values(value).map(textOf).join("\n") : String(value);

/** Starts a client in the site's folder, with the site's home and nothing else of its environment. */
export async function openWindow(client: string, site: Site) {
  const driver = DRIVERS[client];
  const model = await startModel(driver.api);
  const { command, env } = driver.launch(model.url);
  const { HOME, PATH } = site.env;
  const child = spawn(command[0], command.slice(1), {
    cwd: site.root,
    env: { HOME, PATH, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const closed = once(child, "close");
  cleanUp(async () => {
    if (child.exitCode === null) process.kill(-child.pid!, "SIGKILL");
    await closed;
  });
  const nextTurn = async () => {
    const next = await Promise.race([model.nextTurn(), closed]);
    if (Array.isArray(next)) throw new Error(`${client} ended early: ${output}`);
    return next;
  };

  let turn = await nextTurn();
  /** Gives what reached the model after the last move. */
  const play = async (...moves: Move[]) => {
    let known = 0;
    for (const move of moves) {
      known = turn.messages.length;
      turn.answer(move);
      turn = await nextTurn();
    }
    // The first new message is the model's own.
    return textOf(turn.messages.slice(known + 1));
  };
  // Claude Code and Codex begin without waiting for a server. A model's first answer takes longer than that start.
  const isConnected = () => textOf(turn.body).includes("Baton is one folder");
  for (let tries = 0; tries < 30 && !isConnected(); tries++) await play(driver.shell("sleep 0.5"));
  return {
    firstRequest: textOf(turn.body),
    play,
    call: (tool: string, input = {}) => play(driver.baton(tool, input)),
    create: (path: string, content: string) => play(driver.create(path, content)),
    replace: (path: string, line: string, by: string) => play(...driver.replace(path, line, by)),
    shell: (line: string) => play(driver.shell(line)),
    /** Gives all that the client showed its user. */
    async end() {
      turn.answer();
      await closed;
      return output;
    },
  };
}
