export const TOKEN_TABLES = `
CREATE TABLE tokens (
  hash TEXT PRIMARY KEY, -- SHA-256 of the token, which is itself never stored
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  role TEXT NOT NULL,
  paths TEXT, -- a JSON list of globs; null means the whole workspace
  created INTEGER NOT NULL,
  expires INTEGER
) STRICT, WITHOUT ROWID;
`;
