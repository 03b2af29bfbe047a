import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { boolean, hostPath, integer } from "./setting.js";

export const CODE_SETTINGS = {
  trustWorkspace: {
    variable: "TRUST_WORKSPACE",
    about:
      "Let language servers import the project's build, which runs the project's code, even with RUN_ONLY_SCRIPTS.",
    parse: boolean,
    fallback: "false",
  },
  codeOffline: {
    variable: "CODE_OFFLINE",
    about: "Import builds with no network, from the dependencies that are already on this machine.",
    parse: boolean,
    fallback: "true",
  },
  codeIdleSeconds: {
    variable: "CODE_IDLE_SECONDS",
    about: "How long a language server may go unused before it is stopped.",
    parse: integer(1, 604_800),
    fallback: "900",
  },
  codeWaitSeconds: {
    variable: "CODE_WAIT_SECONDS",
    about: "How long a call waits for a language server that is indexing before it says so.",
    parse: integer(0, LIMITS.callSeconds - 10),
    fallback: "30",
  },
  codeCheckSeconds: {
    variable: "CODE_CHECK_SECONDS",
    about: "How long a write waits for a running language server to report new errors. 0 is off.",
    parse: integer(0, 30),
    fallback: "3",
  },
  setupFolder: {
    variable: "SETUP_DIR",
    about: "Where `baton setup` installs its tools, and Baton finds them. By default, in the user's cache folder.",
    parse: hostPath,
  },
} as const;

const place = z.string().min(1).transform(hostPath);
const places = z.array(place).default([]);
const json = z.record(z.string(), z.unknown());

const other = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  extensions: z.array(z.string().regex(/^\.\w+$/, 'must be an ending such as ".go"')).min(1),
  buildFiles: z.array(z.string().min(1)).default([]),
  readable: places,
  needsTrust: z.boolean().default(true),
  initializationOptions: json.optional(),
  settings: json.default({}),
});

export const CODE_CONFIG = {
  languageServers: z
    .strictObject({
      java: z
        .strictObject({
          home: place.optional(),
          toolingJdk: place.optional(),
          projectJdks: places,
          excludedModules: z.array(z.string().regex(/^[^*|]+$/, "must be a folder, not a glob")).default([]),
          classpath: places,
          mavenSettings: place.optional(),
          gradleHome: place.optional(),
          gradleUserHome: place.optional(),
          heapMegabytes: z.int().min(256).default(2048),
        })
        .prefault({}),
      typescript: z.strictObject({ home: place.optional() }).prefault({}),
      python: z.strictObject({ home: place.optional(), interpreter: place.optional() }).prefault({}),
      others: z.record(z.string().regex(/^(?!(java|typescript|python)$)[a-z][a-z\d-]*$/), other).default({}),
    })
    .prefault({}),
};
