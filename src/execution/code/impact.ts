import { LIMITS } from "../../base/limits.js";
import { usesOf } from "./references.js";
import type { CodeSession } from "./servers/session.js";
import { positionKeyOf } from "./symbols/by-position.js";
import {
  type CodeSymbol,
  declarationsIn,
  type DeclaredSymbol,
  enclosing,
  nearestNamed,
} from "./symbols/declarations.js";
import { summarise, type SymbolSummary } from "./symbols/describe.js";

const TEST_FILE = /(^|\/)(tests?|__tests__|spec)\/|(^|\/)test_[^/]+$|[._](test|spec)\.\w+$|[a-z\d](Tests?|IT)\.java$/;

export interface AffectedSymbol extends SymbolSummary {
  /** 1 for what uses the changed code itself, 2 for what uses that, and so on. */
  readonly distance: number;
}

export interface Impact {
  readonly affected: AffectedSymbol[];
  readonly tests: AffectedSymbol[];
  /** Every file with a use, in an import or outside any function too. */
  readonly files: string[];
  readonly truncated: boolean;
}

export const isTestFile = (path: string): boolean => TEST_FILE.test(path);

/** The declarations in these files that other files could use. */
export async function exposedBy(session: CodeSession, paths: readonly string[]): Promise<DeclaredSymbol[]> {
  const declarations: DeclaredSymbol[] = [];
  for (const source of await session.readAll(paths)) declarations.push(...(await declarationsIn(session, source)));
  return declarations.filter((declaration) => nearestNamed(declaration) === declaration);
}

/** Follows uses outward from some symbols, the nearest first, until time runs out. */
export async function impactOf(session: CodeSession, changed: readonly CodeSymbol[], depth: number): Promise<Impact> {
  const reached: AffectedSymbol[] = [];
  const files = new Set<string>();
  const seen = new Set(changed.map(({ anchor }) => positionKeyOf(anchor)));
  const queue = changed.map((symbol) => ({ symbol, distance: 1 }));
  let truncated = false;
  for (const [index, { symbol, distance }] of queue.entries()) {
    truncated = index >= LIMITS.codeHierarchyNodes || session.isOutOfTime;
    if (truncated) break;
    await session.loadUsesOf(symbol.name);
    for (const { source, range } of await usesOf(session, symbol)) {
      files.add(source.path);
      const user = enclosing(await declarationsIn(session, source), range.start);
      if (user === undefined || seen.has(positionKeyOf(user.anchor))) continue;
      seen.add(positionKeyOf(user.anchor));
      reached.push({ ...summarise(user), distance });
      const named = nearestNamed(user);
      if (distance < depth && named !== undefined) queue.push({ symbol: named, distance: distance + 1 });
    }
  }
  const inTests = ({ path = "" }: AffectedSymbol): boolean => isTestFile(path);
  return {
    affected: reached.filter((user) => !inTests(user)),
    tests: reached.filter(inTests),
    files: [...files],
    truncated,
  };
}
