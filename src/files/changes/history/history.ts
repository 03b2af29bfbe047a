import { Budget, cutToSize } from "../../../base/budget.js";
import { groupBy } from "../../../base/collections.js";
import { BatonError } from "../../../base/errors.js";
import { foldName } from "../../../base/identity.js";
import { pace } from "../../../base/pace.js";
import { isWithin, withoutImpliedFolders } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import { filterFor, literalPartsOf } from "../../workspace/filter.js";
import type { Workspace } from "../../workspace/workspace.js";
import { changeIdOf, type Journal, parseChangeId } from "../journal/journal.js";
import { type ChangeStep, isMove, kindOf, pathsOf } from "../journal/steps.js";
import { significantSteps } from "../planning/summary.js";
import { Tree } from "../planning/tree.js";
import { type ChangeRow, type PathHistory, type StepPosition, summaryOf } from "./path-history.js";
import { diffOfStep } from "./step-diff.js";
import type { ChangeDetail, DetailPosition, HistoryEntry, HistoryPage, HistoryQuery } from "./types.js";
import { Undone } from "./undone.js";

const PATHS_SHOWN = 10;
/** Changes looked through in one query, so that a filter which few pass does not hold up the event loop. */
const WINDOW = 1_000;
/** The most of one file's diff that can be paged through. */
const FILE_DIFF_BYTES = 2_000_000;

/** SQL for whether a change is by the label or principal in this parameter. */
export const isMadeBy = (name: string): string => `(fold_name(${name}) IN (fold_name(principal), fold_name(agent)))`;

const MOVES_FOLDER = "kind = 'folder' AND (step IS NULL OR step ->> 'from' IS NOT NULL)";

const IN_WINDOW = `
  SELECT position, number, tag, time, principal, agent, tool, undoes, path, kind,
    ${MOVES_FOLDER} AS isMovedFolder,
    iif(?6, fold_name(path), path) AS name
  FROM changes JOIN change_steps USING (position)
  WHERE position < ?1 AND position >= ?2
    AND (?3 IS NULL OR ${isMadeBy("?3")})
    AND (?4 IS NULL OR name = ?4 OR (name > ?4 || '/' AND name < ?4 || '0')
      OR (?4 > name || '/' AND ?4 < name || '0' AND isMovedFolder))
    AND (NOT ?5 OR (outcome = 'deleted' AND kind != 'folder'))
    AND (?7 IS NULL OR principal LIKE ?7 OR agent LIKE ?7)
    AND (?8 IS NULL OR position IN (
      SELECT position FROM change_steps WHERE position < ?1 AND position >= ?2 AND (path LIKE ?8 OR ${MOVES_FOLDER})))
  ORDER BY position DESC, number`;

type PathRow = ChangeRow &
  StepPosition & { readonly path: string; readonly kind: string; readonly isMovedFolder: number };

function pathsToShow(rows: readonly PathRow[]): string[] {
  const shown = withoutImpliedFolders(
    rows,
    ({ path }) => [path],
    (row) => row.kind === "folder" && !row.isMovedFolder,
  );
  return shown.map(({ path }) => path);
}

/** Lets SQLite rule out most changes that a filter would. Its LIKE ignores case only in ASCII. */
function likePatternFor(filter = ""): string | null {
  const [longest] = literalPartsOf(filter).toSorted((a, b) => b.length - a.length);
  return longest === undefined || /\P{ASCII}/u.test(filter) ? null : `%${longest}%`;
}

/** Applies a query's filters to the rows of one change. */
function narrowingFor({ agentFilter, pathFilter = "", deleted }: HistoryQuery): (rows: PathRow[]) => PathRow[] {
  const [isAgent, isPath] = [filterFor(agentFilter), filterFor(pathFilter)];
  const matches = ({ path, isMovedFolder }: PathRow): boolean =>
    isPath(path) || (Boolean(isMovedFolder) && isWithin(foldName(path), foldName(pathFilter)));
  return (rows) => {
    if (!isAgent(rows[0]?.agent, rows[0]?.principal)) return [];
    const matching = rows.filter(matches);
    return deleted || matching.length === 0 ? matching : [...new Set([...matching, ...rows])];
  };
}

/** Whether a step is at or below a path, or moves a folder above it. */
function concerns({ mounts }: Workspace, step: ChangeStep, path: string): boolean {
  const key = mounts.keyOf(path);
  const keys = pathsOf(step).map((each) => mounts.keyOf(each));
  return keys.some((each) => isWithin(key, each) || (isMove(step) && isWithin(each, key)));
}

export function isVisible(workspace: Workspace, step: ChangeStep): boolean {
  return pathsOf(step).every((path) => workspace.allows(path, "read", kindOf(step) === "folder" ? "folder" : "file"));
}

/** The journal as one principal may see it. A change with no path that they may read does not exist for them. */
export class History {
  constructor(
    private readonly journal: Journal,
    private readonly pathHistory: PathHistory,
    private readonly defaultEncoding?: string,
  ) {}

