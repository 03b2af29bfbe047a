// One run, from its claim to the end of its client.
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunJob } from "../../base/caller.js";
import { messageOf } from "../../base/errors.js";
import type { Task } from "../../project/board.js";
import { isAtWork } from "../../project/runs/rights.js";
import { BUILD, callerOf, type Run } from "../../project/runs/run-table.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { claimTask } from "../../tools/handoff/claim-task.js";
import type { Reply, Tool } from "../../tools/tool.js";
import type { RunServer } from "../wiring/last-address.js";
import type { Server } from "../wiring/server.js";
import { ClientProcess } from "./client-process.js";
import type { Client } from "./client.js";
import { type Ending, failed } from "./ending.js";
import type { Hindrance } from "./hindrance.js";
import { promptFor } from "./prompt.js";
import { RunLog } from "./run-log.js";
import { type RunLimits, Watch } from "./watch.js";

export interface RunParts {
  readonly baton: Server;
  readonly clients: Readonly<Partial<Record<RunJob, Client>>>;
  readonly limits: RunLimits;
  readonly hindrance: Hindrance;
  readonly stopping: AbortSignal;
}

export interface Assignment {
  readonly run: Run;
  readonly secret: string;
  readonly client: Client;
  readonly task: Task;
  /** What the plan told the run when it was chosen, and with `--ask` approved. */
  readonly brief: string;
  readonly server: RunServer;
}

export interface Finish {
  readonly ending: Ending;
  readonly logEnd: string;
  /** When its client's rate limit ends, if it said so. */
  readonly resetsAt?: number | undefined;
}

export const scratchOf = ({ marker }: Run): string => join(tmpdir(), `baton-${marker}`);

/** Rejects only if the task could not be taken. */
export async function carryOut(
  { baton, clients, limits, hindrance, stopping }: RunParts,
  assignment: Assignment,
): Promise<Finish> {
  const { run, secret, client, task, brief, server } = assignment;
  const { project } = baton;
  const { job, taskId, marker } = run;
  const folder = job === "build" ? await claim(baton, run, task) : await folderToReview(baton, run);

  const check = project.projectCheck.command;
  const earlier = project.runs.of(taskId).filter(({ id }) => id !== run.id);
  const prompt = promptFor(task, brief, {
    job,
    check: client.limitation ? undefined : check,
    earlier,
    hasReviewer: clients.review !== undefined,
  });
  const variables = {
    BATON_URL: `${server.origin}/mcp`,
    BATON_TOKEN: secret + (server.tag ?? ""),
    BATON_TASK: taskId,
    BATON_RUN: marker,
  };
  const scratch = scratchOf(run);
  let log: RunLog | undefined;
  let process: ClientProcess | undefined;
  let ending: Ending;
  try {
    await mkdir(scratch, { mode: 0o700 });
    const launch = await client.launch({ job, prompt, folder, scratch, check, maxCost: limits.maxCost, variables });
    log = new RunLog(project.runs.logOf(run), launch.environment);
    process = new ClientProcess(client, launch, folder, log);
    ending = await new Watch(
      { project, process, log, limits, hindrance, serverPid: server.pid, stopping },
      run,
    ).untilEnd();
  } catch (error) {
    ending = failed(`It could not be run: ${messageOf(error)}`);
  }
  project.store.ifRoom(() => project.runs.revoke(run));
  await process?.stop();
  await Promise.allSettled([log?.save(), rm(scratch, { recursive: true, force: true })]);
  return { ending, logEnd: log?.end ?? "", resetsAt: process?.reported.resetsAt };
}

/** Calls a tool under a run's label, without the limits of its credential, and whichever tools the agents are offered. */
export function callFor({ pipeline }: Server, { agent }: Run, tool: Tool, args: object): Promise<Reply> {
  const caller = { principal: BUILD, agent, isLocal: true };
  return pipeline.invoke(new CatalogueEntry(tool), args, { caller, inOwnFolder: true });
}

async function claim(baton: Server, run: Run, { assignee }: Task): Promise<string> {
  await callFor(baton, run, claimTask, { taskId: run.taskId, isolated: true });
  const board = await baton.project.board();
  if (!isAtWork(board, callerOf(run), run) || board.demand(run.taskId).assignee !== assignee)
    throw new Error("Someone has just changed it.");
  return (await baton.project.worktrees.ensure(run.taskId)).folder;
}

/** A reviewer takes no claim, so that a person can still accept the task or send it back. */
async function folderToReview({ project }: Server, run: Run): Promise<string> {
  project.agents.noteSeen(callerOf(run));
  const isIsolated = project.worktrees.table.find(run.taskId)?.state === "open";
  return isIsolated ? (await project.worktrees.ensure(run.taskId)).folder : project.workingCopy.workspace.root;
}
