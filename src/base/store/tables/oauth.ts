/** Times are milliseconds since 1970. Whatever proves something by being known is kept only as its SHA-256. */
export const OAUTH_TABLES = `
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
