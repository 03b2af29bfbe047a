// Codex as a builder. Each run has a home of its own, which trusts no project and shares only the user's sign-in and model.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../../base/errors.js";
import { exists } from "../../../base/host-files.js";
import { type Environment, homeOf } from "../../../base/process/environment.js";
import { IS_WINDOWS } from "../../../base/process/windows.js";
import type { Fields } from "../../connect/dialects.js";
import { hooksOf } from "../../connect/setups.js";
import type { BuildHost, Client, Launch, Report, RunSpec } from "../client.js";
import { began, eventReader, listIn, said, stringIn, textOfContent } from "./output.js";
import {
  environmentFor,
  fieldsIn,
  findClient,
  type InstalledClient,
  inTemporaryFolder,
  pick,
  type Product,
  query,
  readSettingsText,
  shareFiles,
  signedOut,
} from "./program.js";
import { keepKeys, toToml } from "./toml.js";

const NAME = "codex";
const PRODUCT: Product = {
  title: "Codex",
  command: "codex",
  npmPackage: "@openai/codex",
  oldest: "0.177.3",
  variables: /^(OPENAI_\w+|CODEX_(API_KEY|ACCESS_TOKEN|CA_CERTIFICATE|OSS_\w+))$/,
};
const KEPT_SETTINGS = /^(model(?!_instructions)\w*|service_tier|\w+_base_url|forced_\w+|analytics)$/;
/** What acts outside the sandbox. A snapshot of the shell would put the token in a file. */
const FEATURES_OFF = ["apps", "plugins", "browser_use", "computer_use", "image_generation", "shell_snapshot"];
const RATE_LIMIT =
  /^(exceeded retry limit, last status: 429|unexpected status 429|You.ve hit your usage limit|Quota exceeded|rate limit exceeded|Your workspace is out of credits)/i;
const SIGNED_OUT = /^(unexpected status 401|Your (access token|authentication session) could not be refreshed)/;

interface Codex extends InstalledClient {
  readonly userHome: string;
  /** As TOML. */
  readonly userSettings: string;
}

export async function openCodex(host: BuildHost): Promise<Client> {
  const userHome = host.environment.CODEX_HOME || join(homeOf(host.environment), ".codex");
  const userSettings = keepKeys(await readSettingsText(join(userHome, "config.toml")), KEPT_SETTINGS);
  // A provider names the variables that hold its key and headers.
  const isProviders = (name: string): boolean => [`"${name}"`, `'${name}'`].some((text) => userSettings.includes(text));
  // `codex exec` takes a key only under its own name, and would prefer it to a sign-in.
  const key = (await exists(join(userHome, "auth.json"))) ? undefined : host.environment.OPENAI_API_KEY;
  const environment = {
    ...(key && { CODEX_API_KEY: key }),
    ...pick(host.environment, isProviders),
    ...environmentFor(PRODUCT, host),
  };
  const client = { host, program: await findClient(PRODUCT, environment), environment, userHome, userSettings };
  await inTemporaryFolder((scratch) => tryOut(client, scratch));
  return {
    name: NAME,
    reportsCost: false,
    exposure: () =>
      IS_WINDOWS
        ? ["On Windows, Baton does not set up Codex's sandbox, so its commands may read the state folder."]
        : [],
    launch: (spec) => launch(client, spec),
    read: readCodex,
  };
}

/** Throws unless a run would be signed in, and its sandbox would start. Codex reads and edits through that too. */
async function tryOut(client: Codex, scratch: string): Promise<void> {
  const { program, userSettings } = client;
  const environment = await makeHome(client, { job: "review", folder: join(scratch, "tmp"), scratch }, {});
  const hasProvider = /^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(userSettings);
  const hasKey = Boolean(environment.CODEX_API_KEY || environment.CODEX_ACCESS_TOKEN);
  if (!hasProvider && !hasKey && (await query(program, ["login", "status"], environment)).exitCode !== 0)
    throw signedOut(
      PRODUCT,
      'Run `codex login`, or set CODEX_API_KEY. A sign-in in the keyring does not reach a run: set cli_auth_credentials_store = "file" first.',
    );
  const trial = IS_WINDOWS ? undefined : await query(program, ["sandbox", "-P", "baton", "true"], environment);
  if (trial !== undefined && trial.exitCode !== 0)
    throw new BatonError(
      "UNAVAILABLE",
      `Codex cannot run a command in its sandbox here: ${trial.stderr.trim().slice(-500)}`,
      "Mend that, or use another client. On Linux it needs a system that lets bubblewrap work.",
    );
}