  async list(workspace: Workspace, query: HistoryQuery): Promise<HistoryPage> {
    const { store } = this.journal;
    const oldest =
      store.sql<{ oldest: number | null }>("SELECT min(position) AS oldest FROM changes").get()?.oldest ?? Infinity;
    const changes: HistoryEntry[] = [];
    const room = new Budget();
    const undone = new Undone(store);
    const readable = new Map<string, boolean>();
    const narrow = narrowingFor(query);
    const path = await this.nameOf(workspace, query.path);
    const inAnyCase = path !== "." && workspace.mounts.ignoresCase(path);
    const sought = path === "." ? null : inAnyCase ? foldName(path) : path;
    const patterns = [query.agentFilter, query.pathFilter].map(likePatternFor);
    let before = Math.min(query.before ?? Infinity, this.journal.position() + 1);
    for (let size = query.limit + 1; before > oldest; before -= size, size = Math.min(size * 4, WINDOW)) {
      const rows = store
        .sql<PathRow>(IN_WINDOW)
        .all(
          before,
          before - size,
          query.by ?? null,
          sought,
          Number(query.deleted ?? false),
          Number(inAnyCase),
          ...patterns,
        );
      for (const [position, all] of groupBy(rows, (row) => row.position)) {
        const group: PathRow[] = [];
        for (const row of narrow(all)) {
          if (!readable.has(row.path)) {
            readable.set(row.path, workspace.allows(row.path, "read"));
            await pace();
          }
          if (readable.get(row.path) && (!query.deleted || (await this.isStillDeleted(workspace, row))))
            group.push(row);
        }
        if (group[0] === undefined) continue;
        const entry = this.entryOf(group[0], pathsToShow(group), undone);
        if (changes.length === query.limit || !room.takeItem(entry)) return { changes, next: position + 1 };
        changes.push(entry);
      }
      await pace();
    }
    return { changes };
  }

  async detail(
    workspace: Workspace,
    changeId: string,
    given = ".",
    from: DetailPosition = [0, 0],
  ): Promise<ChangeDetail> {
    const path = await this.nameOf(workspace, given);
    const { row, steps: all } = this.find(workspace, changeId);
    const visible = all.filter((step) => isVisible(workspace, step) && concerns(workspace, step, path));
    const steps = significantSteps(visible.map((step) => ({ step }))).map(({ step }) => step);
    const entry = this.entryOf(row, steps.flatMap(pathsOf), new Undone(this.journal.store));
    const room = new Budget();
    room.take(entry);

    let diff = "";
    const settings = { defaultEncoding: this.defaultEncoding, maxBytes: FILE_DIFF_BYTES };
    for (const [index, step] of steps.entries()) {
      if (index < from[0]) continue;
      const part = await diffOfStep(step, (hash) => this.journal.blobs.open(hash), settings);
      const start = index === from[0] ? from[1] : 0;
      const text = (part.text + (part.truncated ? `(The diff of ${showName(step.path)} is cut.)\n` : "")).slice(start);
      if (!room.take(text)) {
        const fitting = cutToSize(text, room.remaining);
        const lines = fitting.slice(0, fitting.lastIndexOf("\n") + 1) || (diff === "" ? fitting : "");
        return { ...entry, diff: diff + lines, next: [index, start + lines.length] };
      }
      diff += text;
      await pace();
    }
    return { ...entry, diff };
  }

  /** The name under which the journal knows a caller's path. An edit through a link is journaled under its target. */
  async nameOf(workspace: Workspace, input = "."): Promise<string> {
    const { realRelative } = await workspace.resolve(input, "read", { followLink: false, kind: "folder" });
    if (this.pathHistory.last(realRelative) !== undefined) return realRelative;
    const { realRelative: name, mount } = await workspace.resolve(input, "read", { kind: "folder" });
    const spellings = this.pathHistory.spellingsOf(name, mount.naming);
    return spellings.includes(name) ? name : (spellings[0] ?? name);
  }

  /** A change with all its steps, if the principal may read any of them. */
  find(workspace: Workspace, changeId: string): { row: ChangeRow; steps: ChangeStep[] } {
    const { position, tag } = parseChangeId(changeId);
    const row = this.row(position);
    const steps = row !== undefined && row.tag === tag ? this.journal.steps(row.position) : [];
    if (row !== undefined && steps.some((step) => pathsOf(step).some((path) => workspace.allows(path, "read"))))
      return { row, steps };
    throw new BatonError(
      "NOT_FOUND",
      `There is no change ${showName(changeId.slice(0, 40))}. It may have expired.`,
      "Call history for the ids.",
    );
  }

  row(position: number): ChangeRow | undefined {
    return this.journal.store.sql<ChangeRow>("SELECT * FROM changes WHERE position = ?").get(position);
  }

  private async isStillDeleted(workspace: Workspace, row: PathRow): Promise<boolean> {
    const tree = new Tree(workspace.mounts);
    return this.pathHistory.isLastStep(row.path, row) && (await tree.find(await tree.spell(row.path))) === undefined;
  }

  private entryOf(row: ChangeRow, paths: readonly string[], undone: Undone): HistoryEntry {
    const target = row.undoes === null ? undefined : this.row(row.undoes);
    const distinct = new Set(paths);
    return {
      ...summaryOf(row),
      paths: [...distinct].slice(0, PATHS_SHOWN),
      pathCount: distinct.size,
      undoes: target && changeIdOf(target.position, target.tag),
      undone: undone.isWhole(row.position),
    };
  }
}
