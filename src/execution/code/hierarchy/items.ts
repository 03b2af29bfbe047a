import type { CallHierarchyItem, TypeHierarchyItem } from "vscode-languageserver-protocol";
import type { CodeSession } from "../servers/session.js";
import { WITHHELD } from "../sources/locations.js";
import type { CodePosition, SourceFile } from "../sources/source.js";
import { inLibrary } from "../symbols/by-position.js";
import { type CodeSymbol, declarationsIn, declaredAt, enclosing, kindName } from "../symbols/declarations.js";

/** A symbol one level away in a hierarchy: a caller, callee, supertype or subtype. */
export interface Relative {
  readonly symbol: CodeSymbol;
  /** Where the calls are made. */
  readonly calls?: readonly CodePosition[];
  /** Its own relatives in the same direction. */
  readonly next: () => Promise<Relative[]>;
}

/** The same for all declarations of one overloaded function. */
export function symbolKeyOf({ source, library, qualifiedName }: CodeSymbol): string {
  return `${source?.path ?? library} ${qualifiedName}`;
}

export function moduleOf(source: SourceFile): CodeSymbol {
  const { path, uri } = source;
  return { name: path, qualifiedName: path, kind: "module", anchor: { uri, position: source.positionAt(0) }, source };
}

/** Undefined for a symbol in a file that the caller may not read. */
export async function symbolOf(
  session: CodeSession,
  item: CallHierarchyItem | TypeHierarchyItem,
): Promise<CodeSymbol | undefined> {
  const { uri, selectionRange, range } = item;
  const anchor = { uri, position: selectionRange.start };
  const kind = kindName(item.kind);
  const name = /^[^(<]+/.exec(item.name)?.[0].trim() ?? item.name;
  const { library } = session.locate(uri);
  if (library !== undefined) return { ...inLibrary(name, library), kind, anchor };
  const source = await session.sourceAt(uri);
  if (source === undefined) {
    session.notes.add(WITHHELD);
    return undefined;
  }
  // Code outside any function is named after its file on the host.
  if (kind === "module" || kind === "file") return moduleOf(source);
  const declarations = await declarationsIn(session, source);
  // JDT LS selects the call, and not the caller's name.
  const declared = [declaredAt(declarations, selectionRange), enclosing(declarations, selectionRange.start)];
  return declared.find((found) => found?.name === name) ?? { name, qualifiedName: name, kind, anchor, source, range };
}
