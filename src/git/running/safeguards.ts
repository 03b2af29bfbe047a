import { pathToFileURL } from "node:url";
import type { Environment } from "../../base/process/environment.js";
import type { GitConfig } from "./config.js";

export type Override = readonly [key: string, value: string];

/**
 * A path that cannot be a folder, so nothing lies below it. As a folder, Git for Windows would take /dev/null for
 * C:\dev\null, which may be in the workspace.
 */
const NO_FOLDER = process.platform === "win32" ? process.execPath : "/dev/null";

/** Switches off whatever would start a program, reach another repository, or change the output that is parsed. */
const ALWAYS: readonly Override[] = Object.entries({
  "core.hooksPath": NO_FOLDER,
  // Git before 2.36 would take "false" for the name of a program.
  "core.fsmonitor": "",
  "core.askPass": "",
  "core.quotePath": "false",
  // Without this, Git for Windows fails on a path of over 260 characters, which Node writes without complaint.
  "core.longpaths": "true",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "submodule.recurse": "false",
  "diff.ignoreSubmodules": "dirty",
  "diff.autoRefreshIndex": "true",
  "diff.suppressBlankEmpty": "false",
  "diff.orderFile": "/dev/null",
  "log.showSignature": "false",
  "log.follow": "false",
  "merge.renormalize": "false",
  "push.gpgSign": "false",
  "color.ui": "false",
  "i18n.commitEncoding": "UTF-8",
  "i18n.logOutputEncoding": "UTF-8",
});

/** A checkout must not download from wherever a .lfsconfig in the workspace points. It leaves the pointer instead. */
const LFS_OFFLINE: readonly Override[] = [
  ["lfs.url", pathToFileURL(NO_FOLDER).href],
  ["lfs.skipDownloadErrors", "true"],
];

/** Keeps out of a task's worktree the files that were left out of it. Storing these would change the user's configuration. */
export const SPARSE: readonly Override[] = [
  ["core.sparseCheckout", "true"],
  ["core.sparseCheckoutCone", "false"],
  ["index.sparse", "false"],
];

/** Git looks at the files of its index on many threads, unless it is given this. */
export const ONE_THREAD: readonly Override[] = [["core.preloadIndex", "false"]];

export interface Safeguards {
  readonly overrides: readonly Override[];
  /** The filters that run. */
  readonly filters: ReadonlySet<string>;
  /** Whether the configuration has a filter that was switched off. */
  readonly skipsFilters: boolean;
  readonly skippedMergeDrivers: readonly string[];
  /** Whether git may start a filter or merge driver that the operator listed. Git does not stop those when it is stopped. */
  readonly runsListedPrograms: boolean;
}

/** @param listed The filters and merge drivers that the operator allows. */
export function safeguardsFor(config: GitConfig, listed: readonly string[], lfs: string | undefined): Safeguards {
  const configured = config.subsections("filter");
  const filters = new Set(configured.filter((name) => listed.includes(name) && name !== "lfs"));
  // Extensions and custom transfers make LFS start other programs, so the operator must list `lfs` like any filter.
  const lfsIsPlain = !config.keys().some((key) => /^lfs\.(extension|customtransfer)\./i.test(key));
  const overrides = [...ALWAYS];
  if (lfs !== undefined && (lfsIsPlain || listed.includes("lfs"))) {
    filters.add("lfs");
    const program = `'${lfs.replaceAll("'", String.raw`'\''`)}'`;
    // With exec, no shell stands between git and LFS, so git passes a signal on to LFS itself.
    overrides.push(...filterOverrides("lfs", `exec ${program} filter-process`), ...LFS_OFFLINE);
  }

  const skipped = configured.filter((name) => !filters.has(name));
  const drivers = config.subsections("merge");
  const skippedMergeDrivers = drivers.filter((name) => !listed.includes(name));
  overrides.push(
    ...skipped.flatMap((name) => filterOverrides(name, "")),
    ...skippedMergeDrivers.map((name): Override => [`merge.${name}.driver`, "exit 1"]),
    ...config.subsections("hook").map((name): Override => [`hook.${name}.enabled`, "false"]),
  );
  const runsListedPrograms = listed.some((name) => filters.has(name) || drivers.includes(name));
  return { overrides, filters, skipsFilters: skipped.length > 0, skippedMergeDrivers, runsListedPrograms };
}

function filterOverrides(name: string, process: string): Override[] {
  return [
    [`filter.${name}.clean`, ""],
    [`filter.${name}.smudge`, ""],
    [`filter.${name}.process`, process],
    [`filter.${name}.required`, String(process !== "")],
  ];
}

/** Unlike `-c`, these variables keep key and value apart, whatever characters a driver's name has. */
export function overrideEnvironment(overrides: readonly Override[]): Environment {
  const environment: Record<string, string> = { GIT_CONFIG_COUNT: String(overrides.length) };
  for (const [index, [key, value]] of overrides.entries()) {
    environment[`GIT_CONFIG_KEY_${index}`] = key;
    environment[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return environment;
}
