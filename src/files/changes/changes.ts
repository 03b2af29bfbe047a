import { LRUCache } from "lru-cache";
import { type Clock, HOUR, MINUTE, SECOND } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import type { Store } from "../../base/store/store.js";
import type { Workspace } from "../workspace/workspace.js";
import { Engine } from "./engine.js";
import { History } from "./history/history.js";
import { PathHistory } from "./history/path-history.js";
import { Retention } from "./history/retention.js";
import { Undo } from "./history/undo.js";
import { Journal } from "./journal/journal.js";
import { Requests } from "./journal/requests.js";
import { noteBoot } from "./landing/boot.js";
import { Intents } from "./landing/intents.js";
import { settleApplied } from "./landing/settling.js";
import { Sights } from "./memory/sights.js";
import { FileBudget } from "./planning/file-budget.js";
import { Planner } from "./planning/planner.js";
import type { Changes } from "./types/changes.js";
import { Upkeep } from "./upkeep.js";

export type * from "./types/capture.js";
export type * from "./types/changes.js";
export type * from "./types/draft.js";
export type * from "./types/history.js";
export type * from "./types/plug-ins.js";

/** How long a read may be known only to the process that served it. */
const SAVE_SIGHTS_MS = 50;
const MOST_CACHED_HASHES = 50_000;

export interface ChangeParts {
  readonly settings: {
    readonly readOnly: boolean;
    readonly historyDays: number;
    readonly filesPerHour: number;
    readonly defaultEncoding?: string;
  };
  readonly workspace: Workspace;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
}

export async function openChanges({ settings, workspace, store, clock, log }: ChangeParts): Promise<Changes> {
  const { mounts } = workspace;
  const { defaultEncoding, filesPerHour } = settings;
  const upkeep = new Upkeep(log);
  const journal = new Journal(store, mounts, clock);
  const requests = new Requests(store, clock);
  const intents = new Intents(store, clock, log);
  const pathHistory = new PathHistory(store);
  const history = new History(journal, pathHistory, defaultEncoding);
  const retention = new Retention(journal, clock, settings.historyDays);
  const sights: Sights = new Sights(store, clock, () => upkeep.schedule(saveSights, SAVE_SIGHTS_MS));
  const budget = filesPerHour > 0 ? new FileBudget(store, clock, filesPerHour) : undefined;
  const planner = new Planner({ workspace, sights, pathHistory, contents: journal.contents, budget, defaultEncoding });
  const engine = new Engine({
    workspace,
    mounts,
    journal,
    requests,
    intents,
    sights,
    planner,
    log,
    defaultEncoding,
    hashes: new LRUCache({ maxSize: MOST_CACHED_HASHES, sizeCalculation: () => 1 }),
  });

  function saveSights(): void {
    if (sights.hasUnsaved) sights.save();
  }

  async function recover(): Promise<void> {
    noteBoot(store);
    const isDue = journal.interrupted().length > 0 || intents.due().length > 0;
    if (isDue && !settings.readOnly) await engine.hold(async () => {}, upkeep.signal);
  }

  async function expire(): Promise<void> {
    requests.expire();
    sights.trim();
    await settle();
    if (!settings.readOnly) await retention.expire((work) => engine.hold(work, upkeep.signal));
  }

  const settle = (): Promise<void> => settleApplied(journal, mounts);

  async function recoverAtStart(): Promise<void> {
    noteBoot(store);
    if (journal.interrupted().length > 0) await recover();
  }

  // Reading must stay possible whatever is wrong. Every write tries again, and says why it cannot.
  await recoverAtStart().catch((error: unknown) => log.error({ err: error }, "Recovery failed"));
  upkeep.schedule(recover, SECOND, SECOND);
  upkeep.schedule(settle, SECOND, SECOND);
  upkeep.schedule(expire, MINUTE, HOUR);

  return {
    apply: (call, options, plan) => engine.apply(call, options, plan),
    capture: (call, paths) => engine.capture(call, paths),
    exclusive: (call, work) => engine.exclusive(call, work),
    undo: (call, request) =>
      engine.apply(call, request, (draft) => new Undo({ journal, history, pathHistory }, draft).plan(request)),

    recall: (call) => requests.recall(call),
    remember: (call, result) => requests.keepDurably(call, result),
    noteRead: (caller, path, sight, bytes) => sights.read(caller, path.realRelative, sight, bytes),
    readVersionOf: (caller, path) => sights.of(caller, path.realRelative),

    addGate: (gate) => void engine.gates.push(gate),
    addGuard: (guard) => void planner.guards.push(guard),
    addPreparer: (preparer) => void planner.preparers.push(preparer),
    addAmender: (amender) => void engine.amenders.push(amender),
    addListener: (listener) => void engine.listeners.push(listener),
    setArchive: (archive) => void (retention.archive = archive),
    addRecovery: (kind, recovery) => intents.register(kind, recovery),
    recover,

    position: () => journal.position(),
    pathHistory,
    history: (principal, query) => history.list(workspace.as(principal), query),
    detail: (principal, changeId, { path, from } = {}) => history.detail(workspace.as(principal), changeId, path, from),
    space: () => retention.space(),
    expire,
    purge: (query) => engine.hold(() => settle().then(() => retention.purge(query))),

    async close() {
      await upkeep.stop();
      await engine.drain();
      saveSights();
      await settle();
    },
  };
}
