import { readdir } from "node:fs/promises";
import { BatonError } from "../base/errors.js";
import { byPath } from "../base/paths.js";
import type { GitContext } from "./context.js";
import { HiddenFiles } from "./hidden.js";
import { respelledFiles, withRespellings } from "./respellings.js";
import { batchFrom } from "./running/batches.js";
import { wasDenied } from "./running/failures.js";
import { fieldsOf } from "./running/runner.js";
import { ONE_THREAD } from "./running/safeguards.js";
import { filterNotes, unfilteredAmong } from "./skipped.js";
import type { FileStatus, RawStatus, Status, StatusEntry, StatusKind } from "./types.js";

const OPERATIONS: readonly (readonly [marker: string, operation: string])[] = [
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["BISECT_LOG", "bisection"],
];

// A submodule's own changes are not looked for: that would run git there, under settings that were not examined.
const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--ignore-submodules=dirty"];

/** By a record's first character, how many fields precede its path. */
const FIELDS_BEFORE_PATH: Readonly<Record<string, number>> = { "?": 1, "1": 8, "2": 9, u: 10 };

function stateOf(record: string): StatusKind {
  if (record[0] === "?") return "untracked";
  if (record[0] === "u") return "conflicted";
  const letters = record.slice(2, 4);
  if (letters.includes("D")) return "deleted";
  if (letters.includes("R")) return "renamed";
  return letters.includes("A") ? "added" : "modified";
}

function pathOf(record: string): string {
  let start = 0;
  for (let left = FIELDS_BEFORE_PATH[record[0] ?? ""] ?? 0; left > 0; left--) start = record.indexOf(" ", start) + 1;
  return record.slice(start);
}

export interface StatusQuery {
  readonly renames?: boolean;
  /** Lets it leave out all other files, which spares a look at each. */
  readonly names?: readonly string[];
  /** Whether to give `upstream`, for which git walks every commit that is not pushed. */
  readonly upstream?: boolean;
  /** Whether to give `ignored`. */
  readonly ignored?: boolean;
}

/** Also names what the caller may not read, so it must not reach a reply. */
export async function readStatus(git: GitContext, { names = [], ...query }: StatusQuery = {}): Promise<RawStatus> {
  const files = names.map((path) => ({ path }));
  const canNarrow =
    batchFrom(files, 0).length === names.length && !git.workspace.mounts.ignoresCase(git.location.folder);
  const [raw, respelled] = await Promise.all([
    statusOfGit(git, canNarrow ? { ...query, names } : query),
    respelledFiles(git),
  ]);
  return { ...raw, entries: withRespellings(raw.entries, respelled) };
}

/** As git itself has it, which on a disk that ignores letter case is blind to a change of case. */
export async function statusOfGit(
  git: GitContext,
  { renames, names = [], upstream, ignored }: StatusQuery = {},
): Promise<RawStatus> {
  const options = [renames ? "--find-renames" : "--no-renames", upstream ? "--ahead-behind" : "--no-ahead-behind"];
  if (ignored) options.push("--ignored=matching");
  const [result, markers] = await Promise.all([
    git.succeed([...STATUS, ...options, ...git.only(...names)], { overrides: names.length > 0 ? ONE_THREAD : [] }),
    readdir(git.info.gitDir),
  ]);
  const headers = new Map<string, string>();
  const entries: StatusEntry[] = [];
  const ignoredNames: string[] = [];
  const rest = fieldsOf(result.stdout).values();
  for (const record of rest) {
    if (record.startsWith("# ")) {
      const end = record.indexOf(" ", 2);
      headers.set(record.slice(2, end), record.slice(end + 1));
      continue;
    }
    if (record[0] === "!") {
      ignoredNames.push(git.relativeName(record.slice(2)));
      continue;
    }
    const from = record[0] === "2" ? git.nameOf(String(rest.next().value)) : undefined;
    const path = git.nameOf(pathOf(record));
    if (path === undefined) continue;
    const status = stateOf(record);
    const isTracked = status !== "untracked";
    const staged = isTracked && status !== "conflicted" && record[2] !== ".";
    const unstaged = !isTracked || record[3] !== ".";
    entries.push({ path, status, ...(from !== undefined && { from }), ...(staged && { staged }), unstaged });
  }
  const operation = OPERATIONS.find(([marker]) => markers.includes(marker))?.[1];
  return {
    ...positionOf(headers),
    ...(operation !== undefined && { operation }),
    ...(ignored && { ignored: ignoredNames }),
    ...(wasDenied(result) && { isPartial: true }),
    entries,
  };
}

