import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { condaPackages } from "../../scripts/outside-tools.js";
import { cleanUp } from "../support/clean-up.js";
import { hasProgram } from "../support/programs.js";

export const PROJECT = join(import.meta.dirname, "../..");

const FROM_CONDA = [
  "kustomize",
  "kubernetes-server",
  "kubernetes-client",
  "etcd",
  "traefik",
  "actionlint",
  "docker-compose",
];

/** From the PATH, or else from conda-forge. */
export const program = (name: string) =>
  hasProgram(name) ? name : join(condaPackages("conda", FROM_CONDA), "bin", name);

/** The output of a program that must succeed. */
export async function run(command: string, args: string[], options = {}) {
  return (await promisify(execFile)(command, args, { cwd: PROJECT, maxBuffer: 2 ** 26, ...options })).stdout;
}

/** Starts a server, waits until `isReady` stops throwing, and stops it after the test. */
export async function serve(command: string, args: string[], isReady: () => Promise<unknown>, options = {}) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const ended = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  cleanUp(() => (child.kill("SIGKILL"), ended));
  await Promise.race([
    vi.waitFor(isReady, { timeout: 120_000, interval: 250 }),
    ended.then(() => Promise.reject(new Error(`${command} ended early:\n${output.slice(-3_000)}`))),
  ]);
  return { ended };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as any;
  await once(server.close(), "close");
  return port as number;
}

export async function demandOk(url: string) {
  const { status } = await fetch(url, { signal: AbortSignal.timeout(2_000) });
  if (status !== 200) throw new Error(`${url} gave ${status}`);
}
