import { pathToFileURL } from "node:url";
import { join } from "node:path";
import type { Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { baseOf, parentOf } from "../../../base/paths.js";
import { packageStatementIn } from "../languages/java/package-name.js";
import { noteHiddenFiles, occurrencesOf, referencesAt } from "../references.js";
import type { CodeRequest, LanguageServer } from "../servers/server.js";
import type { CodeSession } from "../servers/session.js";
import { filesMentioning } from "../sources/mentions.js";
import { readSource, type SourceFile } from "../sources/source.js";
import type { SymbolQuery } from "../symbols/lookup.js";
import { noteMentions } from "./leftovers.js";
import { RenameEdits } from "./rename-edits.js";
import { checkAllowed } from "./rename.js";

export interface JavaPackage {
  readonly name: string;
  readonly server: LanguageServer;
}

const isIn = (outer: string, name: string): boolean => `${name}.`.startsWith(`${outer}.`);
const folderOf = (name: string): string => name.replaceAll(".", "/");

/** The Java package that a query names, or whose statement is on its line. */
export async function packageMeant(
  { servers, signal }: CodeRequest,
  query: SymbolQuery,
): Promise<JavaPackage | undefined> {
  const { symbol, path, line } = query;
  const paths =
    path !== undefined && line !== undefined
      ? [path]
      : symbol
        ? await filesMentioning(servers.parts, symbol, signal)
        : [];
  for (const file of paths) {
    const server = servers.serverOf(file);
    if (server?.language.name !== "java") continue;
    const source = await readSource(servers.parts, file, server.language);
    const statement = packageStatementIn(source.text);
    if (statement === undefined) continue;
    const name = symbol ?? statement.name;
    const isOnLine = line === undefined || source.toCaller(source.positionAt(statement.offset)).line === line;
    if (isOnLine && isIn(name, statement.name)) return { name, server };
  }
  return undefined;
}

/**
 * Renames a package and those below it, in every source folder. The server's own rename takes one folder, and would
 * leave a package's tests behind, so this works from its references.
 * @param given A full name, or just the last part.
 */
export async function packageEdits(session: CodeSession, name: string, given: string): Promise<WorkspaceEdit[]> {
  const newName = given.includes(".") ? given : name.replace(/[^.]+$/, () => given);
  for (const part of newName.split(".")) checkAllowed(session, part, false);
  if (newName === name) return [];
  noteHiddenFiles(session);
  const { root } = session.parts.workspace;
  const mentions = await filesMentioning(session.parts, name, session.signal);
  const own = new Set(session.files);
  const sources = await session.readAll(mentions.filter((path) => own.has(path)));
  const edits = new RenameEdits(session);
  const asked = new Set<string>();
  for (const source of sources) {
    const statement = packageStatementIn(source.text);
    if (statement === undefined || !isIn(name, statement.name)) continue;
    edits.replace(source, rangeAt(source, statement.offset, name), newName);
    const folder = parentOf(source.path);
    if (`/${folder}`.endsWith(`/${folderOf(statement.name)}`)) {
      const sourceRoot = folder.slice(0, -statement.name.length);
      const moved = join(root, sourceRoot, folderOf(newName + statement.name.slice(name.length)), baseOf(source.path));
      edits.move(source.uri, pathToFileURL(moved).href);
    }
    if (asked.has(folder)) continue;
    asked.add(folder);
    const anchor = { uri: source.uri, position: source.positionAt(statement.offset + statement.name.length - 1) };
    for (const use of await occurrencesOf(session, await referencesAt(session, anchor, false))) {
      const range = rangeAt(use.source, use.source.offsetAt(use.range.start), name);
      if (use.source.slice(range) === name) edits.replace(use.source, range, newName);
    }
  }
  if (edits.isEmpty) throw new BatonError("NOT_FOUND", `No file is in the package ${name}.`, "Check its name.");
  const left = [
    ...sources.filter((source) => keepsName(source, name, edits)).map(({ path }) => path),
    ...mentions.filter((path) => !own.has(path)),
  ];
  noteMentions(session, name, left);
  return [edits.toWorkspaceEdit()];
}

function rangeAt(source: SourceFile, offset: number, name: string): Range {
  return { start: source.positionAt(offset), end: source.positionAt(offset + name.length) };
}

function keepsName(source: SourceFile, name: string, edits: RenameEdits): boolean {
  return [...source.text.matchAll(/[\p{ID_Continue}$.]+/gu)].some(
    (match) => isIn(name, match[0]) && !edits.covers(source, rangeAt(source, match.index, name)),
  );
}
