import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Call } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { sha256, shortHash } from "../../../base/hash.js";
import { builtFile } from "../../../base/installation.js";
import { LIMITS } from "../../../base/limits.js";
import type { Environment } from "../../../base/process/environment.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import type { Job } from "../../run/jobs/job.js";
import type { Jobs } from "../../run/jobs/jobs.js";
import { QUICK_START } from "../../run/tests/java/javac.js";
import { type Confinement, makeScratch, type Sandbox } from "../../sandbox/sandbox.js";
import type { DebugListener } from "../debugger.js";
import { BridgeChannel } from "./channel.js";

const SOURCES = builtFile("execution/debug/java/bridge");
const JAVA_OPTIONS = [QUICK_START, "-XX:+UseSerialGC", "-Xmx256m"];
const JAVAC_OPTIONS = [`-J${QUICK_START}`, "--release", "17", "-encoding", "UTF-8", "-proc:none", "-implicit:none"];

export interface BridgeParts {
  readonly sandbox: Sandbox;
  readonly jobs: Jobs;
  /** Where the bridge's classes are kept between runs. */
  readonly bridgeFolder: string;
  /** With a PATH on which no agent can have put a `java`, since a bridge that attaches has the host's network. */
  readonly jdk: Environment;
}

export interface BridgeRequest {
  readonly title: string;
  readonly confinement: Confinement & { readonly cwd: CheckedPath };
  readonly listener: DebugListener;
}

export interface RunningBridge {
  readonly job: Job;
  readonly channel: BridgeChannel;
  /** A host folder of its own, which it may write to. */
  readonly scratch: string;
  readonly ended: Promise<void>;
}

/**
 * Starts the Java program in ./bridge, which drives a JVM through the JDK's debug interface. It runs as a job, so that
 * it is bounded and what its program changes is recorded, as for a command.
 */
export async function startBridge(parts: BridgeParts, call: Call, request: BridgeRequest): Promise<RunningBridge> {
  const { title, confinement, listener } = request;
  const compiled = await compiledBridge(parts, call.signal);
  const scratch = await makeScratch();
  try {
    // A copy, since the sandbox hides the state folder.
    const classes = join(scratch.folder, "bridge");
    await cp(compiled, classes, { recursive: true });
    const environment = parts.jdk;
    const invocation = { program: "java", args: [...JAVA_OPTIONS, "-cp", classes, "baton.debug.Main"], environment };
    let onChannel: (channel: BridgeChannel) => void;
    const opened = new Promise<BridgeChannel>((resolve) => (onChannel = resolve));
    const job = await parts.jobs.start(call, {
      title,
      cwd: confinement.cwd,
      timeoutSeconds: LIMITS.commandMaxSeconds,
      async work(execute) {
        await execute(invocation, {
          ...confinement,
          writable: [scratch.folder],
          takeStdio: (input, output) => onChannel(new BridgeChannel(input, output, listener)),
        });
        return undefined;
      },
    });
    const channel = await Promise.race([opened, job.ended.then(() => Promise.reject(explainEnd(job)))]);
    const ended = job.ended.then(() => channel.close(explainEnd(job))).then(() => scratch.remove());
    return { job, channel, scratch: scratch.folder, ended };
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}

/** The folder of the bridge's classes. It is named by the hash of the sources, and appears atomically. */
async function compiledBridge(parts: BridgeParts, signal: AbortSignal): Promise<string> {
  const sources = (await readdir(SOURCES)).toSorted().map((name) => join(SOURCES, name));
  const digest = sha256(Buffer.concat(await Promise.all(sources.map((source) => readFile(source)))));
  const classes = join(parts.bridgeFolder, `bridge-${shortHash(digest)}`);
  if (existsSync(classes)) return classes;

  await mkdir(parts.bridgeFolder, { recursive: true });
  const [scratch, draft] = await Promise.all([makeScratch(), mkdtemp(`${classes}-`)]);
  try {
    await cp(SOURCES, join(scratch.folder, "sources"), { recursive: true });
    await compile(parts, scratch.folder, signal);
    await cp(join(scratch.folder, "classes"), draft, { recursive: true });
    await rename(draft, classes).catch((error: unknown) => {
      // Another session may have been quicker.
      if (!existsSync(classes)) throw error;
    });
    return classes;
  } finally {
    await Promise.all([scratch.remove(), rm(draft, { recursive: true, force: true })]);
  }
}

async function compile(parts: BridgeParts, folder: string, signal: AbortSignal): Promise<void> {
  const sources = join(folder, "sources");
  const files = (await readdir(sources)).map((name) => join(sources, name));
  // With no class path of its own, javac would look in the workspace.
  const args = [...JAVAC_OPTIONS, "-cp", sources, "-d", join(folder, "classes"), ...files];
  const environment = parts.jdk;
  const confinement = { environment, writable: [folder], readOnlyWorkspace: true, signal };
  const { child, exited } = await parts.sandbox.start("javac", args, confinement);
  child.stdout.resume();
  const [complaints, { exitCode }] = await Promise.all([child.stderr.toArray(), exited]);
  signal.throwIfAborted();
  if (exitCode === 0) return;
  throw new BatonError(
    "UNAVAILABLE",
    "The debugger needs a JDK of version 17 or later, and javac is missing or older.",
    "Ask the owner to install one on the server's PATH.",
    { cause: new Error(complaints.join("")) },
  );
}

function explainEnd(job: Job): Error {
  const { error, stoppedFor } = job.result ?? {};
  const reason = stoppedFor === undefined ? "" : ` ${job.explainStop(stoppedFor)}`;
  const cause = new Error(job.output.lastLine());
  return error ?? new BatonError("UNAVAILABLE", `The debugger has ended.${reason}`, "Start a new session.", { cause });
}
