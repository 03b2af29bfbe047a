import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import {
  type DocumentSymbol,
  type Position,
  type Range,
  type SymbolInformation,
  SymbolKind,
} from "vscode-languageserver-protocol";
import { LIMITS } from "../../../base/limits.js";
import type { LspConnection } from "../servers/connection.js";
import type { CodeSession, DocumentPosition } from "../servers/session.js";
import { wordsIn } from "../sources/mentions.js";
import type { SourceFile } from "../sources/source.js";

const KIND_NAMES = new Map<number, string>(
  Object.entries(SymbolKind).map(([name, kind]) => [kind, name.replace(/\B[A-Z]/, " $&").toLowerCase()]),
);
const IS_NAME = /^[\p{ID_Continue}$#]+$/u;
const CALLABLE = new Set(["function", "method", "constructor"]);
const TYPE = new Set(["class", "interface", "enum", "struct"]);

export const kindName = (kind: number): string => KIND_NAMES.get(kind) ?? "symbol";
export const isCallable = ({ kind }: { kind: string }): boolean => CALLABLE.has(kind);
export const isType = ({ kind }: { kind: string }): boolean => TYPE.has(kind);

/** A symbol of the project or of a library. */
export interface CodeSymbol {
  readonly name: string;
  /** With its package and the types around it, and in Java with the types of its parameters. */
  readonly qualifiedName: string;
  readonly kind: string;
  /** Where to ask about it: its name in its declaration, or for a library's symbol in a use of it. */
  readonly anchor: DocumentPosition;
  readonly source?: SourceFile;
  /** The whole declaration. */
  readonly range?: Range;
  readonly library?: string;
  /** Where a library declares it, if that is not its anchor. */
  readonly declaration?: DocumentPosition;
}

export interface DeclaredSymbol extends CodeSymbol {
  readonly source: SourceFile;
  readonly range: Range;
  readonly parent: DeclaredSymbol | undefined;
  /** The package, if the language has those, then the names down to its own. */
  readonly segments: readonly string[];
  /** The folders and name of its file, in a language that has no packages. */
  readonly modulePath: readonly string[];
  /** Such as `(String, int)`, where the language tells overloads apart by them. */
  readonly parameters: string;
}

type Symbols = (DocumentSymbol | SymbolInformation)[];
type CachedSymbols = { readonly fingerprint: string; readonly symbols: Symbols };

// The keys belong to one working copy, so no two working copies share an entry.
const symbolCaches = new WeakMap<LspConnection, LRUCache<string, CachedSymbols>>();
const declarationsBySource = new WeakMap<SourceFile, Promise<DeclaredSymbol[]>>();

/** All that a file declares, each before what it contains. A library's symbol has no file, and so gives none. */
export async function declarationsIn(session: CodeSession, source: SourceFile | undefined): Promise<DeclaredSymbol[]> {
  if (source === undefined) return [];
  const declarations = declarationsBySource.get(source) ?? readDeclarations(session, source);
  declarationsBySource.set(source, declarations);
  return declarations;
}

/** JDT LS takes seconds over a long file, so its symbols are cached while the file and the server stay the same. */
async function symbolsOf(session: CodeSession, source: SourceFile): Promise<Symbols> {
  const { uri, path, fingerprint } = source.stored;
  const cache =
    symbolCaches.get(session.connection) ?? new LRUCache<string, CachedSymbols>({ max: LIMITS.codeOpenFiles });
  symbolCaches.set(session.connection, cache);
  const earlier = cache.get(uri);
  if (earlier?.fingerprint === fingerprint) return earlier.symbols;
  session.prepare(source);
  const symbols = (await session.request<Symbols>("textDocument/documentSymbol", { textDocument: { uri } })) ?? [];

  if (session.fingerprints.get(path) === fingerprint) cache.set(uri, { fingerprint, symbols });
  return symbols;
}

async function readDeclarations(session: CodeSession, source: SourceFile): Promise<DeclaredSymbol[]> {
  const tree = (await symbolsOf(session, source)).map((symbol) =>
    "location" in symbol ? { ...symbol, range: symbol.location.range, selectionRange: symbol.location.range } : symbol,
  );
  const packageName = tree.find(({ kind }) => kind === SymbolKind.Package)?.name;
  const scope = packageName?.split(".") ?? [];
  const modulePath = packageName === undefined ? modulePathOf(source.path) : [];
  const found: DeclaredSymbol[] = [];

  function add(symbol: DocumentSymbol, parent: DeclaredSymbol | undefined): void {
    const [, name = symbol.name, parameters = ""] =
      /^([\p{ID_Continue}$]+)(?:<[^(]*>)?(\(.*\))?(?: <.*>)?$/u.exec(symbol.name) ?? [];
    const above = parent === undefined ? packageName : parent.qualifiedName.replace(/\(.*\)$/, "");
    const declaration: DeclaredSymbol = {
      name,
      qualifiedName: (above === undefined ? name : `${above}.${name}`) + parameters,
      kind: kindName(symbol.kind),
      anchor: { uri: source.uri, position: startOfName(source, name, symbol.selectionRange) },
      source,
      range: symbol.range,
      parent,
      segments: [...(parent?.segments ?? scope), name],
      modulePath,
      parameters,
    };
    found.push(...overloadsOf(session, declaration), declaration);
    for (const child of inOrder(symbol.children ?? [])) add(child, declaration);
  }

  for (const symbol of inOrder(tree)) {
    if (symbol.kind !== SymbolKind.Package) add(symbol, undefined);
  }
  return found;
}

function overloadsOf({ dialect }: CodeSession, declaration: DeclaredSymbol): DeclaredSymbol[] {
  const { source, name, anchor, parent } = declaration;
  const offsets =
    isCallable(declaration) && source.text.includes("overload") ? dialect.overloadsIn?.(source.text, name) : [];
  return (offsets ?? []).flatMap((offset) => {
    const position = source.positionAt(offset);
    const isInScope =
      position.character === anchor.position.character &&
      (parent === undefined || comparePositions(parent.range.start, position) < 0);
    if (!isInScope || comparePositions(position, anchor.position) >= 0) return [];
    const range = { start: position, end: source.positionAt(offset + name.length) };
    return [{ ...declaration, anchor: { uri: source.uri, position }, range }];
  });
}

function modulePathOf(path: string): string[] {
  return path.slice(0, path.length - posix.extname(path).length).split(/[/.]/);
}

/** Some servers give a whole declaration where its name is asked for. */
function startOfName(source: SourceFile, name: string, { start, end }: Range): Position {
  for (const word of wordsIn(source.text, source.offsetAt(start), source.offsetAt(end))) {
    if (word.name === name) return source.positionAt(word.offset);
  }
  return start;
}

export const comparePositions = (a: Position, b: Position): number => a.line - b.line || a.character - b.character;

function inOrder(symbols: readonly DocumentSymbol[]): DocumentSymbol[] {
  return symbols.toSorted((a, b) => comparePositions(a.range.start, b.range.start));
}

/** A parameter, or a variable within a function. */
export function isLocal({ kind, parent }: DeclaredSymbol): boolean {
  return (
    parent !== undefined && !isType(parent) && parent.kind !== "module" && !isCallable({ kind }) && !isType({ kind })
  );
}

/** The innermost member, function or type that holds a position. */
export function enclosing(declarations: readonly DeclaredSymbol[], position: Position): DeclaredSymbol | undefined {
  const holds = ({ range }: DeclaredSymbol): boolean =>
    comparePositions(range.start, position) <= 0 && comparePositions(position, range.end) <= 0;
  return declarations.findLast((declaration) => holds(declaration) && !isLocal(declaration));
}

/** The declaration whose name stands at the start of a range, or else the first one named within it. */
export function declaredAt(declarations: readonly DeclaredSymbol[], { start, end }: Range): DeclaredSymbol | undefined {
  return declarations.find(
    ({ anchor: { position } }) => comparePositions(start, position) <= 0 && comparePositions(position, end) <= 0,
  );
}

/** This declaration or the nearest enclosing one that others can refer to, which a callback or a local is not. */
export function nearestNamed(declaration: DeclaredSymbol | undefined): DeclaredSymbol | undefined {
  if (declaration === undefined || (IS_NAME.test(declaration.name) && !isLocal(declaration))) return declaration;
  return nearestNamed(declaration.parent);
}
