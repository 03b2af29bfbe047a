import * as z from "zod";
import { Budget, pageBytes } from "../../base/budget.js";
import { BatonError, describeError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/wording.js";
import { showSymbol, type SymbolDetails, type SymbolSummary } from "../../execution/code/symbols/describe.js";
import { findSymbols as find, showQuery, type SymbolQuery } from "../../execution/code/symbols/lookup.js";
import { isPattern, nearMatches as findNear } from "../../execution/code/symbols/near.js";
import { defineTool, READS } from "../tool.js";
import { target } from "./arguments.js";

interface QueryResult {
  readonly query: SymbolQuery;
  readonly symbols: SymbolDetails[];
  /** Only where the name means no symbol. */
  readonly nearMatches?: SymbolSummary[];
  readonly omitted?: number;
  readonly error?: BatonError;
}

/** Models often send `"Cart.total"` or `"src/cart.ts:12"` for a query. */
function fromText(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const [, path, line] = /^(.+\.\w+):(\d+)$/.exec(value) ?? [];
  return path === undefined ? { symbol: value } : { path, line: Number(line) };
}

/** Lists as many symbols as fit, and spends what room is left on their docs and then on their source. */
function fit(results: readonly QueryResult[]): QueryResult[] {
  const share = Math.floor((pageBytes() * 0.9) / results.length);
  return results.map((result) => {
    const budget = new Budget(share);
    const listed = result.symbols.filter((symbol) => budget.take({ ...symbol, doc: "", definition: "" }));
    const symbols = listed
      .map((symbol) => (budget.take(symbol.doc) ? symbol : { ...symbol, doc: "[No room. Ask for it alone.]" }))
      .map((symbol) =>
        budget.take(symbol.definition) ? symbol : { ...symbol, definition: "[No room. Use read_file.]" },
      );
    const nearMatches = result.nearMatches?.filter((near) => budget.take(near));
    const omitted =
      result.symbols.length - listed.length + (result.nearMatches?.length ?? 0) - (nearMatches?.length ?? 0);
    return { ...result, symbols, nearMatches, omitted: omitted || undefined };
  });
}

function show({ query, symbols, nearMatches = [], omitted, error }: QueryResult): string {
  const heading = `## ${showQuery(query)}`;
  if (error !== undefined) return `${heading}\n${describeError(error)}`;
  if (symbols.length + nearMatches.length === 0 && omitted === undefined)
    return `${heading}\nNothing found. Try the last name alone.`;
  const entries = symbols.map((symbol) =>
    [showSymbol(symbol), symbol.signature, symbol.doc, symbol.definition].filter(Boolean).join("\n"),
  );
  if (nearMatches.length > 0)
    entries.push(["No exact match. Near matches:", ...nearMatches.map(showSymbol)].join("\n- "));
  const rest = omitted === undefined ? [] : [`[Truncated: ${count(omitted, "more symbol")}. Ask for this one alone.]`];
  return `${heading}\n${[...entries, ...rest].join("\n\n")}`;
}

export const findSymbols = defineTool({
  name: "find_symbols",
  title: "Find symbols",
  description:
    "Finds classes, functions, methods and fields by name, or whatever a line declares or uses, as the compiler " +
    "sees them. Gives the place, signature, doc comment and source of each. Lists all overloads, and library symbols too. " +
    "Part of a name, or one with *, gives near matches.",
  returns:
    "`results`, one for each query: `{query, symbols, nearMatches?, omitted?, error?}`. A symbol is `{name, qualifiedName, kind, " +
    "path, line, column, endLine, signature, doc, definition}`, or has `library` in place of a path.",
  needs: "reader",
  hints: READS,
  input: z.object({
    queries: z
      .array(z.preprocess(fromText, z.strictObject(target)))
      .min(1)
      .max(LIMITS.symbolQueries),
  }),
  async run({ queries }, { call, service }) {
    const request = service("languageServers").beginRequest(call);
    const found: QueryResult[] = [];
    for (const query of queries) {
      try {
        const symbols = isPattern(query) ? [] : await find(request, query);
        found.push({ query, symbols, nearMatches: symbols.length === 0 ? await findNear(request, query) : undefined });
      } catch (error) {
        if (!(error instanceof BatonError) || call.signal.aborted) throw error;
        found.push({ query, symbols: [], error });
      }
    }
    const failure = found[0]?.error;
    if (failure !== undefined && found.every(({ error }) => error?.message === failure.message)) throw failure;
    const results = fit(found);
    const plain = results.map(({ error, ...result }) => ({
      ...result,
      error: error && {
        code: error.code,
        message: error.message,
        suggestion: error.suggestion,
        retryable: error.retryable,
      },
    }));
    const truncated = results.some(({ omitted }) => omitted !== undefined);
    return { data: { results: plain, truncated }, text: results.map(show).join("\n\n"), notes: [...request.notes] };
  },
});
