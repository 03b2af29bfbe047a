export const HANDOFF_TABLES = `
-- The latest claim on each task. One that no longer holds stays, so that the next holder learns who came before.
CREATE TABLE claims (
  task_id TEXT PRIMARY KEY,
  principal TEXT NOT NULL,
  agent TEXT NOT NULL,
  session_id TEXT,
  -- 1 while the holder has not used the label that Baton made up for it.
  unlabelled INTEGER NOT NULL,
  -- A lapsed claim comes back to life when its holder does. An ended one does not.
  state TEXT NOT NULL CHECK (state IN ('live', 'lapsed', 'ended')),
  expires INTEGER NOT NULL,
  -- JSON: the earlier holders, latest last.
  predecessors TEXT NOT NULL,
  -- JSON: stamps of the files that were uncommitted before the first claim, by path.
  found TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX claims_by_principal ON claims (principal) WHERE state != 'ended';

CREATE TABLE handoff_events (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  -- JSON.
  event TEXT NOT NULL
) STRICT;

-- The labels in use, in lower case, and how far each has read. An unlabelled caller's is empty.
CREATE TABLE agents (
  principal TEXT NOT NULL,
  agent TEXT NOT NULL,
  last_seen INTEGER NOT NULL,
  event_position INTEGER,
  change_position INTEGER,
  PRIMARY KEY (principal, agent)
) STRICT, WITHOUT ROWID;
`;
