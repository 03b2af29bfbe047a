// The tables of format 1. This SQL is released, so it never changes, not even in its comments.

const METADATA_TABLES = `
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
`;

const TOKEN_TABLES = `
CREATE TABLE tokens (
  hash TEXT PRIMARY KEY, -- SHA-256 of the token, which is itself never stored
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  role TEXT NOT NULL,
  paths TEXT, -- a JSON list of globs; null means the whole workspace
  created INTEGER NOT NULL,
  expires INTEGER
) STRICT, WITHOUT ROWID;
`;

/** Times are milliseconds since 1970. Whatever proves something by being known is kept only as its SHA-256. */
const OAUTH_TABLES = `
CREATE TABLE oauth_clients (
  id TEXT PRIMARY KEY,
  metadata TEXT NOT NULL,
  approved INTEGER NOT NULL DEFAULT 0,
  expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE oauth_grants (
  id TEXT PRIMARY KEY,
  issuer TEXT NOT NULL,
  client_id TEXT NOT NULL,
  client_name TEXT NOT NULL,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  paths TEXT,
  token_id TEXT, -- The named token that approved, if one did.
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE oauth_records (
  kind TEXT NOT NULL,
  id_hash TEXT NOT NULL,
  grant_id TEXT REFERENCES oauth_grants ON DELETE CASCADE,
  payload TEXT NOT NULL,
  consumed_at INTEGER,
  expires_at INTEGER NOT NULL,
  PRIMARY KEY (kind, id_hash)
) STRICT;
CREATE INDEX oauth_records_by_grant ON oauth_records (grant_id, kind);
CREATE INDEX oauth_records_by_expiry ON oauth_records (expires_at);

CREATE TABLE pairing_codes (hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
`;

const SESSION_TABLES = `
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  principal TEXT NOT NULL,
  client TEXT NOT NULL,
  created INTEGER NOT NULL,
  used INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_use ON sessions (principal, used);
`;

const CHANGE_TABLES = `
CREATE TABLE changes (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  tag TEXT NOT NULL,                    -- the random part of the id, so that a mistyped id names no other change
  time INTEGER NOT NULL,
  principal TEXT NOT NULL,
  agent TEXT,
  tool TEXT NOT NULL,
  captured INTEGER NOT NULL,            -- whether something other than Baton wrote it
  mounts TEXT,                          -- JSON: the mounts that its paths lie in
  undoes INTEGER,
  kept INTEGER NOT NULL DEFAULT 0       -- past its retention, but it holds content that is nowhere else
) STRICT;
CREATE INDEX changes_by_time ON changes (kept, time);
CREATE INDEX changes_by_undone ON changes (undoes) WHERE undoes IS NOT NULL;

CREATE TABLE change_steps (
  position INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
  number INTEGER NOT NULL,
  path TEXT NOT NULL,
  kind TEXT NOT NULL,
  outcome TEXT NOT NULL,                -- present, deleted or moved (away)
  hash TEXT,                            -- of the file that it left
  step TEXT,                            -- JSON. A move has a second row without it, for its source
  PRIMARY KEY (position, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX change_steps_by_path ON change_steps (path, position);

CREATE TABLE unsettled_changes (
  position INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
  state TEXT NOT NULL,
  stage INTEGER NOT NULL
) STRICT;
CREATE INDEX interrupted_changes ON unsettled_changes (position) WHERE state != 'applied';

CREATE TABLE contents (
  hash TEXT PRIMARY KEY,
  size INTEGER NOT NULL,
  stored_size INTEGER NOT NULL,
  data_id INTEGER,                      -- null when it is a file in the state folder
  uses INTEGER NOT NULL DEFAULT 0,
  written INTEGER NOT NULL DEFAULT 0,   -- whether Baton wrote it
  time INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE content_data (id INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

CREATE TABLE requests (key TEXT PRIMARY KEY, time INTEGER NOT NULL, position INTEGER, result TEXT NOT NULL) STRICT;
CREATE INDEX requests_by_change ON requests (position);

CREATE TABLE intents (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, data TEXT NOT NULL) STRICT;

CREATE TABLE sights (
  viewer TEXT NOT NULL,
  path TEXT NOT NULL,
  hash TEXT NOT NULL,
  lines TEXT,
  time INTEGER NOT NULL,
  PRIMARY KEY (viewer, path)
) STRICT, WITHOUT ROWID;
`;

const HANDOFF_TABLES = `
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

export const FIRST_SCHEMA = [
  METADATA_TABLES,
  TOKEN_TABLES,
  OAUTH_TABLES,
  SESSION_TABLES,
  CHANGE_TABLES,
  HANDOFF_TABLES,
].join("\n");
