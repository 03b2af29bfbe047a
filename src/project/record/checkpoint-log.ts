import { addTo } from "../../base/collections.js";
import { type BlockNode, linesOf, type Markdown } from "../markdown/document.js";
import { escapeInline, unescapeInline } from "../markdown/escaping.js";
import { Revision } from "../markdown/revision.js";
import { type Checkpoint, TASK_STATUSES } from "../views.js";
import { oncePerBlock, type RecordFormat, type ReportProblem } from "./format.js";
import { numberOf, serialIdIn } from "./ids.js";

/** Written in place of the hash where there was no repository to commit to. */
export const NOT_COMMITTED = "not committed";

type Column = "id" | "time" | "author" | "summary" | "commit";
type TableColumns = readonly (Column | undefined)[];

export interface CheckpointLog {
  /** Each clone numbers its own checkpoints, so after a merge several rows can have one id. */
  readonly rows: readonly Checkpoint[];
  readonly byTask: ReadonlyMap<string, readonly Checkpoint[]>;
  /** The highest numbers of a checkpoint and of a task that any row has. */
  readonly highest: Readonly<Record<"checkpoint" | "task", number>>;
  /** The last table of checkpoints: what each column holds, and the position below its last row. */
  readonly table: { readonly columns: TableColumns; readonly end: number } | undefined;
}

interface Row {
  readonly checkpoint: Checkpoint;
  /** Equal for rows that say the same. */
  readonly key: string;
  readonly numbers: CheckpointLog["highest"];
}

const HEADER = [
  "| Checkpoint ID | Timestamp | Author | Description | Git Commit Hash |",
  "| --- | --- | --- | --- | --- |",
];
const COLUMNS: readonly (readonly [Column, RegExp])[] = [
  ["id", /^(checkpoint|checkpointid|id)$/],
  ["time", /^(timestamp|time|date)$/],
  ["author", /^(author|agent|by)$/],
  ["summary", /^(description|summary)$/],
  ["commit", /^(git)?(commit|hash|commithash)$/],
];
const ABOUT_A_TASK = /^\*\*(T\d+) ([a-z ]+)\*\*: /;

export const CHECKPOINTS: RecordFormat<CheckpointLog> = {
  file: "CHECKPOINTS.md",
  template: `# Checkpoints\n\n${HEADER.join("\n")}\n`,
  read(doc, report) {
    // A merge by hand can leave the same row twice.
    const keys = new Set<string>();
    const rows: Checkpoint[] = [];
    const byTask = new Map<string, Checkpoint[]>();
    const highest = { checkpoint: 0, task: 0 };
    const add = (row: Row | undefined): void => {
      if (row === undefined || keys.has(row.key)) return;
      const { checkpoint, key, numbers } = row;
      keys.add(key);
      rows.push(checkpoint);
      if (checkpoint.taskId !== undefined) addTo(byTask, checkpoint.taskId, checkpoint);
      highest.checkpoint = Math.max(highest.checkpoint, numbers.checkpoint);
      highest.task = Math.max(highest.task, numbers.task);
    };

    let table: CheckpointLog["table"];
    let columns: TableColumns | undefined;
    for (const block of doc.blocks) {
      if (block.kind !== "row") columns = block.kind === "table" ? columnsOf(doc, block) : undefined;
      if (columns !== undefined) {
        table = { columns, end: block.end };
        if (block.kind === "row") add(readTableRow(doc, block, report, columns));
      } else if (["paragraph", "table", "row"].includes(block.kind)) {
        // A blank line ends a table for Markdown, but the rows after it were still meant as rows.
        const meant = (block.kind === "paragraph" && table?.columns) || [];
        for (const [offset, line] of linesOf(doc, block).entries())
          if (/(^|\|)\W{0,9}CP-\d/i.test(line) && line.includes("|"))
            add(readRow(line, meant, (message) => report(block.start + offset, message)));
      }
    }
    return { rows, byTask, highest, table };
  },
};

const readTableRow = oncePerBlock((doc, { start }, report: ReportProblem, columns: TableColumns) =>
  readRow(doc.lines[start] ?? "", columns, (message) => report(start, message)),
);

function cellsOf(line: string): string[] {
  const inner = line.trim().replaceAll(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim());
}

function columnsOf(doc: Markdown, table: BlockNode): TableColumns | undefined {
  const columns = cellsOf(doc.lines[table.start] ?? "").map((cell) => {
    const letters = cell.toLowerCase().replaceAll(/[^a-z]/g, "");
    return COLUMNS.find(([, name]) => name.test(letters))?.[0];
  });
  return (["id", "summary", "commit"] as const).every((needed) => columns.includes(needed)) ? columns : undefined;
}

function readRow(line: string, columns: TableColumns, report: (message: string) => undefined): Row | undefined {
  const cells = cellsOf(line);
  if (cells.every((cell) => cell === "")) return undefined;
  if (columns.length === 0)
    return report("This row is in no table with Checkpoint ID, Description and Git Commit Hash.");
  const cell = (column: Column): string => cells[columns.indexOf(column)] ?? "";
  const id = serialIdIn("CP", cell("id").replaceAll(/[*`]/g, ""));
  if (id === undefined) return report("This row has no id such as CP-001.");
  if (cells.length > columns.length) report("This row has more cells than the table has columns. Write a | as \\|.");

  const [prefix = "", taskId, words] = ABOUT_A_TASK.exec(cell("summary")) ?? [];
  const status = TASK_STATUSES.find((known) => known.replace("_", " ") === words);
  const [, hash, repo] = /^`?([\da-f]{7,64})`?(?: in (.+))?$/i.exec(unescapeInline(cell("commit"))) ?? [];
  const checkpoint = {
    id,
    time: cell("time"),
    author: unescapeInline(cell("author")),
    summary: unescapeInline(cell("summary").slice(status ? prefix.length : 0)),
    commit: hash?.toLowerCase() ?? cell("commit"),
    ...(status && { taskId, status }),
    ...(repo !== undefined && { repo }),
  };
  const numbers = { checkpoint: numberOf(id), task: numberOf(checkpoint.taskId ?? "") };
  return { checkpoint, key: JSON.stringify(checkpoint), numbers };
}

export function addCheckpoint(doc: Markdown, { table }: CheckpointLog, checkpoint: Checkpoint): string {
  const { id, time, author, summary, commit, taskId, status, repo } = checkpoint;
  const cells: Record<Column, string> = {
    id,
    time,
    author,
    summary: (taskId && status ? `**${taskId} ${status.replace("_", " ")}**: ` : "") + escapeInline(summary),
    commit: repo === undefined ? commit : `${commit} in ${escapeInline(repo)}`,
  };
  const columns = table?.columns ?? COLUMNS.map(([column]) => column);
  const row = `| ${columns.map((column) => (column === undefined ? "" : cells[column])).join(" | ")} |`;
  const revision = new Revision(doc);
  if (table === undefined) revision.append([...HEADER, row]);
  else revision.insert(table.end, [row]);
  return revision.toText();
}
