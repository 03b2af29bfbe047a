import { Budget } from "../../../base/budget.js";
import { LIMITS } from "../../../base/limits.js";
import { count } from "../../../base/wording.js";
import { isTestFile } from "../impact.js";
import type { CodeSession } from "../servers/session.js";
import type { CodePosition } from "../sources/source.js";
import type { CodeSymbol } from "../symbols/declarations.js";
import { showSymbol, summarise, type SymbolSummary } from "../symbols/describe.js";
import { callsOf } from "./calls.js";
import { type Relative, symbolKeyOf } from "./items.js";
import { typesOf } from "./types.js";

export const DIRECTIONS = ["callers", "callees", "supertypes", "subtypes"] as const;
export type Direction = (typeof DIRECTIONS)[number];

export interface HierarchyNode extends SymbolSummary {
  readonly calls?: readonly CodePosition[];
  /** The symbol is expanded elsewhere in the tree, as with recursion. */
  readonly repeated?: true;
  readonly children: HierarchyNode[];
}

/** Breadth first, so that a limit costs the farthest relatives and never the nearest. */
export async function hierarchyOf(
  session: CodeSession,
  root: CodeSymbol,
  {
    direction,
    depth,
    withoutTests,
  }: { readonly direction: Direction; readonly depth: number; readonly withoutTests: boolean },
): Promise<{ nodes: HierarchyNode[]; truncated: boolean }> {
  const first = (): Promise<Relative[]> =>
    direction === "callers" || direction === "callees"
      ? callsOf(session, root, direction)
      : typesOf(session, root, direction);
  const nodes: HierarchyNode[] = [];
  const queue = [{ next: first, into: nodes, level: 1 }];
  const seen = new Set([symbolKeyOf(root)]);
  const budget = new Budget();
  let size = 0;
  for (const { next, into, level } of queue) {
    if (level > 1 && session.isOutOfTime) {
      session.notes.add(`Truncated: time ran out at level ${level}. Ask about one of the symbols above it.`);
      return { nodes, truncated: true };
    }
    const all = await next();
    const kept = all.filter(({ symbol }) => !(withoutTests && isTestFile(symbol.source?.path ?? "")));
    if (kept.length < all.length) session.notes.add("Those in tests are left out.");
    const relatives = kept.map((relative) => ({ ...relative, summary: summarise(relative.symbol) }));
    relatives.sort((a, b) => showSymbol(a.summary).localeCompare(showSymbol(b.summary), "en"));
    for (const { symbol, summary, calls, next: onward } of relatives) {
      const repeated = seen.has(symbolKeyOf(symbol)) || undefined;
      const node: HierarchyNode = { ...summary, calls, repeated, children: [] };
      if (++size > LIMITS.codeHierarchyNodes || !budget.take(node)) {
        session.notes.add(
          `Truncated at level ${level}, after ${count(size - 1, "symbol")}. Ask about one of them, or page through find_references.`,
        );
        return { nodes, truncated: true };
      }
      into.push(node);
      seen.add(symbolKeyOf(symbol));
      if (!repeated && level < depth) queue.push({ next: onward, into: node.children, level: level + 1 });
    }
  }
  return { nodes, truncated: false };
}
