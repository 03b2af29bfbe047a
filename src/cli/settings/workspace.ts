import { encodingNamed } from "../../base/text/codecs.js";
import { matcherFor } from "../../files/workspace/globs.js";
import type { MountSetting } from "../../files/workspace/mounts.js";
import { TOOLSET_NAMES } from "../../tools/tool.js";
import { boolean, hostPath, integer, listOf, oneOf } from "./setting.js";

function mount(value: string): MountSetting {
  const [, name, folder, mode] = /^([\p{L}\p{N}][\p{L}\p{N}_.-]*)=(.+?)(?::(ro|rw))?$/iu.exec(value) ?? [];
  if (name === undefined || folder === undefined) throw new Error("must look like docs=/srv/docs:ro,data=/srv/data");
  return { name, folder: hostPath(folder), readOnly: mode?.toLowerCase() === "ro" };
}

function mounts(value: string): MountSetting[] {
  const all = listOf(mount)(value);
  if (new Set(all.map(({ name }) => name.toLowerCase())).size < all.length) throw new Error("uses a name twice");
  return all;
}

function furtherProject(value: string): { name?: string; folder: string } {
  const [, name, folder] = /^([^=]+?)\s*=\s*(.+)$/.exec(value) ?? [];
  if (name === undefined || folder === undefined) throw new Error("must look like web=/srv/web,api=/srv/api");
  return { name, folder: hostPath(folder) };
}

export function globs(value: string): string[] {
  const all = listOf((glob) => glob)(value);
  if (all.some((glob) => glob.startsWith("!"))) throw new Error("cannot exclude with !, so list only what it covers");
  try {
    matcherFor(all);
  } catch {
    throw new Error("holds a glob that is too complex");
  }
  return all;
}

function encoding(value: string): string {
  const name = encodingNamed(value);
  if (name === undefined) throw new Error("must name an encoding, such as windows-1252, shift_jis, gbk or big5");
  return name;
}

const USUAL_TOOLSETS = "files,git,handoff";

export const WORKSPACE_SETTINGS = {
  root: { variable: "WORKSPACE_ROOT", about: "The folder to serve.", parse: hostPath, fallback: "./workspace" },
  stateFolder: {
    variable: "STATE_DIR",
    about: "Where the journal, tokens and audit of this one server go. By default, in your user's state folder.",
    parse: hostPath,
  },
  furtherProjects: {
    variable: "PROJECTS",
    about: "Further projects, as web=/srv/web,api=/srv/api. With STATE_DIR set, their state lies below it.",
    parse: listOf(furtherProject),
    fallback: "",
  },
  projectIdleSeconds: {
    variable: "PROJECT_IDLE_SECONDS",
    about: "How long a further project stays open after its last call.",
    parse: integer(1, 604_800),
    fallback: "300",
  },
  toolsets: {
    variable: "TOOLSETS",
    about: `Any of ${TOOLSET_NAMES.join(", ")}; or basic for just nine file and git tools. A + before the list adds to the default.`,
    parse: (value: string) => listOf(oneOf([...TOOLSET_NAMES, "basic"]))(value.replace(/^\+/, `${USUAL_TOOLSETS},`)),
    fallback: USUAL_TOOLSETS,
  },
  readOnly: { variable: "READ_ONLY", about: "Serve only the tools that read.", parse: boolean, fallback: "false" },
  strictEdits: {
    variable: "STRICT_EDITS",
    about: "Refuse, and not only warn of, any edit that keeps under a fifth of a file, unless it has force.",
    parse: boolean,
    fallback: "false",
  },
  mounts: {
    variable: "MOUNTS",
    about: "Other folders to show under top-level names, such as docs=/srv/docs:ro.",
    parse: mounts,
    fallback: "",
  },
  protectedPaths: {
    variable: "PROTECTED_PATHS",
    about: "Globs to close to every tool, as secret files are.",
    parse: globs,
    fallback: "",
  },
  allowedSecrets: {
    variable: "ALLOWED_SECRETS",
    about: "Globs to open although their names look secret, such as test/keys/*.pem.",
    parse: globs,
    fallback: "",
  },
  ignoredPaths: {
    variable: "IGNORED_PATHS",
    about: "Globs that listing and search leave out, besides those in ignore files.",
    parse: globs,
    fallback: "",
  },
  logLevel: {
    variable: "LOG_LEVEL",
    about: "How much goes to standard error: debug, info, warn, error or silent.",
    parse: oneOf(["trace", "debug", "info", "warn", "error", "fatal", "silent"]),
    fallback: "info",
  },
  defaultEncoding: {
    variable: "DEFAULT_ENCODING",
    about: "The encoding of files that are neither UTF-8 nor UTF-16, such as windows-1252.",
    parse: encoding,
  },
} as const;
