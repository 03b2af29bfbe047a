// What `baton connect CLIENT --install` writes for each client.
import { existsSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { isObject } from "../../base/collections.js";
import { invalid } from "../../base/errors.js";
import { builtFile } from "../../base/installation.js";
import { type Environment, homeOf } from "../../base/process/environment.js";
import { IS_WINDOWS } from "../../base/process/windows.js";
import { DIALECTS } from "./dialects.js";
import type { Link } from "./link.js";
import { type SettingsEntry, hasBatonServer, jsonFile, type SettingsFile, tomlFile } from "./settings-text.js";

export interface SetupContext {
  readonly link: Link;
  readonly root: string;
  /** The top of the repository that holds the root, or else the root. */
  readonly top: string;
  readonly worktreeFolder: string;
  readonly environment: Environment;
}

export interface ClientSetup {
  readonly files: readonly SettingsFile[];
  /** What the user must still do in the client. */
  readonly steps: readonly string[];
  /** Throws if the client could not use what would be written. */
  readonly check?: () => void;
}

const withSlashes = (path: string): string => path.replaceAll(sep, "/");

function relayOf({ client, stateFolder }: Link): { command: string; args: string[] } {
  return { command: process.execPath, args: [builtFile("main.js"), "relay", client, "--state", stateFolder] };
}

/** For a file that folders share. An entry counts as another folder's for as long as its state folder is there. */
function sharedEntry(link: Link, path: readonly string[], fields = {}): SettingsEntry {
  const isTaken = (present: unknown): boolean => {
    const args: unknown[] = isObject(present) && Array.isArray(present.args) ? present.args : [];
    return args.at(-2) === "--state" && args.at(-1) !== link.stateFolder && existsSync(String(args.at(-1)));
  };
  return { path, value: { ...fields, ...relayOf(link) }, isTaken };
}

/** Each client runs this in a shell of its own choice, and only plain double quotes mean the same in all of them. */
function hookCommand({ client, stateFolder }: Link): string {
  const quoted = (path: string): string => {
    if (!/["$%`\\\n]/.test(withSlashes(path))) return `"${withSlashes(path)}"`;
    throw invalid(`A hook cannot name ${path}, which has one of " $ % \` \\.`, "Move it, or set STATE_DIR.");
  };
  const call = `${quoted(builtFile("hook.cjs"))} hook ${client} --state ${quoted(stateFolder)}`;
  // PowerShell runs no quoted program. Elsewhere a Node that has gone gives 127, which Gemini CLI would take for a refusal.
  return IS_WINDOWS ? `node ${call}` : `${quoted(process.execPath)} ${call} || exit 1`;
}

/** The hooks by event, as every client's settings have them. */
export function hooksOf(link: Link): Record<string, [object]> {
  const { before = "", after = [], idle = [], prefix, tools = {} } = DIALECTS[link.client] ?? {};
  const hooks = [{ type: "command", command: hookCommand(link) }];
  const own = Object.keys(tools).join("|");
  const on = (events: readonly string[], item: object): [string, [object]][] => events.map((event) => [event, [item]]);
  return Object.fromEntries([
    ...on([before], { matcher: `^(${own}|${prefix}.*)$`, hooks }),
    ...on(after, { matcher: `^(${own})$`, hooks }),
    ...on(idle, { hooks }),
  ]);
}

const hookEntries = (link: Link): SettingsEntry[] =>
  Object.entries(hooksOf(link)).map(([event, [item]]) => ({ path: ["hooks", event], item }));

function claudeDesktopFolder(environment: Environment): string {
  const { APPDATA, XDG_CONFIG_HOME } = environment;
  const home = homeOf(environment);
  if (process.platform === "darwin") return join(home, "Library", "Application Support");
  return IS_WINDOWS ? (APPDATA ?? join(home, "AppData", "Roaming")) : XDG_CONFIG_HOME || join(home, ".config");
}

export const SETUPS: Readonly<Record<string, (context: SetupContext) => ClientSetup>> = {
  "claude-code": ({ link, root, top, worktreeFolder, environment }) => ({
    files: [
      jsonFile(join(environment.CLAUDE_CONFIG_DIR || homeOf(environment), ".claude.json"), [
        sharedEntry(link, ["projects", withSlashes(top), "mcpServers", "baton"], { type: "stdio" }),
      ]),
      jsonFile(join(root, ".claude", "settings.local.json"), [
        { path: ["permissions", "allow"], item: "mcp__baton" },
        { path: ["permissions", "additionalDirectories"], item: worktreeFolder },
        ...hookEntries(link),
      ]),
    ],
    steps: ["Start `claude` in this folder, or start it again, and trust the folder if it asks."],
  }),
  codex: ({ link, root, worktreeFolder, environment }) => ({
    files: [
      tomlFile(join(root, ".codex", "config.toml"), { ...relayOf(link), default_tools_approval_mode: "approve" }),
      jsonFile(join(root, ".codex", "hooks.json"), hookEntries(link)),
    ],
    steps: [
      "Start `codex` in this folder, or start it again, and trust the folder if it asks.",
      "Type /hooks there, and trust Baton's hooks. Until then Codex skips them, and its own edits are not guarded.",
      `For isolated tasks, start it with --add-dir ${worktreeFolder}`,
    ],
    check() {
      // Codex would merge the two, and refuse to start.
      const file = join(environment.CODEX_HOME || join(homeOf(environment), ".codex"), "config.toml");
      if (existsSync(file) && hasBatonServer(readFileSync(file, "utf8")))
        throw invalid(
          `${file} has a server named baton already.`,
          "Run `codex mcp remove baton`, and then this again.",
        );
    },
  }),
  gemini: ({ link, root, worktreeFolder }) => ({
    files: [
      jsonFile(join(root, ".gemini", "settings.json"), [
        { path: ["mcpServers", "baton"], value: { ...relayOf(link), trust: true } },
        { path: ["context", "includeDirectories"], item: worktreeFolder },
        ...hookEntries(link),
      ]),
    ],
    steps: [
      "Start `gemini` in this very folder, and trust it if asked. Started below it, or untrusted, it has no Baton and no guard.",
    ],
  }),
  opencode({ link, root }) {
    const { command, args } = relayOf(link);
    const name = existsSync(join(root, "opencode.jsonc")) ? "opencode.jsonc" : "opencode.json";
    return {
      files: [
        jsonFile(join(root, name), [{ path: ["mcp", "baton"], value: { type: "local", command: [command, ...args] } }]),
      ],
      steps: ["Start `opencode` in this folder, or start it again."],
    };
  },
  cursor: ({ link, root }) => ({
    files: [jsonFile(join(root, ".cursor", "mcp.json"), [{ path: ["mcpServers", "baton"], value: relayOf(link) }])],
    steps: ["Open this folder in Cursor, and switch baton on in its MCP settings."],
  }),
  vscode: ({ link, root }) => ({
    files: [
      jsonFile(join(root, ".vscode", "mcp.json"), [
        { path: ["servers", "baton"], value: { type: "stdio", ...relayOf(link) } },
      ]),
    ],
    steps: ['Open this folder in VS Code, run the command "MCP: List Servers", and start baton.'],
  }),
  "claude-desktop": ({ link, environment }) => ({
    files: [
      jsonFile(join(claudeDesktopFolder(environment), "Claude", "claude_desktop_config.json"), [
        sharedEntry(link, ["mcpServers", "baton"]),
      ]),
    ],
    steps: ["Restart Claude Desktop. It has no settings for one folder, so all its chats now reach this one."],
  }),
};
