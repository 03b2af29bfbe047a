import { type Range, ResponseError, type WorkspaceEdit } from "vscode-languageserver-protocol";
import { BatonError, invalid } from "../../../base/errors.js";
import { listSome, showName } from "../../../base/wording.js";
import { overrideFamilyOf, relatedMembers } from "../hierarchy/types.js";
import { askExactly, noteHiddenFiles, type Occurrence, occurrencesOf, referencesAt } from "../references.js";
import type { CodeSession } from "../servers/session.js";
import { isInstalled } from "../sources/locations.js";
import { wordsIn } from "../sources/mentions.js";
import { type CodeSymbol, declarationsIn, type DeclaredSymbol, isLocal, isType } from "../symbols/declarations.js";
import { showSymbol, summarise } from "../symbols/describe.js";
import { noteLeftovers, notePlaces } from "./leftovers.js";
import { editedUris } from "./refactoring.js";
import { RenameEdits } from "./rename-edits.js";

const BARE_NAME = "Give the bare new name, with no qualifier.";

/** A name with dots passes, for a package. */
export function checkIdentifier(newName: string | undefined): string {
  if (newName?.split(".").every((part) => /^#?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(part))) return newName;
  const problem = newName === undefined ? "is missing" : `"${showName(newName.slice(0, 100))}" is not an identifier`;
  throw invalid(`newName ${problem}.`, BARE_NAME);
}

export async function renameEdits(
  session: CodeSession,
  symbol: CodeSymbol,
  newName: string,
  force: boolean,
): Promise<WorkspaceEdit[]> {
  session.demand("renameProvider", "rename");
  if (symbol.source === undefined || isInstalled(symbol.source.path)) {
    throw invalid(`${symbol.qualifiedName} belongs to a library.`, "Rename only the project's own symbols.");
  }
  if (symbol.name === newName) return [];
  checkAllowed(session, newName, symbol.kind === "method" || symbol.kind === "property");
  const family = await overrideFamilyOf(session, symbol);
  for (const member of force ? [] : family) await checkFree(session, member, newName);
  noteHiddenFiles(session);
  const edits = new RenameEdits(session);
  for (const member of family) {
    if (member.source !== undefined && edits.covers(member.source, nameRangeOf(member))) continue;
    for (const answer of await askToRename(session, member, newName)) await edits.add(answer);
  }
  const left = await coverReferences(session, family, newName, edits);
  if (edits.isEmpty) {
    throw invalid(
      `The server would not rename ${symbol.qualifiedName} to ${newName}.`,
      "The name may be reserved or taken, or the symbol may override one of a library. Call diagnostics to rule out errors.",
    );
  }
  notePlaces(session, `These references keep the name ${symbol.name}`, left);
  const declared = (await declarationsIn(session, symbol.source)).find((declaration) => declaration === symbol);
  if (declared !== undefined) {
    await noteLeftovers(session, declared, edits);
    await noteClashes(session, declared, newName, edits);
  }
  return [edits.toWorkspaceEdit()];
}

export function checkAllowed({ language }: CodeSession, name: string, asMember: boolean): void {
  if (name.includes(".")) throw invalid(`newName "${name}" is not an identifier.`, BARE_NAME);
  if (language.isReserved?.(name, asMember))
    throw invalid(`newName ${name} is not allowed in ${language.name}.`, "Choose another.");
}

function nameRangeOf({ anchor: { position }, name }: CodeSymbol): Range {
  return { start: position, end: { ...position, character: position.character + name.length } };
}

function askToRename(session: CodeSession, symbol: CodeSymbol, newName: string): Promise<WorkspaceEdit[]> {
  const question = async (): Promise<WorkspaceEdit[]> => {
    const edit = await session.ask<WorkspaceEdit>("rename", symbol.anchor, { newName });
    return edit === null ? [] : [edit];
  };
  return askExactly(session, question, editedUris).catch((error: unknown) => {
    if (!(error instanceof ResponseError)) throw error;
    const message = `The server would not rename ${symbol.qualifiedName}: ${session.clean(error.message, 300)}`;
    throw invalid(message, "Choose another name, or mend the errors that diagnostics lists.");
  });
}

/** Checks the edits against the server's references. Adds those that are safe to add, and returns the others. */
async function coverReferences(
  session: CodeSession,
  family: readonly CodeSymbol[],
  newName: string,
  edits: RenameEdits,
): Promise<Occurrence[]> {
  const left: Occurrence[] = [];
  for (const member of session.can("referencesProvider") ? family : []) {
    const { anchor, name } = member;
    const locations = [{ uri: anchor.uri, range: nameRangeOf(member) }, ...(await referencesAt(session, anchor, true))];
    for (const use of await occurrencesOf(session, locations)) {
      const { source, range, path } = use;
      const text = source.slice(range);
      // A use by an alias, or with no name at all, needs no edit.
      if (edits.covers(source, range) || ![...wordsIn(text)].some((word) => word.name === name)) continue;
      if (session.dialect.renamesPartly && text === name && !isInstalled(path)) edits.replace(source, range, newName);
      else left.push(use);
    }
  }
  return left;
}

/** In Python and JavaScript the later of two declarations silently wins, so no compiler would report the clash. */
async function checkFree(session: CodeSession, symbol: CodeSymbol, newName: string): Promise<void> {
  const declarations = await declarationsIn(session, symbol.source);
  const own = declarations.find((declaration) => declaration === symbol);
  if (own === undefined || isLocal(own)) return;
  const taken = declarations.find(
    ({ name, parent, parameters }) => name === newName && parent === own.parent && parameters === own.parameters,
  );
  if (taken === undefined) return;
  throw new BatonError(
    "GUARDED",
    `That name is taken by the ${showSymbol(summarise(taken))}.`,
    "Choose another, or set force.",
  );
}

/** Names what has the new name already, in a related class or in a file that imports the symbol. */
async function noteClashes(
  session: CodeSession,
  { parent }: DeclaredSymbol,
  newName: string,
  edits: RenameEdits,
): Promise<void> {
  if (!session.dialect.loadsOnOpen) return;
  const clashes: CodeSymbol[] = [];
  if (parent === undefined) {
    for (const uri of editedUris([edits.toWorkspaceEdit()])) {
      const declarations = await declarationsIn(session, await session.sourceAt(uri));
      clashes.push(...declarations.filter((other) => other.name === newName && other.parent === undefined));
    }
  } else if (isType(parent)) clashes.push(...(await relatedMembers(session, parent, newName)));
  if (clashes.length === 0) return;
  const others = listSome(clashes.map((other) => `the ${showSymbol(summarise(other))}`));
  session.notes.add(`${newName} is also the name of ${others}, so one may now hide the other.`);
}
