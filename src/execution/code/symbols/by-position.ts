import type { Location, LocationLink, Range } from "vscode-languageserver-protocol";
import type { CodeSession, DocumentPosition } from "../servers/session.js";
import { WITHHELD } from "../sources/locations.js";
import { type Word, wordsIn } from "../sources/mentions.js";
import type { SourceFile } from "../sources/source.js";
import { type CodeSymbol, comparePositions, declarationsIn, declaredAt, isLocal } from "./declarations.js";

const WORDS_ON_A_LINE = 40;

export type Locations = Location | Location[] | LocationLink[];

export function locationsOf(answer: Locations | null): Location[] {
  return [answer ?? []]
    .flat()
    .map((item) => ("targetUri" in item ? { uri: item.targetUri, range: item.targetSelectionRange } : item));
}

export const positionKeyOf = ({ uri, position }: DocumentPosition): string =>
  `${uri} ${position.line} ${position.character}`;

export function distinct<Item extends CodeSymbol>(symbols: readonly Item[]): Item[] {
  const identity = ({ library, name, anchor }: CodeSymbol): string =>
    library ? `${library} ${name}` : positionKeyOf(anchor);
  return [...new Map(symbols.map((symbol) => [identity(symbol), symbol])).values()];
}

/** What is declared at a place in the workspace. A server's list of symbols leaves out some, such as locals. */
async function symbolAt(session: CodeSession, source: SourceFile, range: Range): Promise<CodeSymbol> {
  const declared = declaredAt(await declarationsIn(session, source), range);
  const name = source.slice(range).split("\n", 1)[0] ?? "";
  const anchor = { uri: source.uri, position: range.start };
  return declared ?? { name, qualifiedName: name, kind: "variable", anchor, source, range };
}

/** The symbols that a word in a file refers to. */
export async function definitionsOf(
  session: CodeSession,
  source: SourceFile,
  { name, offset }: Word,
  { orAlias = false } = {},
): Promise<CodeSymbol[]> {
  const anchor = { uri: source.uri, position: source.positionAt(offset) };
  const found: CodeSymbol[] = [];
  for (const { uri, range } of locationsOf(await session.ask<Locations>("definition", anchor))) {
    const { library } = session.locate(uri);
    const target = await session.sourceAt(uri);
    if (target !== undefined) found.push(await symbolAt(session, target, range));
    else if (library !== undefined)
      found.push({ ...inLibrary(name, library), anchor, declaration: { uri, position: range.start } });
    else session.notes.add(WITHHELD);
  }
  // Keywords, paths of modules and aliases lead to things of other names.
  const named = found.filter((symbol) => symbol.name === name);
  return named.length === 0 && orAlias ? found : named;
}

/** A library's symbol. Its package and class are known only where the library path names a Java class. */
export function inLibrary(name: string, library: string): Omit<CodeSymbol, "anchor"> {
  const [, packageName, type] = /([^/]*)\/([^/]+)\.(?:class|java)$/.exec(library) ?? [];
  if (type === undefined) return { name, qualifiedName: name, kind: "symbol", library };
  const segments = [packageName, ...type.split("$")];
  const isTheType = segments.at(-1) === name;
  const qualifiedName = [...segments, ...(isTheType ? [] : [name])].filter(Boolean).join(".");
  return { name, qualifiedName, kind: isTheType ? "class" : "member", library };
}

export interface LineQuery {
  readonly line: number;
  readonly column?: number | undefined;
  readonly name?: string | undefined;
}

/** What a line declares, or else what it uses. A name or a column narrows that. */
export async function symbolsOnLine(session: CodeSession, source: SourceFile, query: LineQuery): Promise<CodeSymbol[]> {
  const { line, column, name } = query;
  const { start, end } = source.lineSpan(line);
  const words = [...wordsIn(source.text, start, end)].filter((word) => {
    if (name !== undefined && word.name !== name) return false;
    if (column === undefined) return true;
    const first = source.toCaller(source.positionAt(word.offset)).column;
    return first <= column && column <= first + word.name.length;
  });

  const declared = (await declarationsIn(session, source)).filter(({ anchor }) =>
    words.some(({ offset }) => comparePositions(source.positionAt(offset), anchor.position) === 0),
  );
  const outermost = declared.filter(({ parent }) => parent === undefined || !declared.includes(parent));
  const isNarrowed = name !== undefined || column !== undefined;
  if (outermost.some((declaration) => isNarrowed || !isLocal(declaration))) return outermost;

  const used: CodeSymbol[] = [];
  for (const word of words.slice(0, WORDS_ON_A_LINE)) used.push(...(await definitionsOf(session, source, word)));
  return distinct(used);
}
