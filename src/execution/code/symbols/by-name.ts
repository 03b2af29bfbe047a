import { posix } from "node:path";
import type { SymbolInformation } from "vscode-languageserver-protocol";
import { invalid } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { byPath } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { type Declaration as Outlined, hasOutline, outlineOf } from "../../../files/syntax/syntax.js";
import type { CodeSession } from "../servers/session.js";
import { isInstalled } from "../sources/locations.js";
import { wordsIn } from "../sources/mentions.js";
import type { SourceFile } from "../sources/source.js";
import { definitionsOf, distinct, inLibrary } from "./by-position.js";
import { type CodeSymbol, declarationsIn, type DeclaredSymbol, isLocal, kindName } from "./declarations.js";
import { hoverAt } from "./describe.js";

/** With more files than this, a parser picks those worth asking the server about. */
const ASKED_DIRECTLY = 12;
const USES_TRIED = 30;

export interface SymbolName {
  readonly name: string;
  readonly qualifiers: readonly string[];
  readonly parameters: string | undefined;
  /** From `Cart.add@41`. */
  readonly line: number | undefined;
}

/** Reads `add`, `shop.Cart.add`, `Cart#add`, `Cart::add`, `Cart.add(String, int)` and `Cart.add@41`. */
export function parseName(symbol: string, { isPattern = false } = {}): SymbolName {
  const [, dotted = "", parameters, line] = /^([^(@]*)(\(.*\))?(?:@(\d+))?$/s.exec(symbol.trim()) ?? [];
  const segments = withoutTypeArguments(dotted)
    .split(/[./]|::|(?<=[^.])#/)
    .map((segment) => segment.trim());
  const name = segments.pop() ?? "";
  if (
    /^#?[\p{ID_Continue}$]+$/u.test(isPattern ? name.replaceAll("*", "_") : name) &&
    symbol.length <= LIMITS.queryCharacters
  ) {
    return {
      name,
      qualifiers: segments.filter(Boolean),
      parameters,
      line: line === undefined ? undefined : Number(line),
    };
  }
  throw invalid(
    `"${showName(symbol.slice(0, 100))}" is not the name of a symbol.`,
    "Give one such as total, Cart.total or Cart.add(String, int). For patterns, use search_files.",
  );
}

function withoutTypeArguments(text: string): string {
  let depth = 0;
  return text.replaceAll(/[<>]|[^<>]+/g, (part) => {
    if (part === "<" || part === ">") depth += part === "<" ? 1 : -1;
    return depth > 0 || part === ">" ? "" : part;
  });
}

const typesIn = (parameters: string): string => withoutTypeArguments(parameters).replaceAll(/\w+\.(?=\w)|\s/g, "");

function isMeant(declaration: DeclaredSymbol, { name, qualifiers, parameters, line }: SymbolName): boolean {
  const { source, range, segments, modulePath, kind, parent } = declaration;
  if (declaration.name !== name || isLocal(declaration)) return false;
  if (line !== undefined && (line < source.toCaller(range.start).line || line > source.toCaller(range.end).line))
    return false;
  if (
    parameters !== undefined &&
    declaration.parameters !== "" &&
    typesIn(declaration.parameters) !== typesIn(parameters)
  ) {
    return false;
  }
  const above = segments.slice(0, -1);
  const follows = (names: readonly string[]): boolean => leadsTo(qualifiers, modulePath, names);
  // A constructor has the name of its class, which is what that name means unless parameters follow.
  if (kind === "constructor" && parent?.name === name) {
    return (qualifiers.at(-1) === name && follows(above)) || (parameters !== undefined && follows(above.slice(0, -1)));
  }
  if (parameters !== undefined && kind === "class" && source.path.endsWith(".java")) return false;
  return follows(above);
}

/** Qualifiers must match enclosing names without gaps, but may skip parts of the module's path, as re-exports do. */
function leadsTo(qualifiers: readonly string[], modulePath: readonly string[], names: readonly string[]): boolean {
  const spare = Math.max(0, qualifiers.length - names.length);
  const inner = qualifiers.slice(spare);
  let next = 0;
  return (
    inner.every((qualifier, index) => names.at(index - inner.length) === qualifier) &&
    qualifiers.slice(0, spare).every((qualifier) => (next = modulePath.indexOf(qualifier, next) + 1) > 0)
  );
}

/** A quick test that rules out most of the files which cannot declare a qualified name. */
export function hasQualifiers({ path, text }: SourceFile, { qualifiers }: SymbolName): boolean {
  return qualifiers.every((qualifier) => path.includes(qualifier) || text.includes(qualifier));
}

/** The declarations that a name means, among files that mention it. */
export async function declarationsNamed(
  session: CodeSession,
  paths: readonly string[],
  wanted: SymbolName,
): Promise<DeclaredSymbol[]> {
  // Files named after the symbol or its class go first, in case the limit cuts the search short.
  const isNamesake = ({ path }: SourceFile): boolean =>
    [...wanted.qualifiers, wanted.name].includes(posix.parse(path).name);
  const sources = (await session.readAll(paths))
    .filter((source) => hasQualifiers(source, wanted))
    .sort((a, b) => Number(isNamesake(b)) - Number(isNamesake(a)));
  const declaredIn = async (candidates: readonly SourceFile[]): Promise<DeclaredSymbol[]> => {
    if (candidates.length > LIMITS.codeOpenFiles) {
      const files = count(candidates.length, "file");
      session.notes.add(
        `Of ${files} with ${wanted.name}, the first ${LIMITS.codeOpenFiles} were searched. Qualify it, or give a path.`,
      );
    }
    const found: DeclaredSymbol[] = [];
    for (const source of candidates.slice(0, LIMITS.codeOpenFiles)) {
      found.push(...(await declarationsIn(session, source)).filter((declaration) => isMeant(declaration, wanted)));
    }
    return found.sort((a, b) => byPath(a.source, b.source));
  };
  if (sources.length <= ASKED_DIRECTLY || !session.dialect.loadsOnOpen) return declaredIn(sources);
  const likely: SourceFile[] = [];
  for (const source of sources) {
    if (await mayDeclare(source, wanted.name, session.signal)) likely.push(source);
  }
  const found = await declaredIn(likely);
  return found.length > 0 ? found : declaredIn(sources);
}

async function mayDeclare({ path, text }: SourceFile, name: string, signal: AbortSignal): Promise<boolean> {
  // An outline has no attributes that are declared by assigning to them.
  if (!hasOutline(path) || text.includes(`self.${name}`)) return true;
  const outline = await outlineOf(path, text, signal).catch(() => undefined);
  const holds = (declarations: readonly Outlined[]): boolean =>
    declarations.some((declaration) => declaration.name === name || holds(declaration.children));
  return outline === undefined || outline.approximate || holds(outline.declarations);
}

/** The symbols of libraries that a name means: those that the project uses, or else any that the server has indexed. */
export async function librarySymbolsNamed(
  session: CodeSession,
  paths: readonly string[],
  wanted: SymbolName,
): Promise<CodeSymbol[]> {
  const found: CodeSymbol[] = [];
  const uses = await usedFromLibraries(session, paths, wanted.name);
  for (const symbol of distinct(uses)) {
    const { signature } = await hoverAt(session, symbol);
    const context = new Set([...wordsIn(`${symbol.library} ${signature}`)].map(({ name }) => name));
    if (wanted.qualifiers.every((qualifier) => context.has(qualifier))) {
      found.push(symbol.kind === "member" ? await overloadMeant(session, symbol, uses, wanted) : symbol);
    }
  }
  if (found.length > 0 || session.dialect.loadsOnOpen || !session.can("workspaceSymbolProvider")) return found;

  const suffix = `.${[...wanted.qualifiers, wanted.name].join(".")}`;
  const symbols = await session.request<SymbolInformation[]>("workspace/symbol", { query: wanted.name });
  const indexed = (symbols ?? []).flatMap(({ name, kind, location: { uri, range } }) => {
    const { library } = session.locate(uri);
    if (name !== wanted.name || library === undefined) return [];
    return [{ ...inLibrary(name, library), kind: kindName(kind), anchor: { uri, position: range.start } }];
  });
  return distinct(indexed.filter(({ qualifiedName }) => `.${qualifiedName}`.endsWith(suffix)));
}

/** A decompiled class has no positions, so only the signatures at the uses of a Java method tell its overloads apart. */
async function overloadMeant(
  session: CodeSession,
  first: CodeSymbol,
  uses: readonly CodeSymbol[],
  { name, parameters }: SymbolName,
): Promise<CodeSymbol> {
  const overloads = new Map<string, CodeSymbol>();
  for (const use of uses.filter(({ library }) => library === first.library).reverse()) {
    const declared = /\(.*\)/.exec((await hoverAt(session, use)).signature)?.[0];
    const types = declared && typesIn(withoutTypeArguments(declared).replaceAll(/ [\w$]+(?=[,)])/g, ""));
    if (types !== undefined && !overloads.has(types)) overloads.set(types, use);
  }
  const meant = parameters === undefined ? undefined : overloads.get(typesIn(parameters));
  if (meant !== undefined) return meant;
  if (overloads.size > (parameters === undefined ? 1 : 0)) {
    const used = listSome([...overloads.keys()].map((types) => name + types));
    session.notes.add(`The project uses ${used}. This answer is about the first. Its parameters pick an overload.`);
  }
  return [...overloads.values()][0] ?? first;
}

async function usedFromLibraries(session: CodeSession, paths: readonly string[], name: string): Promise<CodeSymbol[]> {
  const symbols: CodeSymbol[] = [];
  let tries = 0;
  for (const source of await session.readAll(paths.slice(0, USES_TRIED))) {
    for (const word of wordsIn(source.text)) {
      if (word.name !== name || ++tries > USES_TRIED) continue;
      symbols.push(...(await definitionsOf(session, source, word)));
    }
  }
  // Reversed, so that the first use of each is the one that `distinct` keeps.
  return symbols.filter(({ library, source }) => library !== undefined || isInstalled(source?.path ?? "")).reverse();
}
