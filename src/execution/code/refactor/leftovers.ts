// What a rename may break although the server knows no reference there.
import { escapeRegex } from "../../../base/escape-regex.js";
import { LIMITS } from "../../../base/limits.js";
import { baseOf, parentOf } from "../../../base/paths.js";
import { listSome, showName } from "../../../base/wording.js";
import type { CodeSession } from "../servers/session.js";
import { filesMatching, filesMentioning, wordsIn } from "../sources/mentions.js";
import type { CodePosition, SourceFile } from "../sources/source.js";
import { type Locations, locationsOf } from "../symbols/by-position.js";
import { type DeclaredSymbol, isLocal, isType } from "../symbols/declarations.js";
import type { RenameEdits } from "./rename-edits.js";

/** A place that keeps the old name. */
interface Leftover {
  readonly source: SourceFile;
  readonly offset: number;
}

/** How far back to look for the start of a string or for a decorator. */
const CONTEXT_CHARACTERS = 200;
const STRING_START = /["'](?:[\p{ID_Continue}$.]+[.:#])?$/u;
const STRING_END = /["'.#]/;
/** pytest gives a fixture to each function that has a parameter of its name. */
const FIXTURE = /@(?:\w+\.)?fixture\b(?:\([^]*?\))?\s+(?:async +)?def +$/;

const textBefore = ({ source, offset }: Leftover): string =>
  source.text.slice(Math.max(0, offset - CONTEXT_CHARACTERS), offset);

export function notePlaces({ notes }: CodeSession, what: string, positions: readonly CodePosition[]): void {
  const places = new Set(positions.map(({ path, line }) => `${showName(path)}:${line}`));
  if (places.size > 0) notes.add(`${what}. Check ${listSome([...places], 20)}.`);
}

export function noteMentions({ notes }: CodeSession, name: string, paths: readonly string[]): void {
  if (paths.length === 0) return;
  notes.add(`These files still mention ${name}, so check them: ${listSome(paths.map(showName), 20)}.`);
}

export async function noteLeftovers(session: CodeSession, symbol: DeclaredSymbol, edits: RenameEdits): Promise<void> {
  if (isLocal(symbol)) return;
  const { name, source, anchor, parent } = symbol;
  const own = new Set(session.files);
  const paths = (await filesMentioning(session.parts, name, session.signal)).filter((path) => own.has(path));
  const leftovers = (await session.readAll(paths)).flatMap((file) => leftoversIn(file, name, edits));
  const note = (what: string, places: readonly Leftover[]): void => notePlaces(session, what, places.map(positionOf));

  if (FIXTURE.test(textBefore({ source, offset: source.offsetAt(anchor.position) }))) {
    note(`Tests ask for the fixture by its name, ${name}, which they keep`, leftovers);
  } else {
    const strings = leftovers.filter((place) => isInNameString(place, name));
    note(`Strings that spell ${name} were left, and a mock or reflection may depend on them`, strings);
    if (session.dialect.loadsOnOpen && parent !== undefined && isType(parent)) {
      const reads = leftovers.filter((place) => textBefore(place).endsWith(".") && !isInNameString(place, name));
      note(`The server cannot tell what .${name} means here, and left it`, await unresolvedAmong(session, reads));
    }
  }
  const others = (await filesQualifying(session, symbol)).filter((path) => !own.has(path));
  noteMentions(session, name, others);
}

function positionOf({ source, offset }: Leftover): CodePosition {
  return source.toCaller(source.positionAt(offset));
}

function leftoversIn(source: SourceFile, name: string, edits: RenameEdits): Leftover[] {
  const leftovers: Leftover[] = [];
  for (const word of wordsIn(source.text)) {
    if (word.name !== name) continue;
    const position = source.positionAt(word.offset);
    if (!edits.covers(source, { start: position, end: position })) leftovers.push({ source, offset: word.offset });
  }
  return leftovers;
}

/** Whether the place is in a string that holds only a name, such as "total" or "shop.Cart#total". */
function isInNameString(place: Leftover, name: string): boolean {
  return STRING_START.test(textBefore(place)) && STRING_END.test(place.source.text.charAt(place.offset + name.length));
}

/**
 * The places that read a member of a value whose type the server does not know, as is common in Python and JavaScript.
 * Those that there was no time to ask about count too.
 */
async function unresolvedAmong(session: CodeSession, places: readonly Leftover[]): Promise<Leftover[]> {
  const unresolved: Leftover[] = [];
  for (const [index, place] of places.entries()) {
    const at = { uri: place.source.uri, position: place.source.positionAt(place.offset) };
    const mayAsk = index < LIMITS.codeOpenFiles && !session.isOutOfTime;
    if (locationsOf(mayAsk ? await session.ask<Locations>("definition", at) : null).length === 0)
      unresolved.push(place);
  }
  return unresolved;
}

/** The files that name a symbol after its module or package, as a main class in pom.xml or a Python entry point does. */
function filesQualifying({ parts, signal }: CodeSession, { name, source }: DeclaredSymbol): Promise<string[]> {
  const qualifiers = [baseOf(source.path).replace(/\.\w+$/, ""), baseOf(parentOf(source.path))].filter(Boolean);
  const text = String.raw`(?:^|\W)(?:${qualifiers.map(escapeRegex).join("|")})[.:#$]${escapeRegex(name)}(?:\W|$)`;
  return filesMatching(parts, { text, caseSensitive: true }, signal);
}
