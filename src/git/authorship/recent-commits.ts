import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { MINUTE, SECOND } from "../../base/clock.js";
import type { Checkout } from "../checkout.js";
import { batchFrom } from "../running/batches.js";

/** Asks whether a commit has changed a file since some time. */
export interface Doubt {
  readonly path: string;
  readonly since: number;
  readonly kind: "file" | "link" | "absent";
}

const LOG = [
  "log",
  "--no-show-signature",
  "--no-follow",
  "--no-renames",
  "--no-relative",
  "--no-color",
  "--no-abbrev",
  "--root",
  "--raw",
  "-z",
  "--format=%ct",
  "--ignore-missing",
];

/** For each file, when a commit last changed it. */
export async function lastCommitTimes(checkout: Checkout, doubts: readonly Doubt[]): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  for (let start = 0; start < doubts.length;) {
    const batch = batchFrom(doubts, start);
    start += batch.length;
    const since = new Date(Math.min(...batch.map((doubt) => doubt.since)) - MINUTE).toISOString();
    const paths = checkout.only(...batch.map(({ path }) => path));
    const fields = (await checkout.fields([...LOG, `--since=${since}`, "HEAD", ...paths])).values();
    const onDisk = await idsOnDisk(checkout, batch);
    let time = 0;
    for (const field of fields) {
      const [, , formerId] = field.trim().split(" ");
      if (formerId === undefined) {
        time = Number(field) * SECOND;
        continue;
      }
      const path = checkout.nameOf(String(fields.next().value)) ?? "";
      // Git keeps whole seconds. A commit that replaced the very content which is back now gets the benefit of the doubt.
      const isBack = onDisk.get(path) === (/^0+$/.test(formerId) ? undefined : formerId);
      times.set(path, Math.max(times.get(path) ?? 0, isBack ? time + SECOND : time));
    }
  }
  return times;
}

async function idsOnDisk(checkout: Checkout, doubts: readonly Doubt[]): Promise<Map<string, string | undefined>> {
  const named = (wanted: Doubt["kind"]): string[] =>
    doubts.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  const files = named("file");
  const args = ["hash-object", "--", ...files.map((path) => checkout.gitPath(path))];
  const lines = files.length === 0 ? [] : (await checkout.attempt(args)).stdout.toString().split("\n");
  const ids = new Map(files.map((path, position) => [path, lines[position] ?? ""]));
  for (const path of named("link")) {
    const target = await readlink(join(checkout.site.top, checkout.gitPath(path)), "buffer").catch(() => Buffer.of());
    ids.set(path, checkout.objectHash("blob", target.length).update(target).digest("hex"));
  }
  return ids;
}
