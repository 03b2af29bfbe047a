import { type BlockNode, linesOf, type Markdown } from "../markdown/document.js";
import { escapeInline, unescapeInline } from "../markdown/escaping.js";
import { Revision } from "../markdown/revision.js";
import { type Checkpoint, TASK_STATUSES } from "../views.js";
import type { RecordFormat } from "./format.js";
import { serialIdIn } from "./ids.js";

/** Written in place of the hash where there was no repository to commit to. */
export const NOT_COMMITTED = "not committed";

type Column = "id" | "time" | "author" | "summary" | "commit";

export interface CheckpointLog {
  /** Each clone numbers its own checkpoints, so after a merge several rows can have one id. */
  readonly rows: readonly Checkpoint[];
  /** The last table of checkpoints: what each column holds, and the position below its last row. */
  readonly table: { readonly columns: readonly (Column | undefined)[]; readonly end: number } | undefined;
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
    const rows = new Map<string, Checkpoint>();
    let table: CheckpointLog["table"];
    for (const block of doc.blocks) {
      const columns = block.kind === "table" ? columnsOf(doc, block) : undefined;
      if (columns !== undefined) table = { columns, end: block.end };
      for (const [offset, line] of linesOf(doc, block).entries()) {
        // A blank line ends a table for Markdown, but the rows after it were still meant as rows.
        const isStray =
          /^(paragraph|table)$/.test(block.kind) && /(^|\|)\W{0,9}CP-\d/i.test(line) && line.includes("|");
        if (columns === undefined ? !isStray : offset < 2) continue;
        const known = columns ?? (block.kind === "paragraph" ? table?.columns : undefined);
        addRow(rows, known ?? [], line, (message) => report(block.start + offset, message));
      }
    }
    return { rows: [...rows.values()], table };
  },
};

function cellsOf(line: string): string[] {
  const inner = line.trim().replaceAll(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim());
}

function columnsOf(doc: Markdown, table: BlockNode): (Column | undefined)[] | undefined {
  const columns = cellsOf(doc.lines[table.start] ?? "").map((cell) => {
    const letters = cell.toLowerCase().replaceAll(/[^a-z]/g, "");
    return COLUMNS.find(([, name]) => name.test(letters))?.[0];
  });
  return (["id", "summary", "commit"] as const).every((needed) => columns.includes(needed)) ? columns : undefined;
}

function addRow(
  rows: Map<string, Checkpoint>,
  columns: readonly (Column | undefined)[],
  line: string,
  report: (message: string) => void,
): void {
  const cells = cellsOf(line);
  if (cells.every((cell) => cell === "")) return;
  if (columns.length === 0)
    return report("This row is in no table with Checkpoint ID, Description and Git Commit Hash.");
  const cell = (column: Column): string => cells[columns.indexOf(column)] ?? "";
  const id = serialIdIn("CP", cell("id").replaceAll(/[*`]/g, ""));
  if (id === undefined) return report("This row has no id such as CP-001.");
  if (cells.length > columns.length) report("This row has more cells than the table has columns. Write a | as \\|.");

  const [prefix = "", taskId, words] = ABOUT_A_TASK.exec(cell("summary")) ?? [];
  const status = TASK_STATUSES.find((known) => known.replace("_", " ") === words);
  const [, hash, repo] = /^`?([\da-f]{7,64})`?(?: in (.+))?$/i.exec(unescapeInline(cell("commit"))) ?? [];
  const row = {
    id,
    time: cell("time"),
    author: unescapeInline(cell("author")),
    summary: unescapeInline(cell("summary").slice(status ? prefix.length : 0)),
    commit: hash?.toLowerCase() ?? cell("commit"),
    ...(status && { taskId, status }),
    ...(repo !== undefined && { repo }),
  };
  // A merge by hand can leave the same row twice.
  rows.set(JSON.stringify(row), row);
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
