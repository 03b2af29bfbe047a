import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { loadSettings } from "../../src/cli/settings/settings.js";
import { createLogger, openCore } from "../../src/cli/wiring/core.js";
import { type HttpServer, serveHttp } from "../../src/cli/wiring/http.js";
import { openServer, type Server } from "../../src/cli/wiring/server.js";
import type { Tokens } from "../../src/server/auth/tokens.js";
import { cleanUp } from "./clean-up.js";
import { Site, type SiteOptions } from "./site.js";

export interface SpawnOptions extends SiteOptions {
  /** Arguments for `baton`. */
  args?: string[];
  /** Options for Node, such as `--import` of a file that injects a fault. */
  nodeOptions?: string[];
  /** A program and its arguments, which becomes Node with other rights. */
  launcher?: string[];
}

/** The source, served in the test's own process: quick, and with a clock that the test can move. */
export class LocalBaton extends Site {
  /** The opened parts, for a test that must reach past the protocol. */
  inside!: Server;
  server: HttpServer | undefined;

  /** Opens the folder and its store, and no more. */
  openCore() {
    const { envFile, configFile } = this;
    const port = this.origin === "" ? undefined : new URL(this.origin).port;
    const settings = loadSettings({ flags: { PORT: port }, environment: this.env, envFile, configFile });
    return openCore(settings, this.clock, createLogger(settings.logLevel));
  }

  async start(noAuth = false) {
    this.inside = await openServer(await this.openCore());
    this.server = await serveHttp(this.inside, { noAuth }).catch(async (error) => {
      await this.inside.close();
      throw error;
    });
    this.origin = this.server.address.local;
  }

  async stop() {
    const { server } = this;
    this.server = undefined;
    if (server === undefined) return;
    await server.close();
    await this.inside.close();
  }

  /** Comes back on the same port, so that clients can carry on. */
  async restart() {
    await this.stop();
    await this.start();
  }

  protected override async withTokens<T>(work: (tokens: Tokens) => T) {
    return this.server ? work(this.server.tokens) : super.withTokens(work);
  }
}

/** The built server as a process of its own, as a user starts it. */
export class SpawnedBaton extends Site {
  child!: ChildProcess;
  /** Resolves to the exit code, or null after a signal. */
  exited!: Promise<number | null>;
  stdout = "";
  stderr = "";

  constructor(private readonly options: SpawnOptions) {
    super(options);
  }

  async start({ args = [], nodeOptions = [] }: SpawnOptions = this.options) {
    const env = { ...this.env, ...(this.origin && { PORT: new URL(this.origin).port }) };
    const [program, ...before] = [...(this.options.launcher ?? []), process.execPath];
    const child = spawn(program, [...before, ...nodeOptions, ...this.nodeArguments(...args)], { env });
    this.child = child;
    this.stdout = this.stderr = "";
    this.exited = once(child, "close").then(([code]) => code);
    child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.origin = await new Promise((resolve, reject) => {
      child.stdout.setEncoding("utf8").on("data", (text) => {
        const origin = /(http:\/\/127\.0\.0\.1:\d+)\/mcp/.exec((this.stdout += text))?.[1];
        if (origin) resolve(origin);
      });
      void this.exited.then((code) => reject(new Error(`Baton exited with ${code}: ${this.stderr}`)));
    });
  }

  stop() {
    return this.kill("SIGTERM");
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    this.child.kill(signal);
    return this.exited;
  }

  /** Comes back on the same port, so that clients can carry on. Other options replace the first ones. */
  async restart(options?: Pick<SpawnOptions, "args" | "nodeOptions">) {
    await this.stop();
    await this.start(options);
  }
}

/** Everything is stopped and removed at the end of the test, or of the file when started in `beforeAll`. */
export async function startBaton(options: SiteOptions & { noAuth?: boolean } = {}) {
  const baton = new LocalBaton(options);
  cleanUp(() => baton.stop());
  await baton.start(options.noAuth);
  return baton;
}

/** Needs `npm run build`, which `npm test` does. */
export async function spawnBaton(options: SpawnOptions = {}) {
  const baton = new SpawnedBaton(options);
  cleanUp(() => baton.stop());
  await baton.start();
  return baton;
}
