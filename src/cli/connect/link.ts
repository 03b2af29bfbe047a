// How a client's hook and relay find the server: by files in the state folder, so that its settings hold no token or port.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Link {
  readonly client: string;
  readonly stateFolder: string;
}

export const CLIENTS_FOLDER = "clients";
export const NOT_RUNNING = "Baton is not running for this folder.";

export const tokenFileOf = ({ client, stateFolder }: Link): string =>
  join(stateFolder, CLIENTS_FOLDER, `${client}.token`);

/** Only a client in a project other than the first has this file. It names the server that knows its token. */
export const serverFileOf = (link: Link): string => tokenFileOf(link).replace(/token$/, "server");

export function readServerFile(link: Link): { stateFolder: string; project?: string } {
  const file = serverFileOf(link);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as ReturnType<typeof readServerFile>) : link;
}

export const tokenRefused = ({ client }: Link): string =>
  `The Baton that answers does not know this client. Start the one for this folder, or run \`baton connect ${client} --install\` again.`;

/** Throws a sentence for the user if either is missing. */
export function readLink(link: Link): { origin: string; authorization: string } {
  // A run of `baton build` has a credential of its own, whichever settings its client has found.
  const { BATON_URL, BATON_TOKEN, BATON_TASK } = process.env;
  if (BATON_URL && BATON_TOKEN && BATON_TASK)
    return { origin: new URL(BATON_URL).origin, authorization: `Bearer ${BATON_TOKEN}` };
  const read = (file: string): string => readFileSync(file, "utf8").trim();
  const folder = join(readServerFile(link).stateFolder, "addresses");
  // The token must not go to whichever program has the port of a server that is gone.
  const origin = orElse(NOT_RUNNING, () => read(join(folder, readdirSync(folder).find(isRunning) ?? "none")));
  return { origin, authorization: `Bearer ${orElse(tokenRefused(link), () => read(tokenFileOf(link)))}` };
}

function orElse(problem: string, work: () => string): string {
  try {
    return work();
  } catch {
    throw new Error(problem);
  }
}

/** Whether this user has a process of that id. */
function isRunning(pid: string): boolean {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

/** For a server that has begun to listen. If it stops again, each client is to be told again. */
export function publishAddress(stateFolder: string, origin: string): void {
  const folder = join(stateFolder, "addresses");
  mkdirSync(folder, { recursive: true });
  for (const pid of readdirSync(folder)) if (!isRunning(pid)) rmSync(join(folder, pid), { force: true });
  writeFileSync(join(folder, String(process.pid)), origin);
  rmSync(join(stateFolder, "notices"), { recursive: true, force: true });
}

/** Whether this is the first time since the server last started that someone asks with this key. */
export function isFirstNotice(link: Link, key: string): boolean {
  try {
    const { stateFolder } = readServerFile(link);
    mkdirSync(join(stateFolder, "notices"), { recursive: true, mode: 0o700 });
    writeFileSync(join(stateFolder, "notices", key.replaceAll(/\W/g, "_").slice(0, 200)), "", { flag: "wx" });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EEXIST";
  }
}
