import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

let works: boolean | undefined;

/** Skips a test where bubblewrap is missing, or the system does not let it make namespaces. */
export function needsSandbox(context) {
  works ??= spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status === 0;
  if (!works) context.skip("bubblewrap is missing or cannot run here");
}

/** How many processes of this machine have a word in their command line. Tests pass one that they made up. */
export function processesNamed(word: string) {
  const holdsWord = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(word);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name) && holdsWord(name)).length;
}
