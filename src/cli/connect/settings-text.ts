// Puts Baton's entries into the text of a client's settings and takes them out again, leaving all else as it is.
import { isDeepStrictEqual } from "node:util";
import {
  applyEdits,
  findNodeAtLocation,
  modify,
  parse,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { isObject } from "../../base/collections.js";
import { invalid } from "../../base/errors.js";
import { lineAt } from "../../base/text/lines.js";

export interface SettingsFile {
  readonly file: string;
  /** Returns the same text if it has all the entries already. */
  add(text: string): string;
  /** @param original The text before the entries were added. What they replaced comes back from it. */
  remove(text: string, original: string): string;
}

/** A server to set at the path as `value`, or an `item` for the list there. */
export type SettingsEntry = { readonly path: readonly string[] } & (
  | {
      readonly value: Readonly<Record<string, unknown>>;
      /** Where folders share the file: whether the value that is there now serves another. */
      readonly isTaken?: (present: unknown) => boolean;
    }
  | { readonly item: unknown }
);

/** Whether a value starts Baton's hook or relay, also those of an installation that has moved since. */
const isBatons = (value: unknown): boolean => /\b(hook|relay)\W+[\w-]+\W+--state\b/.test(JSON.stringify(value) ?? "");

const includes = (list: unknown, item: unknown): boolean =>
  Array.isArray(list) && list.some((other) => isDeepStrictEqual(other, item));

export function jsonFile(file: string, entries: readonly SettingsEntry[]): SettingsFile {
  const refuse = (problem: string): Error =>
    invalid(`${file} ${problem}.`, "Mend that, and run this again. Nothing was changed.");

  function valueAt(text: string, path: readonly string[]): unknown {
    const errors: ParseError[] = [];
    let value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0] !== undefined)
      throw refuse(`is not JSON: ${printParseErrorCode(errors[0].error)} on line ${lineAt(text, errors[0].offset)}`);
    for (const key of path) {
      if (value !== undefined && !isObject(value)) throw refuse(`has no object where ${key} belongs`);
      value = value?.[key];
    }
    return value;
  }

  function listAt(text: string, path: readonly string[]): unknown[] {
    const list = valueAt(text, path) ?? [];
    if (Array.isArray(list)) return list as unknown[];
    throw refuse(`has no list at ${path.join(".")}`);
  }

  function addEntry(text: string, entry: SettingsEntry): string {
    const { path } = entry;
    if ("item" in entry) return includes(listAt(text, path), entry.item) ? text : set(text, [...path, -1], entry.item);
    const present = valueAt(text, path);
    if (entry.isTaken?.(present))
      throw invalid(
        `${file} has room for one Baton at ${path.join(" > ")}, and that is another folder's.`,
        "Run this there with --remove, or delete that entry.",
      );
    // The user may have changed its other fields.
    const isThere =
      isObject(present) && ["command", "args"].every((key) => isDeepStrictEqual(present[key], entry.value[key]));
    return isThere ? text : set(text, path, entry.value);
  }

  function removeEntry(text: string, entry: SettingsEntry, original: string): string {
    const { path } = entry;
    const former = valueAt(original, path);
    if (!("item" in entry)) {
      const present = valueAt(text, path);
      return isBatons(present) && !entry.isTaken?.(present)
        ? set(text, path, isBatons(former) ? undefined : former)
        : text;
    }
    const isAdded = (item: unknown): boolean =>
      isBatons(item) || (isDeepStrictEqual(item, entry.item) && !includes(former, item));
    return listAt(text, path).reduceRight<string>(
      (rest, item, index) => (isAdded(item) ? removeItem(rest, path, index) : rest),
      text,
    );
  }

  /** Drops the empty lists and objects along a path that the original did not have. */
  function prune(text: string, path: readonly string[], original: string): string {
    const isEmpty = ["{}", "[]"].includes(JSON.stringify(valueAt(text, path)));
    if (path.length === 0) return isEmpty && original === "" && /^[\s{}]*$/.test(text) ? "" : text;
    const isAdded = isEmpty && valueAt(original, path) === undefined;
    return prune(isAdded ? set(text, path, undefined) : text, path.slice(0, -1), original);
  }

  return {
    file,
    add: (text) => entries.reduce(addEntry, text === "" ? "{}\n" : text),
    remove: (text, original) =>
      entries.reduce((rest, entry) => prune(removeEntry(rest, entry, original), entry.path, original), text),
  };
}

function set(text: string, path: readonly (string | number)[], value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return applyEdits(text, modify(text, [...path], value, { formattingOptions }));
}

/** jsonc-parser breaks a list on one line when it removes the last of several items. */
function removeItem(text: string, path: readonly string[], index: number): string {
  const tree = parseTree(text);
  const items = (tree && findNodeAtLocation(tree, [...path]))?.children ?? [];
  const [previous, item] = [items[index - 1], items[index]];
  if (previous === undefined || item === undefined) return set(text, [...path, index], undefined);
  return text.slice(0, previous.offset + previous.length) + text.slice(item.offset + item.length);
}

/** Whether TOML has a server named baton, in any of the usual spellings. */
export const hasBatonServer = (toml: string): boolean =>
  /^[ \t]*\[?[ \t]*mcp_servers\.["']?baton["']?[ \t]*[\].=]|^[ \t]*\[mcp_servers\][^[]*^[ \t]*baton[ \t]*[.=]/m.test(
    toml,
  );

/** The server's table or one below it, from the blank line before it to its last key. */
const BATON_TABLE =
  /(?:(?<=\n)\r?\n)?^\[mcp_servers\.baton(?:\..*)?\].*(?:\r?\n|$)(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#[].*(?:\r?\n|$))*/gm;

/** Codex's table for the server. People and Codex itself may add keys to it, so it is known by its name and its command. */
export function tomlFile(file: string, fields: Readonly<Record<string, string | readonly string[]>>): SettingsFile {
  const lines = Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const remove = (text: string): string =>
    isBatons(text.match(BATON_TABLE)?.join().replaceAll(/\s/g, " ")) ? text.replace(BATON_TABLE, "") : text;
  return {
    file,
    add(text) {
      if (lines.every((line) => !/^(command|args) /.test(line) || text.includes(line))) return text;
      const rest = remove(text);
      if (hasBatonServer(rest))
        throw invalid(`${file} has a server named baton already.`, "Take it out, and run this again.");
      const newline = text.includes("\r\n") ? "\r\n" : "\n";
      const table = ["[mcp_servers.baton]", ...lines, ""].join(newline);
      return rest === "" ? table : rest + (rest.endsWith("\n") ? "" : newline) + newline + table;
    },
    remove,
  };
}
