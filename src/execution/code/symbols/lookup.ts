import type { Location } from "vscode-languageserver-protocol";
import { BatonError, invalid } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { isWithin } from "../../../base/paths.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { CodeRequest, LanguageServer } from "../servers/server.js";
import { gather } from "../servers/servers.js";
import type { CodeSession } from "../servers/session.js";
import { filesMentioning } from "../sources/mentions.js";
import { declarationsNamed, librarySymbolsNamed, parseName } from "./by-name.js";
import { symbolsOnLine } from "./by-position.js";
import { type CodeSymbol, comparePositions } from "./declarations.js";
import { describe, showSymbol, summarise, type SymbolDetails, type SymbolSummary } from "./describe.js";
import { librarySourceOf } from "./library-source.js";

const LISTED_CHOICES = 20;

/** A name, which a file or folder may narrow; or a line of a file, which a name or a column may narrow. */
export interface SymbolQuery {
  readonly symbol?: string | undefined;
  readonly path?: string | undefined;
  readonly line?: number | undefined;
  readonly column?: number | undefined;
}

/** How to answer a query in one language. */
interface LanguageLookup {
  readonly server: LanguageServer;
  readonly find: (session: CodeSession) => Promise<CodeSymbol[]>;
}

async function lookupsFor({ servers, signal }: CodeRequest, query: SymbolQuery): Promise<LanguageLookup[]> {
  const { symbol, line, column } = query;
  const wanted = symbol === undefined ? undefined : parseName(symbol);
  const path = query.path === undefined ? undefined : await servers.parts.workspace.resolve(query.path, "read");
  if (path !== undefined && line !== undefined) {
    const find = async (session: CodeSession): Promise<CodeSymbol[]> =>
      symbolsOnLine(session, await session.read(path.relative), { line, column, name: wanted?.name });
    return [{ server: servers.demandServerOf(path), find }];
  }
  if (wanted === undefined || line !== undefined) {
    throw invalid("No symbol is named.", "Give symbol, or both path and line.");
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

export async function findSymbols(request: CodeRequest, query: SymbolQuery): Promise<SymbolDetails[]> {
  const from = query.symbol === undefined ? undefined : parseName(query.symbol).line;
  const questions = (await lookupsFor(request, query)).map(({ server, find }) =>
    server.use(request, async (session) => {
      const symbols = await find(session);
      if (symbols.length > LIMITS.symbolMatches) {
        const matches = count(symbols.length, "symbol");
        request.notes.add(
          `${showQuery(query)} means ${matches}, of which the first ${LIMITS.symbolMatches} are listed. Qualify it.`,
        );
      }
      const details: SymbolDetails[] = [];
      for (const symbol of symbols.slice(0, LIMITS.symbolMatches)) {
        // Decompiling a class can take seconds, so it is done only for a query that means nothing else.
        const isSole = symbols.length === 1 && symbol.library !== undefined;
        const source = isSole && { definition: await librarySourceOf(session, symbol, from) };
        details.push({ ...(await describe(session, symbol)), ...source });
      }
      return details;
    }),
  );
  const { answers, failures } = await gather(request, questions);
  if (answers.flat().length === 0 && failures[0] !== undefined) throw failures[0];
  return preferOwn(answers.flat());
}

/** Does some work on the one symbol that a query means. It never picks among several. */
export async function withSymbol<T>(
  request: CodeRequest,
  query: SymbolQuery,
  work: (session: CodeSession, symbol: CodeSymbol) => Promise<T>,
): Promise<T> {
  const lookups = await lookupsFor(request, query);
  const lookup = lookups.length > 1 ? await chooseLanguage(lookups, request, query) : lookups[0];
  if (lookup === undefined) throw notFound(query, request);
  return lookup.server.use(request, async (session) => {
    const symbols = await lookup.find(session);
    const [first] = symbols;
    if (first === undefined) throw notFound(query, request);
    if (!(await areOne(session, first, symbols))) throw ambiguous(query, symbols.map(summarise));
    await session.loadUsesOf(first.name);
    return work(session, first);
  });
}

async function chooseLanguage(
  lookups: readonly LanguageLookup[],
  request: CodeRequest,
  query: SymbolQuery,
): Promise<LanguageLookup | undefined> {
  const questions = lookups.map((lookup) =>
    lookup.server.use(request, async (session) => ({ lookup, symbols: (await lookup.find(session)).map(summarise) })),
  );
  const { answers, failures } = await gather(request, questions);
  const found = preferOwn(answers.flatMap(({ symbols }) => symbols));
  // A server that is still indexing may hold another symbol of this name.
  const failure = found.length === 0 ? failures[0] : failures.find(({ retryable }) => retryable);
  if (failure !== undefined) throw failure;
  const holders = answers.filter(({ symbols }) => symbols.some((symbol) => found.includes(symbol)));
  if (holders.length > 1) throw ambiguous(query, found);
  return holders[0]?.lookup;
}

/** Overloads in TypeScript and Python, and a getter with its setter, are several declarations of one symbol. */
async function areOne(session: CodeSession, first: CodeSymbol, all: readonly CodeSymbol[]): Promise<boolean> {
  if (all.length === 1) return true;
  if (all.some(({ qualifiedName, source }) => qualifiedName !== first.qualifiedName || source !== first.source))
    return false;
  const uses = await session.ask<Location[]>("references", first.anchor, { context: { includeDeclaration: true } });
  const here = (uses ?? []).filter(({ uri }) => session.locate(uri).path === first.source?.path);
  return all.every(({ anchor }) => here.some(({ range }) => comparePositions(range.start, anchor.position) === 0));
}

export function showQuery({ symbol, path, line }: SymbolQuery): string {
  const place = path === undefined ? undefined : path + (line === undefined ? "" : `:${line}`);
  return showName([symbol, place].filter(Boolean).join(" in "));
}

function notFound(query: SymbolQuery, { notes }: CodeRequest): BatonError {
  return new BatonError(
    "NOT_FOUND",
    [`No symbol was found for ${showQuery(query)}.`, ...notes].join(" "),
    "Letter case counts, and an inherited member goes by the type that declares it. Try find_symbols with just the last name.",
  );
}

function ambiguous(query: SymbolQuery, choices: readonly SymbolSummary[]): BatonError {
  return new BatonError(
    "AMBIGUOUS_MATCH",
    `${showQuery(query)} could be ${listSome(choices.map(showSymbol), LISTED_CHOICES)}.`,
    "Give one of those names in full, or the path and line of its declaration.",
    { details: { candidates: choices.slice(0, LISTED_CHOICES) } },
  );
}
