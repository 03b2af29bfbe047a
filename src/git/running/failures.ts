import { cutToLength } from "../../base/budget.js";
import { BatonError, type ErrorCode } from "../../base/errors.js";
import type { Completed } from "../../base/process/run-program.js";

type KnownFailure = readonly [sign: RegExp, code: ErrorCode, message: string, suggestion: string];

const KNOWN_FAILURES: readonly KnownFailure[] = [
  [
    /dubious ownership|unsafe repository/,
    "GIT_FAILED",
    "The repository belongs to another user of this machine than the server runs as, so git does not trust it.",
    "Ask the owner to run the server as that user, or list the folder in git's safe.directory.",
  ],
  [
    /not a git repository|invalid gitfile|cannot use bare repository/,
    "GIT_FAILED",
    "The folder has a .git that is damaged, or that points to a repository which is gone.",
    "Ask the owner to repair or remove it. For a moved worktree, `git worktree repair` does that.",
  ],
  [
    // For a working file or a ref, git does not say why a write failed.
    /No space left on device|Disk quota|Out of diskspace|^(error|fatal): (unable to write (file|new.index)[^:\n]*$|.*couldn't write)/m,
    "IO_FAILED",
    "Git cannot write: the disk is full.",
    "Ask the owner to free some space.",
  ],
  [
    /Too many open files|Resource temporarily unavailable/,
    "UNAVAILABLE",
    "Git has run out of open files or processes.",
    "Try again in a moment.",
  ],
  [
    /could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification failed/,
    "GIT_FAILED",
    "The remote wants credentials or a known host key, and git has none that work without a prompt.",
    "Ask the owner to set up a credential helper or an SSH key for the user that the server runs as.",
  ],
];

/** Git's message without credentials, addresses and paths of the host. */
function scrub(text: string, hostPaths: readonly string[]): string {
  const withoutAddresses = text.replaceAll(
    /\b[a-z][a-z+]{1,10}:\/\/[^\s'"]+|(?<![^\s'"])[^\s'"@]+@[^\s'"]+/gi,
    "<remote>",
  );
  return hostPaths
    .reduce((rest, path) => rest.replaceAll(`${path}/`, "").replaceAll(path, "."), withoutAddresses)
    .replaceAll(/(?<=['"])(\/|[a-z]:[\\/])[^'"\n]*|(?<!\S)(\/|[a-z]:[\\/])\S*/gi, "<path>");
}

/** @param hostPaths Folders of the host. A path below one is shown relative to it. */
export function gitFailure(
  command: string,
  { stderr, exitCode }: Pick<Completed, "stderr" | "exitCode">,
  hostPaths: readonly string[],
): BatonError {
  const known = KNOWN_FAILURES.find(([sign]) => sign.test(stderr));
  if (known !== undefined)
    return new BatonError(known[1], known[2], known[3], { retryable: known[1] !== "GIT_FAILED" });

  const noise = exitCode === 0 ? /^hint:/ : /^(hint|warning):/;
  const lines = stderr.split("\n").filter((line) => line.trim() !== "" && !noise.test(line));
  const ending = exitCode === null ? "it was killed" : `exit code ${exitCode}`;
  const said = scrub(cutToLength(lines.slice(0, 6).join(" "), 1_000), hostPaths) || ending;
  const isLocked = /\.lock': File exists/.test(stderr);
  return new BatonError(
    "GIT_FAILED",
    `git ${command} failed: ${said.replace(/[.]?$/, ".")}`,
    isLocked
      ? "Try again in a moment. If no other git is running, ask the owner to delete that lock file."
      : "Check the state with git_status. If it persists, tell the owner.",
    { retryable: isLocked || exitCode === null, ...(exitCode === null && { details: { killed: true } }) },
  );
}

export function wasKilled(error: unknown): boolean {
  return error instanceof BatonError && error.details?.killed === true;
}

/** The last form is for a tracked file. A filter's own messages start with its name, and so have a further colon. */
const DENIED = /^(warning: (could not open directory|unable to unlink) .*|[^:\n]*): Permission denied$/m;

/** Whether git passed over a working file that it may not read or delete. */
export function wasDenied({ stderr }: Pick<Completed, "stderr">): boolean {
  return DENIED.test(stderr);
}
