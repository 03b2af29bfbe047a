// Claude Code as a builder. `--restricted` keeps its file tools in the folder, and has it read no settings but the run's.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Environment, homeOf } from "../../../base/process/environment.js";
import { findProgram } from "../../../base/process/find-program.js";
import { linkedFoldersOf } from "../../../git/checkouts/linked.js";
import type { Fields } from "../../connect/dialects.js";
import { hooksOf } from "../../connect/setups.js";
import type { BuildHost, Client, Launch, Report, RunSpec } from "../client.js";
import { began, eventReader, listIn, said, stringIn, textOfContent } from "./output.js";
import {
  environmentFor,
  fieldsIn,
  findClient,
  type InstalledClient,
  pick,
  type Product,
  query,
  readJsonSettings,
  secretsOf,
  signedOut,
} from "./program.js";
import { findBubblewrap, howToCheck, isPlain, NO_SHELL, withNotes, writeCheckScript } from "./shell.js";

const NAME = "claude-code";
const PRODUCT: Product = {
  title: "Claude Code",
  command: "claude",
  npmPackage: "@anthropic-ai/claude-code",
  oldest: "2.1.358",
  // Not all of CLAUDE_CODE_*: some widen what it may do, or tie it to the session that started `baton build`.
  variables:
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_\w+|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE)|SKIP_\w+_AUTH|CLIENT_(CERT|KEY)\w*|CERT_STORE|MAX_\w+|EFFORT_LEVEL|GIT_BASH_PATH|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))|DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)|(API|BASH_\w+)_TIMEOUT_MS|MAX_THINKING_TOKENS)$/,
};
const CLOUD_SWITCH = /^CLAUDE_CODE_USE_/;
const CLOUD_VARIABLES = /^(AWS_|AZURE_|GOOGLE_|GCLOUD_|CLOUDSDK_|CLOUD_ML_|VERTEX_)/;
/** What a run keeps of the user's settings: the sign-in and the model. */
const KEPT_SETTINGS =
  /^(model|modelOverrides|effortLevel|alwaysThinkingEnabled|apiKeyHelper|aws\w+|gcpAuthRefresh|forceLogin\w+)$/;
const SWITCHES = {
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // An @ in a planner's text is text.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
  // A checkpoint during a command would commit its sandbox's mount points.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
};
const OBSTACLES = new Map<unknown, Report["obstacle"]>([
  ["rate_limit", "rate limit"],
  ["billing_error", "rate limit"],
  ["authentication_failed", "signed out"],
]);

interface ClaudeCode extends InstalledClient {
  readonly userSettings: Fields;
  readonly configFolder: string;
  readonly hasSandbox: boolean;
}

export async function openClaudeCode(host: BuildHost): Promise<Client> {
  const configFolder = host.environment.CLAUDE_CONFIG_DIR || join(homeOf(host.environment), ".claude");
  const userSettings = await readJsonSettings(join(configFolder, "settings.json"));
  const environment = environmentWith(userSettings, host);
  const program = await findClient(PRODUCT, environment);
  const hasProvider = Boolean(environment.ANTHROPIC_BASE_URL || userSettings.apiKeyHelper);
  if (!hasProvider && (await query(program, ["auth", "status"], environment)).exitCode !== 0)
    throw signedOut(PRODUCT, "Run `claude auth login`, or set ANTHROPIC_API_KEY.");
  const lacking = await lackOfSandbox(environment);
  const client = { host, program, environment, userSettings, configFolder, hasSandbox: lacking === undefined };
  return {
    name: NAME,
    reportsCost: true,
    limitation: lacking && `Claude Code gets no shell, since its sandbox needs ${lacking}.`,
    exposure: () => [],
    launch: (spec) => launch(client, spec),
    read: readClaudeCode,
  };
}

function environmentWith(userSettings: Fields, host: BuildHost): Environment {
  const own = Object.entries(fieldsIn(userSettings.env)).map(([name, value]) => [name, String(value)] as const);
  const all = { ...host.environment, ...Object.fromEntries(own), PATH: host.environment.PATH };
  const environment = environmentFor(PRODUCT, { ...host, environment: all });
  const usesCloud = Object.keys(environment).some((name) => CLOUD_SWITCH.test(name));
  return { ...environment, ...pick(all, (name) => usesCloud && CLOUD_VARIABLES.test(name)), DISABLE_AUTOUPDATER: "1" };
}

async function lackOfSandbox(environment: Environment): Promise<string | undefined> {
  if (process.platform === "darwin") return undefined;
  if (process.platform !== "linux") return "macOS, Linux or WSL 2";
  if ((await findBubblewrap(environment)) === undefined) return "a bubblewrap that works, and socat";
  return (await findProgram("socat", environment)) === undefined ? "socat, which is not installed" : undefined;
}

