import { sha256, shortHash } from "../../../base/hash.js";
import { ancestorsOf } from "../../../base/paths.js";
import type { Store } from "../../../base/store/store.js";
import { type Entry, isMove, type Step } from "../journal/steps.js";
import type { Footprint } from "../types/history.js";
import { type ChangeRow, summaryOf } from "./touches.js";

interface StepRow extends ChangeRow {
  readonly number: number;
  readonly path: string;
  readonly step: string | null;
}

const STEPS = `
  SELECT position, number, tag, time, principal, agent, tool, undoes, path, step
  FROM change_steps JOIN changes USING (position) WHERE path = ? AND (position, number) < (?, ?)`;
const LATEST_FIRST = "ORDER BY position DESC, number DESC";
const OWN_STEPS = `${STEPS} ${LATEST_FIRST} LIMIT 50`;
const LAST_MOVE = `${STEPS} AND (step IS NULL OR step ->> 'from' IS NOT NULL) ${LATEST_FIRST} LIMIT 1`;

/** The latest steps that changed what is at a path, newest first, back to the last time that it was moved. */
export function trailOf(store: Store, path: string, before?: Footprint): Footprint[] {
  const bound = [before?.position ?? Number.MAX_SAFE_INTEGER, before?.number ?? 0];
  const rows = [
    ...store.sql<StepRow>(OWN_STEPS).all(path, ...bound),
    ...ancestorsOf(path).flatMap((folder) => store.sql<StepRow>(LAST_MOVE).all(folder, ...bound)),
  ];
  const trail: Footprint[] = [];
  for (const row of rows.sort((a, b) => b.position - a.position || b.number - a.number)) {
    const footprint = footprintOf(row, path);
    trail.push(footprint);
    if (footprint.action !== "replaced") break;
  }
  return trail;
}

function footprintOf(row: StepRow, path: string): Footprint {
  // The two rows of a move are one step.
  const place = { ...summaryOf(row), number: row.number - (row.number % 2) };
  if (row.step === null) return { ...place, action: "left" };
  const step = JSON.parse(row.step) as Step;
  if (!isMove(step))
    return { ...place, action: "replaced", before: contentOf(step.before), after: contentOf(step.after) };
  const from = step.from + path.slice(row.path.length);
  return {
    ...place,
    action: "arrived",
    from,
    inFolder: step.kind === "folder",
    hash: step.hash && shortHash(step.hash),
  };
}

function contentOf(entry: Entry | undefined): string | null {
  if (entry === undefined || entry.kind === "folder") return null;
  return shortHash(entry.kind === "link" ? sha256(entry.target) : entry.hash);
}
