import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Era } from "../clients/client.js";
import { type Endpoint, HttpClient } from "../clients/http-client.js";
import { StdioClient } from "../clients/stdio-client.js";
import { peerProgram } from "../downloads.js";
import type { Stage } from "../stage.js";
import { Program } from "./program.js";

const TOKEN = "a-token-for-the-benchmark";
/** Options for Baton's Node, such as `--cpu-prof`. */
const NODE_OPTIONS = process.env.BENCH_NODE_OPTIONS?.split(" ") ?? [];

export class HttpServer {
  constructor(
    private readonly stage: Stage,
    readonly program: Program,
    readonly endpoint: Endpoint,
  ) {}

  /** It has not shaken hands yet. */
  newClient(era?: Era, label?: string): HttpClient {
    const client = new HttpClient(this.endpoint, era, label);
    this.stage.defer(() => client.drop());
    return client;
  }

  clients(amount: number, era?: Era): Promise<HttpClient[]> {
    return Promise.all(Array.from({ length: amount }, () => this.client(era)));
  }

  client(era?: Era, label?: string): Promise<HttpClient> {
    return this.newClient(era, label).connect();
  }
}

/** The built server with its default settings, but for the rate limit. */
function startBaton(stage: Stage, args: readonly string[], stateFolder: string, settings = {}): Program {
  const env = { STATE_DIR: stateFolder, AUTH_TOKEN: TOKEN, PORT: "0", RATE_LIMIT: "0", ...settings };
  return new Program(stage, [...NODE_OPTIONS, resolve("dist/main.js"), "--env-file=/dev/null", ...args], env);
}

export async function batonOverHttp(stage: Stage, root: string, settings = {}): Promise<HttpServer> {
  const program = startBaton(stage, [root], stage.folder(), settings);
  return new HttpServer(stage, program, { port: await program.port(), headers: { authorization: `Bearer ${TOKEN}` } });
}

export function batonOverStdio(stage: Stage, root: string, stateFolder = stage.folder()): Promise<StdioClient> {
  return new StdioClient(startBaton(stage, [root, "--stdio"], stateFolder)).shakeHands();
}

export function peerOverStdio(stage: Stage, root: string): Promise<StdioClient> {
  return new StdioClient(new Program(stage, [peerProgram("mcp-server-filesystem"), root])).shakeHands();
}

export function backlogOverStdio(stage: Stage, root: string): Promise<StdioClient> {
  return new StdioClient(new Program(stage, [peerProgram("backlog"), "mcp", "start", "--cwd", root])).shakeHands();
}

/** The proxy cannot pick a port itself. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function bridgedPeer(stage: Stage, root: string): Promise<HttpServer> {
  const port = await freePort();
  const options = ["--host", "127.0.0.1", "--port", String(port), "--no-eventStore"];
  const peer = [process.execPath, peerProgram("mcp-server-filesystem"), root];
  const program = new Program(stage, [peerProgram("mcp-proxy"), ...options, "--", ...peer]);
  program.child.stdout.resume();
  const server = new HttpServer(stage, program, { port, headers: {} });
  const isUp = (): Promise<unknown> => server.client().catch(() => false);
  for (let tries = 0; !(await isUp()); tries++) {
    if (tries === 300) throw new Error(`The proxy does not answer: ${program.log}`);
    await setTimeout(100);
  }
  return server;
}

export async function bareExpress(stage: Stage, root: string): Promise<HttpServer> {
  const program = new Program(stage, [join(import.meta.dirname, "bare-express.js"), root]);
  return new HttpServer(stage, program, { port: await program.port(), headers: {} });
}
