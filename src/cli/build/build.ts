// `baton build`: checks that builders can be started, has them supervised, and sums up.
import { dirname } from "node:path";
import { groupBy } from "../../base/collections.js";
import { describeSpan } from "../../base/duration.js";
import { invalid } from "../../base/errors.js";
import { count } from "../../base/wording.js";
import { type Board, isOpen, requiresCheck, type Task } from "../../project/board.js";
import { describeNewerPlan, newerPlan } from "../../project/git/newer-plan.js";
import type { Project } from "../../project/project.js";
import type { Run } from "../../project/runs/run-table.js";
import { serverCall } from "../../project/server-call.js";
import { describeQuestion, listIds, oneLine, statusWords } from "../../project/wording.js";
import { openLocated } from "../open.js";
import type { Location } from "../projects/locate.js";
import type { Settings } from "../settings/settings.js";
import { columns, ownCommand, print, remark } from "../terminal.js";
import type { RunServer } from "../wiring/last-address.js";
import { startNotifier } from "../wiring/notifier.js";
import { openServer, type Server } from "../wiring/server.js";
import type { BuildHost } from "./client.js";
import { openClient } from "./clients.js";
import { COMMAND_WARNING, commandClient } from "./command.js";
import { describeTotalCost, Display } from "./display.js";
import { hindranceFor } from "./hindrance.js";
import { ServerFinder } from "./server.js";
import { hostOf } from "./host.js";
import { Supervisor, type SupervisorParts } from "./supervisor.js";

export interface BuildOptions {
  readonly with?: string;
  readonly command?: string;
  readonly reviewWith?: string;
  readonly parallel: number;
  readonly attempts: number;
  /** In milliseconds. */
  readonly timeout: number;
  readonly maxCost?: number;
  readonly once?: boolean;
  readonly ask?: boolean;
  readonly unconfined?: boolean;
}

type Clients = SupervisorParts["clients"];

/** What the builds of one command have in common. */
interface Shared extends Pick<SupervisorParts, "approvals" | "places"> {
  readonly options: BuildOptions;
  readonly signal: AbortSignal;
  /** What has been said of the clients, which are the same in each project. */
  readonly remarks: Set<string>;
}

/** Builds one project. Says whether each task that was started is done or in review. */
export async function build(
  settings: Settings,
  location: Location,
  { options, signal, approvals, places, remarks }: Shared,
): Promise<boolean> {
  const baton = await openServer(await openLocated(settings, location), location);
  const { project } = baton;
  const prefix = location.isUndecided ? `${baton.entry.name}: ` : "";
  const display = new Display(process.stdout.isTTY && !options.ask && prefix === "", prefix);
  const servers = new ServerFinder(baton, async (server, former) => {
    for (const line of describeServer(baton, await project.board(), server)) display.line(line);
    if (former?.notifies && !server.notifies && settings.notifyUrl === undefined)
      display.line("Nobody is notified until the server is back. To prevent that, set NOTIFY_URL for baton build too.");
  });
  const closers: (() => unknown)[] = [];
  try {
    const hindrance = await hindranceFor(project);
    const clients = await openClients(await hostOf(baton), options);
    for (const sentence of remarksOn(clients, options))
      if (!remarks.has(sentence)) {
        remarks.add(sentence);
        remark(sentence);
      }
    display.line(`Building in ${project.workingCopy.workspace.root}.`);
    const newer = await newerPlan(project.workingCopy.git, serverCall("resume"), await project.board());
    if (newer !== undefined) remark(`Warning: ${describeNewerPlan(newer)} This builds the plan of the current branch.`);
    await servers.current();
    const watcher = await project.runs.addWatcher(clients.review !== undefined);
    const notifier = await startNotifier(baton);
    closers.push(
      () => notifier?.close(),
      () => watcher.remove(),
    );

    const { parallel, attempts, timeout: timeoutMs, maxCost, once = false } = options;
    const parts = { baton, clients, servers, display, approvals, places, hindrance, parallel, attempts, once };
    const supervisor = new Supervisor({ ...parts, watcher: watcher.name, limits: { timeoutMs, maxCost } });
    const started = performance.now();
    await supervisor.run(signal);
    display.show("");
    const board = await project.board();
    print(summaryOf(project, board, supervisor.ended, performance.now() - started).replace(/^\n?/, `$&${prefix}`));
    await servers.outlastRuns(signal, () =>
      display.line("Its server stays until the runs of other builds have ended."),
    );
    if (supervisor.failure !== undefined) throw supervisor.failure;
    return supervisor.ended.every(({ taskId }) => requiresCheck(board.find(taskId)?.status ?? "todo"));
  } finally {
    for (const close of closers) await close();
    await project.longPolls.close();
    await servers.close();
    await baton.close();
  }
}

