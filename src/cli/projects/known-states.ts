// What the state folders of this user say of themselves, read without opening them.
import { isLiving } from "../../base/process/start-program.js";
import type { Database } from "../../base/store/sqlite.js";
import type { Store } from "../../base/store/store.js";
import type { Settings } from "../settings/settings.js";
import { metadataIn, peek } from "../state/inspect.js";
import { stateFoldersOf } from "../state/location.js";
import { LIST_KEY, type ListedProject, projectsOf } from "./list.js";

export interface KnownState {
  readonly folder: string;
  readonly root: string;
  /** Those that a server on this state folder serves, its own first. */
  readonly projects: readonly ListedProject[];
  readonly worktrees: readonly string[];
  readonly isRunning: boolean;
  /** When the owner last started its server or added a project to it, or 0. */
  readonly chosenAt: number;
  /** Whether it is known only as a further project of some server, which may have dropped it since. */
  readonly isOnlyFurther: boolean;
}

const SERVER_PID = "serverPid";
const CHOSEN_AT = "chosenAt";
const WAS_FURTHER = "wasFurther";

/** Makes this the server that commands mean for a folder which several have served. */
export function noteChosen(store: Store, now: number, pid?: number): void {
  store.ifRoom(() => {
    store.setMetadata(CHOSEN_AT, String(now));
    if (pid !== undefined) store.setMetadata(SERVER_PID, String(pid));
  });
}

export function noteFurther(store: Store): void {
  store.ifRoom(() => store.ensureMetadata(WAS_FURTHER, () => "yes"));
}

/** Whether clients may hold credentials that this state folder keeps. */
export function hasCredentials(folder: string): boolean {
  const sql = `SELECT 1 FROM facts WHERE name IN ('ownerToken', '${SERVER_PID}') UNION SELECT 1 FROM tokens`;
  return peek(folder, (database) => database.prepare(sql).get()) !== undefined;
}

export function knownStates(settings: Settings): KnownState[] {
  return stateFoldersOf(settings).flatMap((folder) => peek(folder, (database) => stateIn(folder, database)) ?? []);
}

/** Of the state folders that list a root, that of a running server wins, and then the one that was chosen last. */
export function serverOf(root: string, states: readonly KnownState[]): KnownState | undefined {
  return states
    .filter(({ projects }) => projects.some((project) => project.root === root))
    .toSorted((a, b) => Number(b.isRunning) - Number(a.isRunning) || b.chosenAt - a.chosenAt)[0];
}

function stateIn(folder: string, database: Pick<Database, "prepare">): KnownState | undefined {
  const [root, saved, pid, wasFurther, chosenAt = 0] = ["root", LIST_KEY, SERVER_PID, WAS_FURTHER, CHOSEN_AT].map(
    (name) => metadataIn(database, name),
  );
  if (root === undefined) return undefined;
  const isRunning = pid !== undefined && isLiving(Number(pid));
  const worktrees = worktreesIn(database);
  const isOnlyFurther = wasFurther !== undefined && chosenAt === 0;
  const projects = projectsOf(root, saved);
  return { folder, root, projects, worktrees, isRunning, chosenAt: Number(chosenAt), isOnlyFurther };
}

/** The released format has no such table. */
function worktreesIn(database: Pick<Database, "prepare">): string[] {
  if (database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'worktrees'").get() === undefined) return [];
  const sql = "SELECT data ->> 'folder' AS folder FROM worktrees WHERE data ->> 'folder' IS NOT NULL";
  return database
    .prepare<{ folder: string }>(sql)
    .all()
    .map(({ folder }) => folder);
}
