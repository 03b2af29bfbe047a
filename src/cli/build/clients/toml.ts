// As much of TOML as Codex's settings need: writing values, and keeping some keys of a document.

import { isObject } from "../../../base/collections.js";

/** A string of any of the four kinds, a comment, or a character that opens, closes or ends something. */
const TOKEN = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^\\"\n])*"|'[^'\n]*'|#.*|[[\]{}\n]/g;

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isObject(value) ? `{ ${pairsOf(value).join(", ")} }` : JSON.stringify(value);
}

const pairsOf = (table: object): string[] =>
  Object.entries(table).map(([key, value]) => `${JSON.stringify(key)} = ${inline(value)}`);

/** It opens no table, so a whole document may follow. */
export const toToml = (table: object): string => `${pairsOf(table).join("\n")}\n`;

/** The part of a document that lies under the top-level keys which match. */
export function keepKeys(toml: string, keys: RegExp): string {
  const text = `${toml}\n`;
  let [kept, start, depth] = ["", 0, 0];
  let table: string | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (token !== "\n" || depth > 0) continue;
    const statement = text.slice(start, index + 1);
    start = index + 1;
    const [, header, key = ""] = /^\s*(\[+\s*)?["']?([\w-]*)/.exec(statement) ?? [];
    if (header !== undefined) table = key;
    if (key !== "" && keys.test(table ?? key)) kept += statement;
  }
  return kept;
}
