import {
  type DocumentHighlight,
  DocumentHighlightKind,
  type Location,
  type Range,
} from "vscode-languageserver-protocol";
import type { CodeSession, DocumentPosition } from "./servers/session.js";
import { WITHHELD } from "./sources/locations.js";
import { byPosition, type CodePosition, type SourceFile } from "./sources/source.js";
import {
  type CodeSymbol,
  comparePositions,
  declarationsIn,
  declaredAt,
  enclosing,
  isCallable,
  isType,
} from "./symbols/declarations.js";

export interface Occurrence extends CodePosition {
  readonly source: SourceFile;
  readonly range: Range;
}

export interface Reference extends CodePosition {
  readonly text: string;
  /** The member or function that holds it. */
  readonly within?: string;
  readonly access?: "read" | "write";
}

/** A server may misread files that are not plain UTF-8. If the answer has any, this opens them and asks again. */
export async function askExactly<Answer>(
  session: CodeSession,
  question: () => Promise<Answer>,
  urisOf: (answer: Answer) => readonly string[],
): Promise<Answer> {
  const answer = await question();
  let isDoubtful = false;
  for (const uri of new Set(urisOf(answer))) {
    const source = await session.sourceAt(uri);
    if (source === undefined || source.stored.isPlain || session.connection.documents.has(source.uri)) continue;
    session.open(source);
    isDoubtful = true;
  }
  return isDoubtful ? question() : answer;
}

/** The locations that lie in the workspace, in order and each once. A note tells of the others. */
export async function occurrencesOf(session: CodeSession, locations: readonly Location[]): Promise<Occurrence[]> {
  const found = new Map<string, Occurrence>();
  for (const { uri, range } of locations) {
    const source = await session.sourceAt(uri);
    if (source === undefined) {
      session.notes.add(session.locate(uri).library ? "Results within libraries are left out." : WITHHELD);
    } else {
      const position = source.toCaller(range.start);
      found.set(JSON.stringify(position), { ...position, source, range });
    }
  }
  return [...found.values()].sort(byPosition);
}

export function referencesAt(
  session: CodeSession,
  anchor: DocumentPosition,
  includeDeclaration: boolean,
): Promise<Location[]> {
  const question = async (): Promise<Location[]> =>
    (await session.ask<Location[]>("references", anchor, { context: { includeDeclaration } })) ?? [];
  return askExactly(session, question, (locations) => locations.map(({ uri }) => uri));
}

/** Every use of a symbol, without its declaration. */
export async function usesOf(
  session: CodeSession,
  { anchor, source, qualifiedName }: CodeSymbol,
): Promise<Occurrence[]> {
  session.demand("referencesProvider", "find references");
  noteHiddenFiles(session);
  const found = await occurrencesOf(session, await referencesAt(session, anchor, false));
  // Some servers count a function's other overloads as uses of it.
  const own = (await declarationsIn(session, source)).filter((other) => other.qualifiedName === qualifiedName);
  return found.filter((use) => use.source !== source || declaredAt(own, use.range) === undefined);
}

export function noteHiddenFiles({ parts, notes }: CodeSession): void {
  if (parts.settings.protectedPaths.length > 0 && parts.sandbox.confines) {
    notes.add("The server cannot see protected files, so uses in them are not covered.");
  }
}

/** Adds each use's line, enclosing declaration and access. That costs requests, so pass one page at a time. */
export async function explainUses(
  session: CodeSession,
  symbol: CodeSymbol,
  uses: readonly Occurrence[],
): Promise<Reference[]> {
  const holdsValue = !isCallable(symbol) && !isType(symbol) && session.can("documentHighlightProvider");
  const highlights = new Map<SourceFile, DocumentHighlight[]>();
  const references: Reference[] = [];
  for (const { source, range, ...position } of uses) {
    if (holdsValue && !highlights.has(source)) highlights.set(source, await highlightsIn(session, source, range));
    const kind = highlights
      .get(source)
      ?.find((highlight) => comparePositions(highlight.range.end, range.end) === 0)?.kind;
    references.push({
      ...position,
      text: source.excerpt(position.line),
      within: enclosing(await declarationsIn(session, source), range.start)?.qualifiedName,
      access: kind === DocumentHighlightKind.Write ? "write" : kind === DocumentHighlightKind.Read ? "read" : undefined,
    });
  }
  return references;
}

async function highlightsIn(
  session: CodeSession,
  source: SourceFile,
  { start: position }: Range,
): Promise<DocumentHighlight[]> {
  const { uri } = source;
  session.prepare(source);
  const own = session.dialect.highlights?.(uri, position, session.signal);
  return (await (own ?? session.ask<DocumentHighlight[]>("documentHighlight", { uri, position }))) ?? [];
}
