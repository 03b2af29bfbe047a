// Finds a client's program and the user's settings for it, and makes the environment that it runs in.
import { copyFile, mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, type ParseError } from "jsonc-parser";
import { isObject } from "../../../base/collections.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { exists } from "../../../base/host-files.js";
import { type Environment, essentialEnvironment } from "../../../base/process/environment.js";
import { findProgram } from "../../../base/process/find-program.js";
import { type Completed, runProgram } from "../../../base/process/run-program.js";
import { systemCode } from "../../../base/system-errors.js";
import { decodeText } from "../../../base/text/encoding.js";
import type { Fields } from "../../connect/dialects.js";
import { isOlder } from "../../doctor/version.js";
import type { BuildHost } from "../client.js";

export interface Product {
  readonly title: string;
  readonly command: string;
  readonly npmPackage: string;
  /** The oldest version whose confinement was tested. An older one may ignore a setting without a word. */
  readonly oldest: string;
  /** The names of its own variables, such as its API key. */
  readonly variables: RegExp;
}

/** A client as this machine has it. Each adds what it has read of the user's settings. */
export interface InstalledClient {
  readonly host: BuildHost;
  readonly program: string;
  readonly environment: Environment;
}

const NETWORK = /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA)$/i;
const LOOPBACK = "127.0.0.1,localhost";
const ANSWER_MS = 60_000;

export const fieldsIn = (value: unknown): Fields => (isObject(value) ? value : {});

export const pick = <T>(fields: Readonly<Record<string, T>>, isKept: (name: string) => boolean): Record<string, T> =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => isKept(name)));

export function environmentFor({ variables }: Product, { environment, passedVariables }: BuildHost): Environment {
  // The run's token must not go to a proxy.
  const direct = [environment.no_proxy ?? environment.NO_PROXY, LOOPBACK].filter(Boolean).join();
  return {
    ...essentialEnvironment(environment, NETWORK),
    ...pick(environment, (name) => variables.test(name) || passedVariables.includes(name)),
    NO_PROXY: direct,
    no_proxy: direct,
  };
}

/** The variables that a client gets and its commands must not: the run's token, and those that match. */
export function secretsOf({ host, environment }: InstalledClient, ...patterns: RegExp[]): string[] {
  const isSecret = (name: string): boolean =>
    patterns.some((pattern) => pattern.test(name)) && !host.passedVariables.includes(name);
  return ["BATON_TOKEN", ...Object.keys(environment).filter(isSecret)];
}

/** Runs a command that answers by itself, in a folder that no agent writes to. */
export function query(program: string, args: readonly string[], environment: Environment): Promise<Completed> {
  return runProgram(program, args, { cwd: "/", environment, signal: AbortSignal.timeout(ANSWER_MS) });
}

export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "baton-client-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function findClient(product: Product, environment: Environment): Promise<string> {
  const { title, command, npmPackage, oldest } = product;
  const unusable = (problem: string, verb: string): BatonError =>
    new BatonError("UNAVAILABLE", problem, `${verb} it, as with \`npm install -g ${npmPackage}@latest\`.`);
  const program = await findProgram(command, environment);
  if (program === undefined) throw unusable(`${title} is not installed: the PATH has no ${command}.`, "Install");
  const { stdout, stderr, exitCode } = await query(program, ["--version"], environment);
  const version = /\d+\.\d+\.\d+/.exec(stdout.toString())?.[0];
  if (exitCode !== 0 || version === undefined)
    throw unusable(`${program} does not tell its version. ${stderr.trim().split("\n", 1)[0]}`.trim(), "Reinstall");
  if (isOlder(version, oldest))
    throw unusable(`${title} ${version} is too old: builders need ${oldest} or later.`, "Update");
  return program;
}

export const signedOut = ({ title }: Product, fix: string): BatonError =>
  new BatonError("UNAVAILABLE", `${title} is signed out.`, fix);

/** Empty if there is no such file. */
export async function readSettingsText(file: string): Promise<string> {
  try {
    return decodeText(await readFile(file))?.text ?? "";
  } catch (error) {
    if (systemCode(error) === "ENOENT") return "";
    throw invalid(`${file} cannot be read: the system reported ${systemCode(error)}.`, "Mend it or move it away.");
  }
}

export async function readJsonSettings(file: string): Promise<Fields> {
  const errors: ParseError[] = [];
  const value: unknown = parse(await readSettingsText(file), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  if (errors.length > 0) throw invalid(`${file} is not valid JSON.`, "Mend it or move it away.");
  return fieldsIn(value);
}

/** Gives a run's own home the user's sign-in. It is linked where possible, so that a renewed token is the user's too. */
export async function shareFiles(names: readonly string[], from: string, to: string): Promise<void> {
  for (const name of names) {
    const [source, target] = [join(from, name), join(to, name)];
    if (await exists(source)) await symlink(source, target).catch(() => copyFile(source, target));
  }
}
