import {
  type DocumentHighlight,
  DocumentHighlightKind,
  type Location,
  type Range,
} from "vscode-languageserver-protocol";
import type { Session } from "./servers/session.js";
import { WITHHELD } from "./sources/locations.js";
import { bySpot, type Source, type Spot } from "./sources/source.js";
import {
  compare,
  declarationsIn,
  declaredAt,
  enclosing,
  isCallable,
  isType,
  type Subject,
} from "./symbols/declarations.js";

export interface Occurrence extends Spot {
  readonly source: Source;
  readonly range: Range;
}

export interface Reference extends Spot {
  readonly text: string;
  /** The member or function that holds it. */
  readonly within?: string;
  readonly access?: "read" | "write";
}

/** Asks again when the answer touches files that the server may have read otherwise than Baton does. */
export async function askExactly<Answer>(
  session: Session,
  question: () => Promise<Answer>,
  urisOf: (answer: Answer) => readonly string[],
): Promise<Answer> {
  const answer = await question();
  let isDoubtful = false;
  for (const uri of new Set(urisOf(answer))) {
    const source = await session.sourceAt(uri);
    if (source === undefined || source.isPlain || session.connection.documents.has(source.uri)) continue;
    session.open(source);
    isDoubtful = true;
  }
  return isDoubtful ? question() : answer;
}

/** The locations that lie in the workspace, in order and each once. A note tells of the others. */
export async function occurrencesOf(session: Session, locations: readonly Location[]): Promise<Occurrence[]> {
  const found = new Map<string, Occurrence>();
  for (const { uri, range } of locations) {
    const source = await session.sourceAt(uri);
    if (source === undefined) {
      session.notes.add(session.place(uri).library ? "Results within libraries are left out." : WITHHELD);
    } else {
      const spot = source.spotAt(range.start);
      found.set(JSON.stringify(spot), { ...spot, source, range });
    }
  }
  return [...found.values()].sort(bySpot);
}

/** Every use of a symbol, without its declaration. */
export async function usesOf(session: Session, { anchor, source, qualifiedName }: Subject): Promise<Occurrence[]> {
  session.demand("referencesProvider", "find references");
  noteBlindSpots(session);
  const question = async (): Promise<Location[]> =>
    (await session.ask<Location[]>("references", anchor, { context: { includeDeclaration: false } })) ?? [];
  const found = await occurrencesOf(
    session,
    await askExactly(session, question, (locations) => locations.map(({ uri }) => uri)),
  );
  // Some servers count a function's other overloads as uses of it.
  const own = (source === undefined ? [] : await declarationsIn(session, source)).filter(
    (other) => other.qualifiedName === qualifiedName,
  );
  return found.filter((use) => use.source !== source || declaredAt(own, use.range) === undefined);
}

export function noteBlindSpots({ parts, notes }: Session): void {
  if (parts.settings.protectedPaths.length > 0 && parts.sandbox.confines) {
    notes.add("The server cannot see protected files, so uses in them are not covered.");
  }
}

/** Adds to each occurrence what a reader needs to judge it. That costs questions, so pass one page at a time. */
export async function explainUses(
  session: Session,
  subject: Subject,
  uses: readonly Occurrence[],
): Promise<Reference[]> {
  const holdsValue = !isCallable(subject) && !isType(subject) && session.can("documentHighlightProvider");
  const highlights = new Map<Source, DocumentHighlight[]>();
  const references: Reference[] = [];
  for (const { source, range, ...spot } of uses) {
    if (holdsValue && !highlights.has(source)) highlights.set(source, await highlightsIn(session, source, range));
    const kind = highlights.get(source)?.find((highlight) => compare(highlight.range.end, range.end) === 0)?.kind;
    references.push({
      ...spot,
      text: source.excerpt(spot.line),
      within: enclosing(await declarationsIn(session, source), range.start)?.qualifiedName,
      access: kind === DocumentHighlightKind.Write ? "write" : kind === DocumentHighlightKind.Read ? "read" : undefined,
    });
  }
  return references;
}

async function highlightsIn(
  session: Session,
  source: Source,
  { start: position }: Range,
): Promise<DocumentHighlight[]> {
  const { uri } = source;
  session.prepare(source);
  const own = session.dialect.highlights?.(uri, position, session.signal);
  return (await (own ?? session.ask<DocumentHighlight[]>("documentHighlight", { uri, position }))) ?? [];
}
