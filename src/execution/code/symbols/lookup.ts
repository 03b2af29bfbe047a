import type { Location } from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { isWithin } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { LanguageServer, Visit } from "../servers/server.js";
import { gather, type LanguageServers } from "../servers/servers.js";
import type { Session } from "../servers/session.js";
import { filesMentioning } from "../sources/mentions.js";
import { declarationsNamed, librarySymbolsNamed, parseName } from "./by-name.js";
import { subjectsOnLine } from "./by-position.js";
import { compare, type Subject } from "./declarations.js";
import { describe, showSymbol, summarise, type SymbolDetails, type SymbolSummary } from "./describe.js";

const LISTED_CHOICES = 20;

/** A name, which a file or folder may narrow; or a line of a file, which a name or a column may narrow. */
export interface Target {
  readonly symbol?: string | undefined;
  readonly path?: string | undefined;
  readonly line?: number | undefined;
  readonly column?: number | undefined;
}

/** How to look for a target in one language. */
interface Search {
  readonly server: LanguageServer;
  readonly find: (session: Session) => Promise<Subject[]>;
}

async function searchesFor(servers: LanguageServers, target: Target, signal: AbortSignal): Promise<Search[]> {
  const { symbol, line, column } = target;
  const wanted = symbol === undefined ? undefined : parseName(symbol);
  const path = target.path === undefined ? undefined : await servers.parts.workspace.resolve(target.path, "read");
  if (path !== undefined && line !== undefined) {
    const find = async (session: Session): Promise<Subject[]> =>
      subjectsOnLine(session, await session.read(path.relative), { line, column, name: wanted?.name });
    return [{ server: servers.demandServerOf(path), find }];
  }
  if (wanted === undefined || line !== undefined) {
    throw new BatonError("INVALID_ARGUMENT", "No symbol is named.", "Give symbol, or both path and line.");
  }

  const mentions = await filesMentioning(servers.parts, wanted.name, signal);
  const groups = servers.group(mentions.filter((file) => isWithin(path?.realRelative ?? ".", file)));
  if (groups.size === 0 && path === undefined) {
    // Only Java's server can find a library's class that the project never mentions.
    const java = [...servers.group(await servers.files(signal)).keys()].find(
      ({ language }) => language.name === "java",
    );
    if (java !== undefined) groups.set(java, []);
  }
  return [...groups].map(([server, paths]) => ({
    server,
    async find(session) {
      const own = await declarationsNamed(session, paths, wanted);
      return own.length > 0 ? own : librarySymbolsNamed(session, paths, wanted);
    },
  }));
}

/** The project's own symbols hide those of libraries. */
function preferOwn<Item extends SymbolSummary>(symbols: readonly Item[]): Item[] {
  const own = symbols.filter(({ library }) => library === undefined);
  return own.length > 0 ? own : [...symbols];
}

export async function findSymbols(servers: LanguageServers, visit: Visit, target: Target): Promise<SymbolDetails[]> {
  const questions = (await searchesFor(servers, target, visit.signal)).map(({ server, find }) =>
    server.use(visit, async (session) => {
      const subjects = await find(session);
      if (subjects.length > LIMITS.symbolMatches) {
        const matches = count(subjects.length, "symbol");
        visit.notes.add(
          `${showTarget(target)} means ${matches}, of which the first ${LIMITS.symbolMatches} are listed. Qualify it.`,
        );
      }
      const details: SymbolDetails[] = [];
      for (const subject of subjects.slice(0, LIMITS.symbolMatches)) details.push(await describe(session, subject));
      return details;
    }),
  );
  const { answers, gaps } = await gather(visit, questions);
  if (answers.flat().length === 0 && gaps[0] !== undefined) throw gaps[0];
  return preferOwn(answers.flat());
}

/** Does some work on the one symbol that a target means. It never picks among several. */
export async function withSymbol<T>(
  servers: LanguageServers,
  visit: Visit,
  target: Target,
  work: (session: Session, subject: Subject) => Promise<T>,
): Promise<T> {
  const searches = await searchesFor(servers, target, visit.signal);
  const search = searches.length > 1 ? await chooseLanguage(searches, visit, target) : searches[0];
  if (search === undefined) throw notFound(target, visit);
  return search.server.use(visit, async (session) => {
    const subjects = await search.find(session);
    const [first] = subjects;
    if (first === undefined) throw notFound(target, visit);
    if (!(await areOne(session, first, subjects))) throw ambiguous(target, subjects.map(summarise));
    await session.loadUsesOf(first.name);
    return work(session, first);
  });
}

async function chooseLanguage(searches: readonly Search[], visit: Visit, target: Target): Promise<Search | undefined> {
  const questions = searches.map((search) =>
    search.server.use(visit, async (session) => ({ search, symbols: (await search.find(session)).map(summarise) })),
  );
  const { answers, gaps } = await gather(visit, questions);
  const found = preferOwn(answers.flatMap(({ symbols }) => symbols));
  // A server that is still indexing may hold another symbol of this name.
  const gap = found.length === 0 ? gaps[0] : gaps.find(({ retryable }) => retryable);
  if (gap !== undefined) throw gap;
  const holders = answers.filter(({ symbols }) => symbols.some((symbol) => found.includes(symbol)));
  if (holders.length > 1) throw ambiguous(target, found);
  return holders[0]?.search;
}

/** Overloads in TypeScript and Python, and a getter with its setter, are several declarations of one symbol. */
async function areOne(session: Session, first: Subject, all: readonly Subject[]): Promise<boolean> {
  if (all.length === 1) return true;
  if (all.some(({ qualifiedName, source }) => qualifiedName !== first.qualifiedName || source !== first.source))
    return false;
  const uses = await session.ask<Location[]>("references", first.anchor, { context: { includeDeclaration: true } });
  const here = (uses ?? []).filter(({ uri }) => session.place(uri).path === first.source?.path);
  return all.every(({ anchor }) => here.some(({ range }) => compare(range.start, anchor.position) === 0));
}

export function showTarget({ symbol, path, line }: Target): string {
  const place = path === undefined ? undefined : path + (line === undefined ? "" : `:${line}`);
  return showName([symbol, place].filter(Boolean).join(" in "));
}

function notFound(target: Target, { notes }: Visit): BatonError {
  return new BatonError(
    "NOT_FOUND",
    [`No symbol was found for ${showTarget(target)}.`, ...notes].join(" "),
    "Letter case counts, and an inherited member goes by the type that declares it. Try find_symbols with just the last name.",
  );
}

function ambiguous(target: Target, choices: readonly SymbolSummary[]): BatonError {
  return new BatonError(
    "AMBIGUOUS_MATCH",
    `${showTarget(target)} could be ${listSome(choices.map(showSymbol), LISTED_CHOICES)}.`,
    "Give one of those names in full, or the path and line of its declaration.",
    { details: { candidates: choices.slice(0, LISTED_CHOICES) } },
  );
}
