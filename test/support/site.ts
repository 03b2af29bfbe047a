import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Role } from "../../src/base/caller.js";
import { type Clock, systemClock } from "../../src/base/clock.js";
import { essentialEnvironment } from "../../src/base/process/environment.js";
import { Store } from "../../src/base/store/store.js";
import { Tokens } from "../../src/server/auth/tokens.js";
import { connectOverHttp, type Era } from "./client.js";
import { type Files, Folder, placeOnTestDisk, temporaryFolder } from "./folder.js";

export const MAIN = join(import.meta.dirname, "../../dist/main.js");
export const OWNER_TOKEN = "the-owners-token-in-tests";

export interface SiteOptions {
  files?: Files;
  /** Settings. `undefined` removes one that the harness sets, such as AUTH_TOKEN. */
  env?: Record<string, string | undefined>;
  /** The content of the configuration file. */
  config?: object;
  clock?: Clock;
  /** Serves the folder and state of this earlier server, with its tokens, in place of new ones. */
  beside?: Site;
}

export interface ConnectOptions {
  /** With neither role nor name, the client is the owner. One name always stands for one token. */
  role?: Role;
  name?: string;
  paths?: string[];
  token?: string;
  /** Sent as X-Agent-Name. */
  agent?: string;
  era?: Era;
}

/** A workspace with its own state and home folders, so that a test sees nothing of the user's. */
export class Site extends Folder {
  /** Holds `workspace`, `state` and `home`. Whatever a test puts here is outside the root. */
  readonly outside: Folder;
  readonly stateFolder: string;
  readonly env: Record<string, string>;
  readonly clock: Clock;
  readonly envFile: string;
  readonly configFile: string | undefined;
  /** The server's origin, once it listens. */
  origin = "";
  /** Where `command` runs. */
  cwd: string;
  private readonly tokens: Map<string, Promise<string>>;

  constructor({ files = {}, env, config, clock, beside }: SiteOptions = {}) {
    const outside = beside?.outside ?? temporaryFolder({ "home/": "", "empty.env": "" });
    super(outside.path("workspace"));
    if (beside === undefined) placeOnTestDisk(this.root);
    this.write(files);
    this.outside = outside;
    this.cwd = outside.root;
    this.tokens = beside?.tokens ?? new Map();
    this.clock = clock ?? beside?.clock ?? systemClock;
    this.stateFolder = outside.path("state");
    // Naming an empty file keeps a developer's own .env out of the tests.
    this.envFile = outside.path("empty.env");
    this.configFile = config
      ? outside.write({ "config.json": JSON.stringify(config) }).path("config.json")
      : beside?.configFile;
    const home = outside.path("home");
    const all = {
      ...(beside?.env ?? {
        ...essentialEnvironment(process.env, /^JAVA_HOME$/),
        HOME: home,
        USERPROFILE: home,
        XDG_CACHE_HOME: join(home, ".cache"),
        XDG_CONFIG_HOME: join(home, ".config"),
        XDG_STATE_HOME: join(home, ".state"),
        WORKSPACE_ROOT: this.root,
        STATE_DIR: this.stateFolder,
        AUTH_TOKEN: OWNER_TOKEN,
        PORT: "0",
        RATE_LIMIT: "0",
        LOG_LEVEL: "error",
      }),
      ...env,
    };
    this.env = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)) as any;
  }

  get url() {
    return `${this.origin}/mcp`;
  }

  /** The arguments for Node that run the built `baton` with this site's settings files. */
  nodeArguments(...args: string[]) {
    return [MAIN, "--env-file", this.envFile, ...(this.configFile ? ["--config", this.configFile] : []), ...args];
  }

  /** Runs the built `baton` with these arguments, to its end. */
  async command(...args: string[]) {
    const child = spawn(process.execPath, this.nodeArguments(...args), { env: this.env, cwd: this.cwd });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    const [exitCode] = await once(child, "close");
    return { ...output, exitCode };
  }

  async token({ role, name = role, paths }: ConnectOptions = {}): Promise<string> {
    if (name === undefined) return this.env.AUTH_TOKEN ?? this.withTokens((tokens) => tokens.ownerSecret());
    const create = () => this.withTokens((tokens) => tokens.create({ name, role: role ?? "builder", paths }));
    if (!this.tokens.has(name)) this.tokens.set(name, create());
    return this.tokens.get(name)!;
  }

  /** A real client over HTTP. */
  async connect(options: ConnectOptions = {}) {
    const headers = {
      Authorization: `Bearer ${options.token ?? (await this.token(options))}`,
      ...(options.agent && { "X-Agent-Name": options.agent }),
    };
    return connectOverHttp(this.url, options.era ?? 2025, headers);
  }

  protected async withTokens<T>(work: (tokens: Tokens) => T) {
    const store = await Store.open(this.stateFolder);
    try {
      return work(new Tokens({ store, clock: this.clock, settings: { ownerToken: undefined } }));
    } finally {
      await store.close();
    }
  }
}