async function openClients(host: BuildHost, options: BuildOptions): Promise<Clients> {
  const clients = {
    build:
      options.command === undefined ? await openClient(options.with ?? "", host) : commandClient(options.command, host),
    review: options.reviewWith === undefined ? undefined : await openClient(options.reviewWith, host),
  };
  const exposure = exposureOf(clients);
  if (exposure.length === 0 || options.ask || options.unconfined) return clients;
  throw invalid(
    `Runs cannot be fully confined here, and whoever may plan steers them. ${exposure.join(" ")}`,
    "Pass --ask to approve each task first, or --unconfined to accept that.",
  );
}

const exposureOf = (clients: Clients): string[] => [
  ...new Set((["build", "review"] as const).flatMap((job) => clients[job]?.exposure(job) ?? [])),
];

function remarksOn(clients: Clients, { command, maxCost }: BuildOptions): string[] {
  const all = [clients.build, clients.review].filter((client) => client !== undefined);
  const unbound = all.filter(({ reportsCost }) => maxCost !== undefined && !reportsCost);
  return [
    ...exposureOf(clients).map((sentence) => `Warning: ${sentence}`),
    ...all.flatMap(({ limitation }) => limitation ?? []),
    ...(command === undefined ? [] : [COMMAND_WARNING]),
    ...unbound.map(
      ({ name }) => `Warning: --max-cost does not bind ${name}, which reports no cost. Only --timeout does.`,
    ),
  ];
}

/** Which server the runs use, and which tasks it cannot verify. */
function describeServer({ project, entry }: Server, board: Board, { pid, origin, runsChecks }: RunServer): string[] {
  const open = board.tasks.filter(isOpen);
  const { command } = project.projectCheck;
  const unrun = runsChecks ? [] : open.filter(({ check }) => check !== null && check !== command);
  const unchecked = open.filter(({ check }) => check === null);
  const restart = pid === process.pid ? "Set" : "Start the server with";
  const addCheck = entry.isFirst ? `${restart} PROJECT_CHECK=` : `Run baton project set ${entry.name} --check `;
  return [
    pid === process.pid
      ? `Started a server at ${origin}, which stops with this command.`
      : `Using the server at ${origin}.`,
    command === undefined &&
      `The project has no check, so a task without its own cannot be verified${unchecked.length > 0 ? `: ${listIds(unchecked)}` : ""}. ${addCheck}"npm test" or the like, which is kept from then on.`,
    unrun.length > 0 &&
      `These cannot be verified, since the server runs no task's own check: ${listIds(unrun)}. ${restart} TOOLSETS=+run.`,
  ].filter((line) => line !== false);
}

function stateOf(board: Board, task: Task | undefined): string {
  if (task === undefined) return "gone";
  if (isOpen(task) && board.openQuestionOn(task.id)) return "waits for an answer";
  return board.ready.has(task) ? "ready" : statusWords(task.status);
}

function summaryOf({ runs }: Project, board: Board, ended: readonly Run[], milliseconds: number): string {
  const [first] = ended;
  if (first === undefined) return `No task was started. \`${ownCommand()} status\` says what each one waits for.`;
  const rows = [...groupBy(ended, ({ taskId }) => taskId)].map(([taskId, own]) => {
    const task = board.find(taskId);
    const verified = task && board.whole(task).verified;
    const state = `${stateOf(board, task)}${verified ? ", verified" : verified === false ? ", unverified" : ""}`;
    const why = task && requiresCheck(task.status) ? "" : oneLine(own.at(-1)?.reason ?? "", 200);
    return [taskId, oneLine(task?.title ?? "", 40), state, count(own.length, "run"), describeTotalCost(own), why];
  });
  const cost = describeTotalCost(ended);
  return [
    `\n${count(ended.length, "run")} on ${count(rows.length, "task")} in ${describeSpan(milliseconds)}${cost && `, for ${cost}`}:`,
    columns(rows, "  "),
    ...board.openQuestions.map((question) => `Open: ${oneLine(describeQuestion(question), 300)}`),
    `Logs are in ${dirname(runs.logOf(first))}.`,
  ].join("\n");
}
