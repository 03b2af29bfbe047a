import { BatonError } from "../errors.js";
import { FIRST_SCHEMA } from "./first-schema.js";
import type { Database } from "./sqlite.js";

/** Entry N takes a store from version N to N + 1. A released entry never changes: add another, with a test. */
const MIGRATIONS: readonly string[] = [
  FIRST_SCHEMA,
  // Reads are remembered under the folded label, which follows the principal's name and a line feed.
  `UPDATE OR REPLACE sights
   SET viewer = substr(viewer, 1, instr(viewer, char(10))) || fold_name(substr(viewer, instr(viewer, char(10)) + 1))
   WHERE instr(viewer, char(10) || 'agent ') > 0`,
  `-- JSON: where the branch and the journal stood when work on the task began.
   ALTER TABLE claims ADD COLUMN origin TEXT;
   -- The journal's position when the holder went on to another task.
   ALTER TABLE claims ADD COLUMN until INTEGER;

   CREATE TABLE landings (
     ticket INTEGER PRIMARY KEY AUTOINCREMENT,
     task_id TEXT NOT NULL,
     agent TEXT NOT NULL,
     lock TEXT NOT NULL,                    -- a file that the landing's process keeps locked
     holds_back INTEGER NOT NULL DEFAULT 0  -- whether other commits wait for it
   ) STRICT;

   CREATE TABLE worktrees (task_id TEXT PRIMARY KEY, data TEXT NOT NULL) STRICT, WITHOUT ROWID;

   -- The agents who take their tools to act in a task's worktree. The label is in lower case.
   CREATE TABLE worktree_users (
     principal TEXT NOT NULL,
     agent TEXT NOT NULL,
     task_id TEXT NOT NULL,
     PRIMARY KEY (principal, agent)
   ) STRICT, WITHOUT ROWID;

   -- What an undo of several changes took back of each. Its own undoes in changes is 0.
   CREATE TABLE undone_paths (
     position INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
     undoes INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
     path TEXT NOT NULL,
     PRIMARY KEY (undoes, path, position)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX undone_paths_by_undo ON undone_paths (position);

   -- The labels of each window of a client that has hooks. The highest rowid is the one that it used last.
   CREATE TABLE windows (
     principal TEXT NOT NULL,
     agent TEXT NOT NULL,
     window_id TEXT NOT NULL,
     UNIQUE (agent, principal),
     FOREIGN KEY (principal, agent) REFERENCES agents ON DELETE CASCADE
   ) STRICT;

   -- The edits and commands that clients have announced and not yet ended, one row for each working copy.
   CREATE TABLE own_calls (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     window_id TEXT NOT NULL,
     key TEXT NOT NULL,
     time INTEGER NOT NULL,
     is_overdue INTEGER NOT NULL DEFAULT 0,
     scope TEXT NOT NULL,  -- JSON: the working copy, and the paths or the repository
     start TEXT NOT NULL   -- JSON: what those files held
   ) STRICT`,
  `-- The last event that the agent's news has covered.
   ALTER TABLE agents ADD COLUMN heard_position INTEGER NOT NULL DEFAULT 0;
   UPDATE agents SET heard_position = (SELECT coalesce(max(position), 0) FROM handoff_events);
   -- Whether the task was last seen to have an open question.
   ALTER TABLE claims ADD COLUMN is_waiting INTEGER NOT NULL DEFAULT 0;
   -- JSON: the files that the holder read and was told have changed.
   ALTER TABLE claims ADD COLUMN told_changes TEXT;
   CREATE INDEX sights_by_time ON sights (viewer, time);
   DELETE FROM facts WHERE name = 'handoff.announced';

   -- The runs of \`baton build\`. A task has at most one that has not ended.
   CREATE TABLE runs (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     task_id TEXT NOT NULL,
     token TEXT UNIQUE,  -- the hash of its credential, while that is good
     data TEXT NOT NULL  -- JSON
   ) STRICT;
   CREATE UNIQUE INDEX runs_under_way ON runs (task_id) WHERE data ->> 'ended' IS NULL`,
  `-- JSON: the role and paths in each project. Null means the first project alone, with the row's own role and paths.
   ALTER TABLE tokens ADD COLUMN projects TEXT;
   ALTER TABLE oauth_grants ADD COLUMN projects TEXT`,
  `-- The version against which this one is a delta, and what reading all the deltas back to a whole version costs.
   ALTER TABLE contents ADD COLUMN base TEXT;
   ALTER TABLE contents ADD COLUMN chain_cost INTEGER NOT NULL DEFAULT 0`,
];

export const STORE_VERSION = MIGRATIONS.length;

/** The store's format. One that a later release wrote is refused, before anything touches it. */
export function versionOf(database: Database): number {
  const version = database.prepare<{ user_version: number }>("PRAGMA user_version").get()?.user_version ?? 0;
  if (version <= STORE_VERSION) return version;
  throw new BatonError(
    "UNAVAILABLE",
    `The state folder has format ${version}, and this release of Baton reads up to ${STORE_VERSION}.`,
    "Upgrade Baton. Nothing was changed.",
  );
}

/** Brings a store up to date. The caller supplies the transaction, so that it happens whole and once. */
export function migrate(database: Database): void {
  for (const migration of MIGRATIONS.slice(versionOf(database))) database.exec(migration);
  database.exec(`PRAGMA user_version = ${STORE_VERSION}`);
}
