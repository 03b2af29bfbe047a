import { type Command, InvalidArgumentError } from "commander";
import { OWNER } from "../../base/caller.js";
import { DAY } from "../../base/clock.js";
import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { labelOf } from "../../base/project-rights.js";
import { count, formatBytes } from "../../base/wording.js";
import { describeEarlierNames } from "../../files/changes/history/earlier-names.js";
import { AS_OWNER, withBaton } from "../open.js";
import { print, remark } from "../terminal.js";
import type { Server } from "../wiring/server.js";

interface HistoryListOptions {
  readonly by?: string;
  readonly change?: string;
  readonly deleted?: boolean;
  readonly limit: number;
}

interface PurgeOptions {
  readonly olderThan?: number;
  readonly all?: boolean;
}

export function addHistory(program: Command): void {
  const history = program.command("history").description("show who changed what, or purge old versions");

  history
    .command("list", { isDefault: true })
    .description("list changes, newest first (the default)")
    .argument("[path]", "only this file or folder, relative to the root")
    .option("--by <name>", "only this agent or principal")
    .option("--deleted", "only deleted files that can be brought back")
    .option("--change <id>", "show the diff of this change")
    .option("-n, --limit <count>", "how many to list", wholeNumber, 20)
    .action((path: string | undefined, options: HistoryListOptions) =>
      withBaton(history, (baton) => list(baton, path, options)),
    );

  history
    .command("purge")
    .description("forget changes and their content for good; the workspace's files are not touched")
    .argument("[path]", "only the versions of this file or folder, under its earlier names too")
    .option("--older-than <days>", "only changes older than this many days", wholeNumber)
    .option("--all", "every change, whatever its age")
    .action((path: string | undefined, options: PurgeOptions) =>
      withBaton(history, (baton) => purge(baton, path, options)),
    );
}

async function list(
  { pipeline }: Server,
  path: string | undefined,
  { change, limit, ...filters }: HistoryListOptions,
): Promise<void> {
  let cursor: string | undefined;
  let left = limit;
  do {
    const args = { ...filters, path, changeId: change, limit: Math.min(left, LIMITS.historyEntries), cursor };
    const reply = await pipeline.invoke("history", args, AS_OWNER);
    const page = reply.data as { changes: unknown[]; diff?: string; nextCursor?: string };
    print(page.diff !== undefined && cursor !== undefined ? page.diff.replace(/\n$/, "") : reply.text);
    if (change === undefined) left -= page.changes.length;
    cursor = page.nextCursor;
  } while (cursor !== undefined && left > 0);
  if (cursor !== undefined) remark("There are more. Raise --limit to see them.");
}

async function purge(
  { project: { workingCopy }, entry, clock, audit }: Server,
  path: string | undefined,
  { olderThan, all }: PurgeOptions,
): Promise<void> {
  const name = path === undefined ? "." : workingCopy.workspace.normalize(path);
  if (olderThan === undefined && !all) {
    throw invalid("What is purged can no longer be undone.", "Choose with --older-than DAYS or --all.");
  }
  const before = olderThan === undefined ? undefined : clock.now() - olderThan * DAY;
  const { changes, bytes, earlierNames } = await workingCopy.changes.purge({ before, path: name });
  audit.noteEvent({ event: "history_purged", project: labelOf(entry), path: name, changes, by: OWNER.name });
  const what =
    changes === 0 && bytes > 0 ? "its versions from changes that also hold others" : count(changes, "change");
  print(`Purged ${what} and freed ${formatBytes(bytes)}.`);
  for (const note of describeEarlierNames(earlierNames)) print(note);
}

function wholeNumber(value: string): number {
  if (/^[1-9]\d{0,8}d?$/.test(value)) return Number.parseInt(value, 10);
  throw new InvalidArgumentError("Use a whole number above 0.");
}
