import { ResponseError, type WorkspaceEdit } from "vscode-languageserver-protocol";
import { BatonError, invalid } from "../../../base/errors.js";
import { showName } from "../../../base/wording.js";
import { askExactly, noteHiddenFiles } from "../references.js";
import type { CodeSession } from "../servers/session.js";
import { isInstalled } from "../sources/locations.js";
import { type CodeSymbol, declarationsIn, isLocal } from "../symbols/declarations.js";
import { showSymbol, summarise } from "../symbols/describe.js";
import { editedUris } from "./refactoring.js";

export function checkNewName(newName: string | undefined): string {
  if (newName !== undefined && /^#?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(newName)) return newName;
  const problem = newName === undefined ? "is missing" : `"${showName(newName.slice(0, 100))}" is not an identifier`;
  throw invalid(`newName ${problem}.`, "Give the bare new name, with no qualifier.");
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
  if (session.language.isReserved?.(newName, symbol.kind === "method" || symbol.kind === "property")) {
    throw invalid(`newName ${newName} is not allowed in ${session.language.name}.`, "Choose another.");
  }
  if (!force) await checkFree(session, symbol, newName);
  noteHiddenFiles(session);
  const question = async (): Promise<WorkspaceEdit[]> => {
    const edit = await session.ask<WorkspaceEdit>("rename", symbol.anchor, { newName });
    return edit === null ? [] : [edit];
  };
  const edits = await askExactly(session, question, editedUris).catch((error: unknown) => {
    if (!(error instanceof ResponseError)) throw error;
    const message = `The server would not rename ${symbol.qualifiedName}: ${session.clean(error.message, 300)}`;
    throw invalid(message, "Choose another name, or mend the errors that diagnostics lists.");
  });
  if (editedUris(edits).length > 0) return edits;
  throw invalid(
    `The server would not rename ${symbol.qualifiedName} to ${newName}.`,
    "The name may be reserved or taken, or the symbol may override one of a library. Call diagnostics to rule out errors.",
  );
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
