import type {
  CallHierarchyIncomingCall,
  CallHierarchyItem,
  CallHierarchyOutgoingCall,
} from "vscode-languageserver-protocol";
import { invalid } from "../../../base/errors.js";
import { noteHiddenFiles, type Occurrence, occurrencesOf, usesOf } from "../references.js";
import type { CodeSession } from "../servers/session.js";
import { type CodeSymbol, declarationsIn, declaredAt, enclosing, nearestNamed } from "../symbols/declarations.js";
import { moduleOf, type Relative, symbolKeyOf, symbolOf } from "./items.js";

type CallDirection = "callers" | "callees";

const BEFORE_CALL = /(?:\bnew\s+[\w.$]*|@|(?<![\w$])<)$/;
const AFTER_CALL = /^\s*(?:\?\.|!)?\s*(?:<[^;]*?>\s*)?[(`]/;
const NEARBY_CHARACTERS = 200;

export async function callsOf(session: CodeSession, symbol: CodeSymbol, direction: CallDirection): Promise<Relative[]> {
  session.demand("callHierarchyProvider", "follow calls", "Use find_references.");
  if (direction === "callers") noteHiddenFiles(session);
  if (direction === "callers" && session.dialect.staysInProject) return callersByUse(session, symbol);
  const [item] = (await session.ask<CallHierarchyItem[]>("prepareCallHierarchy", symbol.anchor)) ?? [];
  if (item !== undefined) return relativesOf(session, item, direction);
  const message = `The ${symbol.kind} ${symbol.qualifiedName} cannot be called.`;
  throw invalid(message, "Use find_references to see where it is used.");
}

async function relativesOf(
  session: CodeSession,
  item: CallHierarchyItem,
  direction: CallDirection,
): Promise<Relative[]> {
  const method = direction === "callers" ? "callHierarchy/incomingCalls" : "callHierarchy/outgoingCalls";
  const edges = await session.request<(CallHierarchyIncomingCall | CallHierarchyOutgoingCall)[]>(method, { item });
  const relatives = new Map<string, Relative>();
  for (const edge of edges ?? []) {
    const other = "from" in edge ? edge.from : edge.to;
    const symbol = await symbolOf(session, other);
    if (symbol === undefined) continue;
    const { uri } = "from" in edge ? other : item;
    const key = symbolKeyOf(symbol);
    const sites = await occurrencesOf(
      session,
      edge.fromRanges.map((range) => ({ uri, range })),
    );
    const calls = [
      ...(relatives.get(key)?.calls ?? []),
      ...sites.map(({ path, line, column }) => ({ path, line, column })),
    ];
    const next = async (): Promise<Relative[]> => {
      if (symbol.library !== undefined || symbol.kind === "module") return [];
      await session.loadUsesOf(symbol.name);
      return relativesOf(session, other, direction);
    };
    relatives.set(key, {
      symbol,
      calls: [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()],
      next,
    });
  }
  return [...relatives.values()];
}

function isCall({ source, range }: Occurrence): boolean {
  const [start, end] = [source.offsetAt(range.start), source.offsetAt(range.end)];
  return (
    AFTER_CALL.test(source.text.slice(end, end + NEARBY_CHARACTERS)) ||
    BEFORE_CALL.test(source.text.slice(Math.max(0, start - NEARBY_CHARACTERS), start))
  );
}

async function callersByUse(session: CodeSession, callee: CodeSymbol): Promise<Relative[]> {
  await session.loadUsesOf(callee.name);
  const relatives = new Map<string, Relative>();
  for (const { source, range, ...position } of (await usesOf(session, callee)).filter(isCall)) {
    const declarations = await declarationsIn(session, source);
    if (declaredAt(declarations, range)?.name === callee.name) continue;
    const caller = nearestNamed(enclosing(declarations, range.start));
    const symbol = caller ?? moduleOf(source);
    const calls = [...(relatives.get(symbolKeyOf(symbol))?.calls ?? []), position];
    const next = async (): Promise<Relative[]> => (caller === undefined ? [] : callersByUse(session, caller));
    relatives.set(symbolKeyOf(symbol), { symbol, calls, next });
  }
  return [...relatives.values()];
}