function positionOf(headers: ReadonlyMap<string, string>): Pick<Status, "branch" | "commit" | "upstream"> {
  const unless = (header: string, none: string): string | null =>
    headers.get(header) === none ? null : (headers.get(header) ?? null);
  const name = headers.get("branch.upstream");
  const [ahead, behind] = headers.get("branch.ab")?.match(/\d+/g)?.map(Number) ?? [];
  const hasUpstream = name !== undefined && ahead !== undefined && behind !== undefined;
  return {
    branch: unless("branch.head", "(detached)"),
    commit: unless("branch.oid", "(initial)"),
    ...(hasUpstream && { upstream: { name, ahead, behind } }),
  };
}

/** A status with renames as it would be without: each is a deletion and an addition. */
export function withoutRenames(raw: RawStatus): RawStatus {
  const entries = raw.entries.flatMap(({ from, ...entry }): StatusEntry[] => [
    // After `git add -N`, a rename is only on disk.
    ...(from === undefined ? [] : [{ ...entry, path: from, status: "deleted" as const, unstaged: !entry.staged }]),
    entry.status === "renamed" ? { ...entry, status: "added" } : entry,
  ]);
  return { ...raw, entries };
}

/**
 * The status as the caller may see it, in the order of the names.
 * @param raw One with renames, if that has been read already.
 */
export async function status(git: GitContext, raw?: RawStatus): Promise<Status> {
  const { entries, isPartial, ...position } = raw ?? (await readStatus(git, { renames: true }));
  const hidden = new HiddenFiles(git.workspace);
  const files = new Map<string, FileStatus>();
  for (const { path, status, from, staged } of entries) {
    const file: FileStatus = staged ? { path, status, staged } : { path, status };
    const showsOrigin = from !== undefined && hidden.passes(from);
    if (!hidden.passes(file.path)) {
      if (showsOrigin) files.set(from, { ...file, path: from, status: "deleted" });
    } else if (showsOrigin) {
      files.set(file.path, { ...file, from });
    } else if (files.has(file.path)) {
      // Taken out of the index and still on disk, which git reports as two things.
      files.set(file.path, { ...file, staged: true });
    } else {
      files.set(file.path, file.status === "renamed" ? { ...file, status: "added" } : file);
    }
  }

  const notes = hidden.notes("Not listed");
  if (isPartial) notes.push("The server may not read some folders, so changes in them are not listed.");
  if (git.info.safeguards.skipsFilters) {
    notes.push(
      ...filterNotes(await unfilteredAmong(git, [...files.values()]), "Perhaps unchanged, and never committed"),
    );
  }
  return { ...position, files: [...files.values()].sort(byPath), notes };
}

/** @param action Such as `commit`. */
export function checkNothingInProgress({ operation, entries }: RawStatus, action: string): void {
  if (operation === undefined && !entries.some((entry) => entry.status === "conflicted")) return;
  const cause = operation === undefined ? "git has unresolved conflicts" : `a ${operation} is in progress`;
  throw new BatonError(
    "GIT_FAILED",
    `Cannot ${action}: ${cause}, begun outside Baton.`,
    "Ask the owner to finish or abort it with git. Files can still be edited meanwhile, and git_status shows any conflicts.",
    { details: { inProgress: true } },
  );
}
