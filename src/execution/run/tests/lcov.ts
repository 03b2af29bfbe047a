import { pace } from "../../../base/pace.js";
import type { Coverage, FileCoverage, Ratio } from "./report.js";

interface Hits {
  readonly lines: Map<number, boolean>;
  readonly branches: Map<string, { readonly line: number; readonly taken: boolean }>;
}

/**
 * Reads coverage in lcov's format. Several records of one file add up.
 * @param nameOf Gives the workspace's name for a file of the report, or undefined to leave it out.
 */
export async function readLcov(lcov: string, nameOf: (file: string) => string | undefined): Promise<Coverage> {
  const byPath = new Map<string, Hits>();
  for (const record of lcov.split(/^end_of_record\r?$/m)) {
    const file = /^SF:(.+)$/m.exec(record)?.[1];
    const path = file === undefined ? undefined : nameOf(file);
    if (path === undefined) continue;
    const hits: Hits = byPath.get(path) ?? { lines: new Map(), branches: new Map() };
    byPath.set(path, hits);
    for (const [, line, times] of record.matchAll(/^DA:(\d+),(\d+)/gm)) {
      hits.lines.set(Number(line), Number(times) > 0 || hits.lines.get(Number(line)) === true);
    }
    for (const [, line, branch, times] of record.matchAll(/^BRDA:(\d+),(.*),(\d+|-)$/gm)) {
      const key = `${line},${branch}`;
      hits.branches.set(key, {
        line: Number(line),
        taken: Number(times) > 0 || hits.branches.get(key)?.taken === true,
      });
    }
    await pace();
  }
  const files = [...byPath].filter(([, { lines }]) => lines.size > 0).map(([path, hits]) => summarise(path, hits));
  return { lines: sum(files.map(({ lines }) => lines)), branches: sum(files.map(({ branches }) => branches)), files };
}

function summarise(path: string, { lines, branches }: Hits): FileCoverage {
  const code = [...lines.keys()].toSorted((a, b) => a - b);
  const missed = [...branches.values()].filter(({ taken }) => !taken).map(({ line }) => line);
  const hasMissedBranch = new Set(missed);
  return {
    path,
    lines: { covered: code.filter((line) => lines.get(line)).length, total: code.length },
    branches: { covered: branches.size - missed.length, total: branches.size },
    uncovered: ranges(code, (line) => !lines.get(line)),
    partial: ranges(code, (line) => lines.get(line) === true && hasMissedBranch.has(line)),
  };
}

/** Such as `6, 12-14`. Lines that hold no code do not break a range. */
function ranges(code: readonly number[], isWanted: (line: number) => boolean): string {
  const found: [first: number, last: number][] = [];
  let open: [number, number] | undefined;
  for (const line of code) {
    if (!isWanted(line)) open = undefined;
    else if (open === undefined) found.push((open = [line, line]));
    else open[1] = line;
  }
  return found.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`)).join(", ");
}

export function sum(ratios: readonly Ratio[]): Ratio {
  const add = (a: Ratio, b: Ratio): Ratio => ({ covered: a.covered + b.covered, total: a.total + b.total });
  return ratios.reduce(add, { covered: 0, total: 0 });
}
