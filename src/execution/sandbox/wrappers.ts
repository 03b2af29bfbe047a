import { existsSync } from "node:fs";

const BASH = "/bin/bash";
/** The kernel's limit counts threads, of which one runtime has dozens. */
const THREADS_PER_PROCESS = 8;
const CLOSE_INHERITED = "for path in /proc/self/fd/*; do fd=${path##*/}; ((fd > 2)) && exec {fd}>&-; done";

/** The words that run a script and then become the program that follows them. None where there is no bash. */
function before(script: string, redirection = ""): string[] {
  return existsSync(BASH) ? [BASH, "--norc", "-c", `${script} exec -- "$@" ${redirection}`, "sandbox"] : [];
}

/** Goes before bubblewrap. Node's own pipes are sockets, which a program cannot open as /dev/stdout or /dev/stderr. */
export function throughOnePipe(): string[] {
  return before("", "> >(exec /bin/cat) 2>&1");
}

/**
 * Goes before the program, inside the sandbox. It sets the kernel's limits, unless they are lower already, and closes
 * what the server itself inherited, since an open folder leads out of any sandbox.
 */
export function withinLimits(maxProcesses: number): string[] {
  return before(`ulimit -c 0 -u ${maxProcesses * THREADS_PER_PROCESS} 2>/dev/null; ${CLOSE_INHERITED};`);
}
