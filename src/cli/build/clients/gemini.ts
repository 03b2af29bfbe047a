// Gemini CLI as a builder. It connects to a server only from a folder that it trusts, and then obeys the settings there.
// So a run starts in an empty folder, with a home of its own, and has the worktree as a further folder.
import { mkdir, realpath, stat, writeFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { parse } from "dotenv";
import { escapeRegex } from "../../../base/escape-regex.js";
import { exists } from "../../../base/host-files.js";
import { type Environment, homeOf } from "../../../base/process/environment.js";
import { searchFolders } from "../../../base/process/find-program.js";
import type { Fields } from "../../connect/dialects.js";
import { hooksOf } from "../../connect/setups.js";
import type { BuildHost, Client, Launch, Report, RunSpec } from "../client.js";
import { began, eventReader, said, stringIn } from "./output.js";
import {
  environmentFor,
  fieldsIn,
  findClient,
  type InstalledClient,
  inTemporaryFolder,
  pick,
  type Product,
  readJsonSettings,
  readSettingsText,
  secretsOf,
  shareFiles,
  signedOut,
} from "./program.js";
import { findBubblewrap, howToCheck, READ_ONLY_HOST, NO_SHELL, withNotes, writeCheckScript } from "./shell.js";
import { toToml } from "./toml.js";

const NAME = "gemini";
const PRODUCT: Product = {
  title: "Gemini CLI",
  command: "gemini",
  npmPackage: "@google/gemini-cli",
  oldest: "0.72.0",
  variables:
    /^(GOOGLE_\w+|GEMINI_(API_KEY\w*|MODEL|CLI_CUSTOM_HEADERS|CLI_USE_COMPUTE_ADC|FORCE_\w+_STORAGE)|CLOUD_SHELL|DBUS_SESSION_BUS_ADDRESS)$/,
};
const SIGN_IN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
const SIGN_IN_VARIABLES =
  /^(GEMINI_API_KEY|GOOGLE_GENAI_USE_\w+|GOOGLE_GEMINI_BASE_URL|GEMINI_CLI_USE_COMPUTE_ADC|CLOUD_SHELL)$/;
const KEPT_SETTINGS = /^(model|modelConfigs|privacy|billing)$/;
const READ_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
const EDIT_TOOLS = ["write_file", "replace"];
/** It exits with the HTTP status at which it gave up, or with 41 if it cannot sign in. */
const EXIT_OBSTACLES = new Map<number, Report["obstacle"]>([
  [429 % 256, "rate limit"],
  [401 % 256, "signed out"],
  [41, "signed out"],
]);
/** These come with the status 400. */
const SIGNED_OUT = /^\[API Error: [^]*(API key not valid|API key expired|invalid_grant)/;

interface Gemini extends InstalledClient {
  readonly userFolder: string;
  readonly userSettings: Fields;
  readonly bubblewrap: string | undefined;
}

export async function openGemini(host: BuildHost): Promise<Client> {
  const home = host.environment.GEMINI_CLI_HOME || homeOf(host.environment);
  const userFolder = join(home, ".gemini");
  const userSettings = await readJsonSettings(join(userFolder, "settings.json"));
  const envFile = (await readSettingsText(join(userFolder, ".env"))) || (await readSettingsText(join(home, ".env")));
  const environment = {
    ...environmentFor(PRODUCT, { ...host, environment: { ...parse(envFile), ...host.environment } }),
    GEMINI_CLI_NO_RELAUNCH: "true",
  };
  // Even `--version` leaves files in its home.
  const program = await inTemporaryFolder((home) => findClient(PRODUCT, { ...environment, GEMINI_CLI_HOME: home }));
  if (!(await isSignedIn(userFolder, userSettings, environment)))
    throw signedOut(PRODUCT, "Run `gemini` and sign in, or set GEMINI_API_KEY.");
  const bubblewrap = await findBubblewrap(environment);
  const client = { host, program, environment, userFolder, userSettings, bubblewrap };
  return {
    name: NAME,
    reportsCost: false,
    limitation: bubblewrap
      ? undefined
      : "Gemini CLI gets no shell, since that needs Linux and a bubblewrap that works.",
    exposure: () => [],
    launch: (spec) => launch(client, spec),
    read: readGemini,
    obstacleOf: (exitCode) => EXIT_OBSTACLES.get(exitCode % 256),
  };
}

/** Gemini CLI has no command that tells. A key may lie in the system's keychain, so a chosen method counts. */
async function isSignedIn(userFolder: string, userSettings: Fields, environment: Environment): Promise<boolean> {
  const { selectedType } = fieldsIn(fieldsIn(userSettings.security).auth);
  if (Object.entries(environment).some(([name, value]) => value && SIGN_IN_VARIABLES.test(name))) return true;
  if (selectedType !== "oauth-personal") return Boolean(selectedType);
  return (await Promise.all(SIGN_IN_FILES.map((name) => exists(join(userFolder, name))))).includes(true);
}

async function launch(client: Gemini, spec: RunSpec): Promise<Launch> {
  const { host, program, environment, userFolder, userSettings } = client;
  const { job, folder, scratch, variables } = spec;
  const [ownFolder, cwd, temporary] = [join(scratch, ".gemini"), join(scratch, "start"), join(scratch, "tmp")];
  await Promise.all([mkdir(join(ownFolder, "policies"), { recursive: true }), mkdir(cwd, 0o500), mkdir(temporary)]);
  await shareFiles(SIGN_IN_FILES, userFolder, ownFolder);
  const check = await confinedCheck(client, spec);
  const tools = [...READ_TOOLS, ...(job === "build" ? EDIT_TOOLS : []), ...(check ? ["run_shell_command"] : [])];
  const headers = { Authorization: "Bearer $BATON_TOKEN" };
  // Its file tools cannot leave out a path, so in such a folder only Baton's tools read.
  const holdsClosed = host.closedPaths.some((path) => path.startsWith(folder + sep));
  const settings = {
    ...pick(userSettings, (name) => KEPT_SETTINGS.test(name)),
    security: { auth: fieldsIn(userSettings.security).auth },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    context: { includeDirectories: holdsClosed ? [] : [folder] },
    tools: { core: tools },
    mcpServers: { baton: { httpUrl: variables.BATON_URL, headers, trust: true } },
    hooks: hooksOf({ client: NAME, stateFolder: scratch }),
  };
  await writeFile(join(ownFolder, "settings.json"), JSON.stringify(settings));
  await writeFile(join(ownFolder, "policies", "baton.toml"), toToml({ rule: rulesFor(spec, check) }));
  // It loads the nearest such file above its folder.
  await writeFile(join(ownFolder, ".env"), "");
  return {
    program,
    args: ["--output-format", "stream-json", "--allowed-mcp-server-names", "baton"],
    environment: {
      ...environment,
      ...variables,
      TMPDIR: temporary,
      GEMINI_CLI_HOME: scratch,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
    cwd,
    input: withNotes(
      spec.prompt,
      holdsClosed
        ? "Read the project's files with Baton's tools."
        : `Your folder is ${folder}, not the one that you were started in. Give your own tools absolute paths in it.`,
      check === undefined ? NO_SHELL : howToCheck(check),
    ),
  };
}

/** The last rule that matches decides. Arguments are matched as JSON, with a NUL around each at the top. */
function rulesFor({ job, folder }: RunSpec, check: string | undefined): object[] {
  const json = (text: string): string => escapeRegex(JSON.stringify(text).slice(1, -1));
  const inFolder = String.raw`\x00"file_path":"${json(folder + sep)}`;
  return [
    { toolName: "*", decision: "deny", denyMessage: `A run may not do that. Its files are in ${folder}.` },
    { toolName: "*", mcpName: "baton", decision: "allow" },
    { toolName: READ_TOOLS, decision: "allow" },
    ...(job === "build" ? [{ toolName: EDIT_TOOLS, argsPattern: inFolder, decision: "allow" }] : []),
    ...(check ? [{ toolName: "run_shell_command", commandRegex: `${json(check)}"`, decision: "allow" }] : []),
  ].map((rule, index) => ({ ...rule, priority: 900 + index }));
}

/** Gemini CLI's own sandbox cannot hide a folder outside the project, so the check's script starts bubblewrap itself. */
async function confinedCheck(client: Gemini, spec: RunSpec): Promise<string | undefined> {
  const { host, environment, userFolder, bubblewrap } = client;
  const { job, folder, scratch, check } = spec;
  if (check === undefined || bubblewrap === undefined) return undefined;
  const hide = async (path: string): Promise<string[]> => {
    const stats = await stat(path).catch(() => undefined);
    if (stats === undefined) return [];
    return stats.isDirectory() ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path];
  };
  // /run is hidden for its sockets, and some version managers put a link from there on the PATH.
  const path = await Promise.all(searchFolders(environment).map((entry) => realpath(entry).catch(() => entry)));
  const git = join(folder, ".git");
  const words = [
    [bubblewrap, ...READ_ONLY_HOST, "--tmpfs", "/tmp", "--tmpfs", "/run", "--ro-bind", host.root, host.root],
    [job === "build" ? "--bind" : "--ro-bind", folder, folder, "--ro-bind", git, git, "--chdir", folder],
    (await Promise.all([...host.closedPaths, userFolder, join(userFolder, "../.env")].map(hide))).flat(),
    secretsOf(client, PRODUCT.variables).flatMap((name) => ["--unsetenv", name]),
    ["--setenv", "TMPDIR", "/tmp", "--setenv", "PATH", path.join(":"), "/bin/sh", "-c", check],
  ];
  return writeCheckScript(scratch, words.flat());
}

export const readGemini = eventReader((event) => {
  const { message } = fieldsIn(event.error);
  switch (event.type) {
    case "message":
      return event.role === "assistant" ? said(event.content) : {};
    case "tool_use":
      return began(event.tool_name, event.parameters);
    case "tool_result":
      return said(message ?? event.output);
    case "result":
      return { ...said(message), obstacle: SIGNED_OUT.test(stringIn(message)) ? "signed out" : undefined };
    default:
      return said(event.message);
  }
});