/** Gives the environment in which Codex uses that home. */
async function makeHome(
  client: Codex,
  { job, folder, scratch }: Pick<RunSpec, "job" | "folder" | "scratch">,
  more: object,
): Promise<Environment> {
  const { host, userHome, userSettings } = client;
  const [home, temporary] = [join(scratch, "home"), join(scratch, "tmp")];
  await Promise.all([mkdir(home), mkdir(temporary)]);
  await shareFiles(["auth.json", "auth.lock", ".env"], userHome, home);
  const closed = [
    ...host.closedPaths,
    ...["auth.json", ".env", "config.toml"].map((name) => join(userHome, name)),
    join(home, "config.toml"),
  ];
  const filesystem = {
    ":root": "read",
    [temporary]: "write",
    ...(job === "build" && { [folder]: "write", [join(folder, ".git")]: "read" }),
    ...Object.fromEntries(closed.map((path) => [path, "deny"])),
  };
  const settings = {
    approval_policy: "never",
    default_permissions: "baton",
    permissions: { baton: { filesystem, network: { enabled: false } } },
    projects: { [folder]: { trust_level: "untrusted" }, [host.root]: { trust_level: "untrusted" } },
    features: Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
    agents: { enabled: false },
    web_search: "disabled",
    check_for_update_on_startup: false,
    allow_login_shell: false,
    ...more,
  };
  await writeFile(join(home, "config.toml"), toToml(settings) + userSettings);
  return { ...client.environment, CODEX_HOME: home, TMPDIR: temporary };
}

async function launch(client: Codex, spec: RunSpec): Promise<Launch> {
  const { host, program } = client;
  const { scratch, variables } = spec;
  const forCommands = Object.keys(environmentFor({ ...PRODUCT, variables: /^$/ }, host));
  const environment = await makeHome(client, spec, {
    hooks: hooksOf({ client: NAME, stateFolder: scratch }),
    mcp_servers: {
      baton: {
        url: variables.BATON_URL,
        bearer_token_env_var: "BATON_TOKEN",
        required: true,
        default_tools_approval_mode: "approve",
      },
    },
    shell_environment_policy: {
      ignore_default_excludes: true,
      include_only: [...forCommands, "TMPDIR", "BATON_RUN", "BATON_TASK"],
    },
  });
  return {
    program,
    // The only hooks that it finds are Baton's, so nobody needs to review them.
    args: ["exec", "--json", "--ephemeral", "--ignore-rules", "--dangerously-bypass-hook-trust", "-"],
    environment: { ...environment, ...variables },
    input: spec.prompt,
  };
}

function readItem(item: Fields, isOver: boolean): Report {
  switch (item.type) {
    case "command_execution":
      return isOver ? said(item.aggregated_output) : began("Shell", item);
    case "mcp_tool_call":
      return isOver
        ? said(fieldsIn(item.error).message ?? textOfContent(fieldsIn(item.result).content))
        : began(item.tool, item.arguments);
    case "file_change":
      return isOver ? began(item.status === "failed" ? "Failed to edit" : "Edit", listIn(item.changes)[0]) : {};
    case "agent_message":
    case "error":
      return isOver ? said(item.text ?? item.message) : {};
    default:
      return {};
  }
}

export const readCodex = eventReader((event) => {
  if (event.type === "item.started" || event.type === "item.completed")
    return readItem(fieldsIn(event.item), event.type === "item.completed");
  // An `error` may be followed by another try.
  if (event.type !== "turn.failed") return said(event.message);
  const message = stringIn(fieldsIn(event.error).message);
  if (RATE_LIMIT.test(message)) return { obstacle: "rate limit" };
  return SIGNED_OUT.test(message) ? { obstacle: "signed out" } : {};
});