async function launch(client: ClaudeCode, spec: RunSpec): Promise<Launch> {
  const { program, environment, hasSandbox } = client;
  const { job, scratch, maxCost, variables } = spec;
  let check = hasSandbox ? spec.check : undefined;
  if (check !== undefined && !isPlain(check)) check = await writeCheckScript(scratch, ["/bin/sh", "-c", check]);
  const [settingsFile, serversFile] = [join(scratch, "settings.json"), join(scratch, "servers.json")];
  const temporary = join(scratch, "tmp");
  const headers = { Authorization: "Bearer ${BATON_TOKEN}" };
  // `alwaysLoad` has it wait for the server before the first turn.
  const mcpServers = { baton: { type: "http", url: variables.BATON_URL, headers, alwaysLoad: true } };
  await mkdir(temporary);
  await writeFile(serversFile, JSON.stringify({ mcpServers }));
  await writeFile(settingsFile, JSON.stringify(await settingsFor(client, spec, check)));
  const tools = [
    ["Read", "Glob", "Grep"],
    job === "build" ? ["Edit", "Write", "NotebookEdit"] : [],
    hasSandbox ? ["Bash"] : [],
  ].flat();
  return {
    program,
    args: [
      ["--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
      ["--restricted", "--disable-slash-commands", "--settings", settingsFile, "--tools", tools.join()],
      ["--strict-mcp-config", "--mcp-config", serversFile],
      ["--permission-mode", job === "build" ? "acceptEdits" : "dontAsk", "--permission-prompts", "none"],
      maxCost === undefined ? [] : ["--max-budget-usd", String(maxCost)],
    ].flat(),
    environment: { ...environment, ...variables, ...SWITCHES, CLAUDE_CODE_TMPDIR: temporary },
    input: withNotes(spec.prompt, hasSandbox ? check && howToCheck(check) : NO_SHELL),
  };
}

async function settingsFor(client: ClaudeCode, spec: RunSpec, check: string | undefined): Promise<object> {
  const { host, userSettings, configFolder, hasSandbox } = client;
  const { job, folder, scratch } = spec;
  const closed = [...host.closedPaths, join(configFolder, ".credentials.json"), join(configFolder, "settings.json")];
  const linked = await linkedFoldersOf(folder);
  const { deny } = fieldsIn(userSettings.permissions);
  return {
    ...pick(userSettings, (name) => KEPT_SETTINGS.test(name)),
    hooks: hooksOf({ client: NAME, stateFolder: scratch }),
    permissions: {
      allow: ["mcp__baton", ...(check === undefined ? [] : [`Bash(${check})`])],
      deny: [
        ...(Array.isArray(deny) ? (deny as unknown[]) : []),
        ...closed.flatMap((path) => [`Read(${patternOf(path)})`, `Edit(${patternOf(path)})`]),
      ],
    },
    sandbox: {
      enabled: hasSandbox,
      failIfUnavailable: hasSandbox,
      allowUnsandboxedCommands: false,
      autoAllowBashIfSandboxed: false,
      // By itself the sandbox lets a worktree's commands write to the repository that all tasks share.
      filesystem: {
        denyRead: closed,
        denyWrite: [job === "build" ? join(folder, ".git") : folder, ...(linked ? [linked.commonDir] : [])],
      },
      credentials: {
        envVars: secretsOf(client, PRODUCT.variables, CLOUD_VARIABLES).map((name) => ({ name, mode: "deny" })),
      },
      network: { allowedDomains: [], strictAllowlist: true },
    },
  };
}

/** A rule names an absolute path with two slashes, in the syntax of .gitignore. A Windows drive is its first folder. */
function patternOf(path: string): string {
  const posix = path.replace(/^(\w):(\\.*)/, (_, drive: string, rest: string) =>
    `/${drive.toLowerCase()}${rest}`.replaceAll("\\", "/"),
  );
  return `/${posix.replaceAll(/[*?[\]\\]/g, String.raw`\$&`)}`;
}

export const readClaudeCode = eventReader((event) => {
  const blocks = listIn(fieldsIn(event.message).content);
  switch (event.type) {
    case "assistant": {
      const call = blocks.find(({ type }) => type === "tool_use");
      // Only the client sets `error`, on a message of its own once it has given up.
      return call
        ? began(call.name, call.input)
        : { ...said(textOfContent(blocks)), obstacle: OBSTACLES.get(event.error) };
    }
    case "user":
      return said(blocks.map(({ content }) => textOfContent(content)).join("\n"));
    case "rate_limit_event": {
      const { status, resetsAt } = fieldsIn(event.rate_limit_info);
      return status === "rejected" && typeof resetsAt === "number" ? { resetsAt: resetsAt * 1_000 } : {};
    }
    case "system":
      return event.subtype === "api_retry" ? said(`Trying the model again after: ${stringIn(event.error)}`) : {};
    case "result":
      return {
        ...said(Array.isArray(event.errors) ? event.errors.join("\n") : ""),
        cost: typeof event.total_cost_usd === "number" ? event.total_cost_usd : undefined,
      };
    default:
      return {};
  }
});
