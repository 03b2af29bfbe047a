import { clearScreenDown, moveCursor } from "node:readline";
import { describeSpan } from "../../base/duration.js";
import type { Board } from "../../project/board.js";
import { timestamp } from "../../project/record/ids.js";
import type { Run } from "../../project/runs/run-table.js";
import { oneLine } from "../../project/wording.js";
import { columns, print } from "../terminal.js";

const describeCost = (cost: number | undefined): string => (cost === undefined ? "" : `$${cost.toFixed(2)}`);

/** The cells of a run: its task, label, attempt, time, cost, and its outcome or last action. */
export function describeRun(run: Run, now: number): string[] {
  const { taskId, agent, attempt, started, ended = now, cost, outcome, reason = "", action = "starting" } = run;
  const state = outcome === undefined ? action : `${outcome}${reason && `: ${reason}`}`;
  return [taskId, agent, `attempt ${attempt}`, describeSpan(ended - started), describeCost(cost), oneLine(state, 200)];
}

export function describeTotalCost(runs: readonly Run[]): string {
  const costs = runs.flatMap(({ cost }) => cost ?? []);
  return describeCost(costs.length === 0 ? undefined : costs.reduce((sum, cost) => sum + cost));
}

/** A line for each thing that happens. In a terminal, a table of the runs under way is kept below those. */
export class Display {
  private table = "";
  private held: string | undefined;

  /** @param prefix Names the project, where several are built. */
  constructor(
    private readonly isLive: boolean,
    private readonly prefix = "",
  ) {}

  line(text: string): void {
    this.show("");
    print(`${timestamp(Date.now())} ${this.prefix}${text}`);
  }

  ended(run: Run): void {
    const [taskId, agent, attempt, time, cost, state] = describeRun(run, Date.now());
    this.line(
      `${taskId}: ${agent} (${[attempt, time, cost].filter(Boolean).join(", ")}) ${state}${run.wasLast ? " That was the last attempt." : ""}`,
    );
  }

  /** Says once why nothing starts, if something keeps it from that. */
  hold(reason: string | undefined): void {
    if (reason !== this.held) this.line(reason ?? "Runs start again.");
    this.held = reason;
  }

  refresh(board: Board, underWay: () => readonly Run[]): void {
    if (!this.isLive) return;
    const rows = underWay()
      .map((run) => describeRun(run, Date.now()).toSpliced(1, 0, oneLine(board.find(run.taskId)?.title ?? "", 24)))
      .reverse();
    // A line that wrapped or scrolled away could not be taken back.
    const lines = (columns(rows, "  ") || "  Waiting for a task that is ready.")
      .split("\n")
      .slice(0, (process.stdout.rows || 24) - 2);
    const width = (process.stdout.columns || 80) - 1;
    this.show(lines.map((line) => line.replaceAll(/[^ -~]/gu, "?").slice(0, width)).join("\n"));
  }

  /** Replaces the table. */
  show(table: string): void {
    if (table === this.table) return;
    if (this.table !== "") {
      moveCursor(process.stdout, 0, -this.table.split("\n").length);
      clearScreenDown(process.stdout);
    }
    if (table !== "") print(table);
    this.table = table;
  }
}
