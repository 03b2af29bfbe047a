export const CHANGE_TABLES = `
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
