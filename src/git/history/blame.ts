import { Budget, cutToLength } from "../../base/budget.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { decodeText } from "../../base/text/encoding.js";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { GitContext } from "../context.js";
import { nameAt } from "../respellings.js";
import type { CommitSummary } from "../types.js";
import { headOf, resolveRef } from "./refs.js";
import { summarise } from "./walk.js";

export interface BlameRequest {
  readonly path: CheckedPath;
  /** Without one, the file as it is on disk. */
  readonly ref?: string | undefined;
  readonly startLine: number;
  readonly limit: number;
}

export interface BlamedLine {
  readonly line: number;
  /** Null for a line that is not committed. */
  readonly commit: string | null;
  readonly text: string;
}

export interface BlamePage {
  readonly lines: readonly BlamedLine[];
  /** Those that the lines name. */
  readonly commits: readonly CommitSummary[];
  readonly nextLine?: number;
}

/** A header, fields about the commit the first time that it appears, and the line after a tab. */
const RECORD = /([0-9a-f]{40,64}) \d+ (\d+)[^\n]*\n((?:[^\t][^\n]*\n)*)\t([^\n]*)\n/gy;

export async function blame(git: GitContext, request: BlameRequest): Promise<BlamePage> {
  const { limit } = request;
  // One character a byte, since the fields are UTF-8 and the lines are whatever the file is.
  const output = (await runBlame(git, request)).toString("latin1");
  const budget = new Budget();
  const lines: BlamedLine[] = [];
  const commits: CommitSummary[] = [];
  for (const [, id = "", number, fields = "", raw = ""] of output.matchAll(RECORD)) {
    const decoded = decodeText(Buffer.from(raw, "latin1"), { fallback: git.dependencies.defaultEncoding });
    if (decoded === undefined || raw.includes("\0")) {
      throw new BatonError(
        "NOT_TEXT",
        `${showName(request.path.realRelative)} is binary or UTF-16, in which git sees no lines.`,
        "Use git_log without blame.",
      );
    }
    const whole = decoded.text.replace(/\r$/, "");
    const text = whole.length > LIMITS.lineCharacters ? `${cutToLength(whole, LIMITS.lineCharacters)}[…]` : whole;
    const line = { line: Number(number), commit: /^0+$/.test(id) ? null : id, text };
    const summary = line.commit !== null && fields.startsWith("author ") ? summaryOf(id, fields) : undefined;
    if (lines.length === limit || !budget.takeItem([line, summary])) return { lines, commits, nextLine: line.line };
    lines.push(line);
    if (summary !== undefined) commits.push(summary);
  }
  return { lines, commits };
}

function summaryOf(commit: string, fields: string): CommitSummary {
  const lines = Buffer.from(fields, "latin1").toString().split("\n");
  const field = (name: string): string =>
    lines.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1) ?? "";
  return summarise(commit, field("author"), Number(field("author-time")) * 1_000, field("summary"));
}

async function runBlame(git: GitContext, { path: checked, ref, startLine, limit }: BlameRequest): Promise<Buffer> {
  git.workspace.demand(checked.realRelative, "read");
  const revision = ref === undefined ? [] : [await resolveRef(git, ref)];
  const commit = revision[0] ?? (await headOf(git));
  const path = commit === null ? checked.realRelative : await nameAt(git, commit, checked);
  const options = ["--porcelain", "--no-textconv", "--no-ignore-revs-file", `-L${startLine},+${limit + 1}`];
  const args = ["blame", ...options, ...revision, "--", `./${git.gitPath(path)}`];
  const completed = await git.attemptBytes(args);
  if (completed.truncated)
    throw new BatonError("TOO_LARGE", `The lines of ${showName(path)} are too long to blame.`, "Lower limit.");
  const [, total] = /has only (\d+) lines?/.exec(completed.stderr) ?? [];
  if (completed.exitCode === 0 || total === "0") return completed.stdout;
  if (total !== undefined) {
    throw invalid(`${showName(path)} ends at line ${total}.`, "Start at an earlier line.");
  }
  if (!/no such (path|ref)|Cannot lstat|unsupported file type/.test(completed.stderr))
    throw git.failure(args, completed);
  throw new BatonError(
    "NOT_FOUND",
    `${showName(path)} is not a committed file${ref === undefined ? " on disk" : ` at ${showName(ref)}`}.`,
    "Blame takes one file that git knows. For a deleted one, give a ref that has it.",
  );
}
