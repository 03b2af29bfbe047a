import * as z from "zod";
import { messageOf } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Address } from "../../execution/debug/debugger.js";
import { matcherFor } from "../../files/workspace/globs.js";
import { boolean, hostPath, integer, listOf, oneOf } from "./setting.js";

function variableName(value: string): string {
  if (!/^[A-Za-z_]\w*$/.test(value)) throw new Error("must list names of variables, such as CI,DATABASE_URL");
  if (/^(AUTH|TUNNEL)_TOKEN$/i.test(value)) throw new Error(`must not pass on ${value}, which is Baton's own secret`);
  return value;
}

export const RUN_SETTINGS = {
  runSandbox: {
    variable: "RUN_SANDBOX",
    about: "With off, commands have all the rights of the server. Only for a container that holds nothing else.",
    parse: oneOf(["on", "off"]),
    fallback: "on",
  },
  runNetwork: {
    variable: "RUN_NETWORK",
    about: "Let commands use the network, this machine's own ports included.",
    parse: boolean,
    fallback: "false",
  },
  runOnlyScripts: {
    variable: "RUN_ONLY_SCRIPTS",
    about: "Let agents run only the scripts named in the configuration file. TRUST_WORKSPACE still runs builds.",
    parse: boolean,
    fallback: "false",
  },
  runReadable: {
    variable: "RUN_READABLE",
    about: "More folders that commands may read, such as ~/.cargo/bin,~/.rustup.",
    parse: listOf(hostPath),
    fallback: "",
  },
  runWritable: {
    variable: "RUN_WRITABLE",
    about: "More folders that commands may write, such as ~/.m2/repository. A further project needs --share-writable.",
    parse: listOf(hostPath),
    fallback: "",
  },
  runVariables: {
    variable: "RUN_ENV",
    about: "Names of the server's environment variables that commands get.",
    parse: listOf(variableName),
    fallback: "",
  },
  runWaitSeconds: {
    variable: "RUN_WAIT_SECONDS",
    about: "How long a call waits for a command before it answers with a processId. Lower it for an impatient client.",
    parse: integer(1, LIMITS.callSeconds - 5),
    fallback: "40",
  },
  runMaxProcesses: {
    variable: "RUN_MAX_PROCESSES",
    about: "How many processes one command may have at a time.",
    parse: integer(8, 100_000),
    fallback: "512",
  },
} as const;

const glob = z.string().superRefine((value, context) => {
  try {
    matcherFor([value]);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error).replace(/\.$/, "") });
  }
});

/** A list, or its one item alone. */
const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item).min(1).optional());

const commandLine = z.string().trim().min(1);

const script = z.preprocess(
  (value) => (typeof value === "string" ? { command: value } : value),
  z.strictObject({
    command: commandLine,
    timeoutSeconds: z.int().min(1).max(LIMITS.commandMaxSeconds).optional(),
    network: z.boolean().default(false),
  }),
);

const hook = z.strictObject({
  name: z.string().min(1).optional(),
  command: commandLine,
  glob: oneOrMore(glob),
  timeoutSeconds: z.number().positive().max(LIMITS.hookMaxSeconds).default(10),
  sandbox: z.boolean().default(true),
});

const hooks = z.array(hook).default([]);
const jars = oneOrMore(z.string().min(1).transform(hostPath));

export const RUN_CONFIG = {
  scripts: z.record(z.string().regex(/^\w[\w:.-]*$/), script).default({}),
  hooks: z.strictObject({ format: hooks, beforeChange: hooks, afterChange: hooks, beforeCommit: hooks }).prefault({}),
  java: z
    .strictObject({
      build: z.enum(["maven", "gradle"]).optional(),
      junit: jars,
      jacoco: jars,
      libraries: jars,
      mavenRepository: z.string().min(1).transform(hostPath).optional(),
    })
    .prefault({}),
};

function address(value: string): Address {
  const [, host, port] = /^([\w.-]+|\[[\da-f:]+\]):(\d{1,5})$/.exec(value.toLowerCase()) ?? [];
  if (host !== undefined && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new Error("must list hosts with their ports, such as 127.0.0.1:5005");
}

export const DEBUG_SETTINGS = {
  debugAddresses: {
    variable: "DEBUG_ATTACH",
    about: "The addresses that the debugger may attach to, such as 127.0.0.1:5005. A builder can run any code there.",
    parse: listOf(address),
    fallback: "",
  },
  debugIdleSeconds: {
    variable: "DEBUG_IDLE_SECONDS",
    about: "How long a debug session lasts without a call.",
    parse: integer(60),
    fallback: "900",
  },
} as const;
