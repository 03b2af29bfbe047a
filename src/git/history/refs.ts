import { cutToLength } from "../../base/budget.js";
import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { Checkout, GitOptions } from "../checkout.js";

const HASH = /^[0-9a-f]{4,64}$/i;
/** An option, a path within a commit (`HEAD:.env`), a search of messages, a range, or what no ref can hold. */
const NOT_A_REF = /^[-^]|[:\\\p{Cc} ]|\^\{\/|\.\./u;
const LONGEST_REF = 255;

async function commitOf(checkout: Checkout, revision: string, options?: GitOptions): Promise<string | null> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  const completed = await checkout.attempt(args, options);
  return completed.exitCode === 0 ? completed.stdout.toString().trim() : null;
}

/** Null before the first commit. */
export function headOf(checkout: Checkout, options?: GitOptions): Promise<string | null> {
  return commitOf(checkout, "HEAD", options);
}

export function checkRef(ref: string): void {
  if (ref !== "" && ref.length <= LONGEST_REF && !NOT_A_REF.test(ref)) return;
  throw new BatonError(
    "INVALID_ARGUMENT",
    `${JSON.stringify(cutToLength(ref, 80))} is not a ref.`,
    "Give a branch, a tag, a commit hash, a form such as HEAD~2, or a checkpoint id. A file goes in path.",
  );
}

/** Only the hash that this returns ever reaches another git command. */
export async function resolveRef(checkout: Checkout, ref: string): Promise<string> {
  checkRef(ref);
  const commit = (await aliasedCommit(checkout, ref)) ?? (await commitOf(checkout, ref));
  if (commit !== null) return commit;
  if ((await headOf(checkout)) === null) {
    throw new BatonError(
      "NOT_FOUND",
      `There is no ${showName(ref)}: nothing is committed yet.`,
      "Commit with git_commit first.",
    );
  }
  throw new BatonError(
    "NOT_FOUND",
    `${showName(ref)} is no branch, tag, commit or checkpoint of this repository.`,
    "See git_log for the commits.",
  );
}

async function aliasedCommit(checkout: Checkout, ref: string): Promise<string | null> {
  const [name = ""] = ref.split(/[~^]/, 1);
  const commit = checkout.aliases.get(name);
  return commit === undefined ? null : commitOf(checkout, commit + ref.slice(name.length));
}

export interface Range {
  readonly from: string;
  readonly to: string;
  /** Whether it was written with three dots. */
  readonly sinceParting: boolean;
}

/** The ends of `a..b` or `a...b`, or undefined for a single ref. */
export async function resolveRange(checkout: Checkout, text: string): Promise<Range | undefined> {
  const [, from, dots, to] = /^(.*?)(\.\.\.?)(.*)$/s.exec(text) ?? [];
  if (dots === undefined) return undefined;
  return {
    from: await resolveRef(checkout, from || "HEAD"),
    to: await resolveRef(checkout, to || "HEAD"),
    sinceParting: dots === "...",
  };
}

/** The last commit that two have in common. */
export async function mergeBase(checkout: Checkout, one: string, other: string): Promise<string> {
  const { exitCode, stdout } = await checkout.attempt(["merge-base", one, other]);
  if (exitCode === 0) return stdout.toString().trim();
  throw new BatonError("GIT_FAILED", "The two histories have no commit in common.", "Check the refs with git_log.");
}

export async function existingCommits(checkout: Checkout, texts: readonly string[]): Promise<Map<string, string>> {
  const hashes = texts.filter((text) => HASH.test(text));
  if (hashes.length === 0) return new Map();
  const input = hashes.map((hash) => `${hash}^{commit}\n`).join("");
  const answers = (await checkout.run(["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
  const pairs = hashes.map((hash, position) => [hash, answers[position] ?? ""] as const);
  return new Map(pairs.filter(([, answer]) => HASH.test(answer)));
}
