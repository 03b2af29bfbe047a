import { SECOND } from "../../base/clock.js";
import { invalid } from "../../base/errors.js";
import { isLiving } from "../../base/process/start-program.js";
import { tagOf } from "../../base/project-rights.js";
import { BUILD } from "../../project/runs/run-table.js";
import { demandRunnableCheck, keepProjectCheck } from "../serve/project-check.js";
import { type HttpServer, serveHttp } from "../wiring/http.js";
import {
  type LastAddress,
  lastAddress,
  lastRunServer,
  rememberAddress,
  type RunServer,
  setLastAddress,
} from "../wiring/last-address.js";
import type { Server } from "../wiring/server.js";

const ANSWER_MS = 5 * SECOND;
/** How long a server that has stopped gets to come back. */
const RESTART_MS = 10 * SECOND;

/** Finds the server that runs work through, or starts one in this process. */
export class ServerFinder {
  private server: RunServer | undefined;
  private own: HttpServer | undefined;
  private formerAddress: LastAddress | undefined;
  private lostAt: number | undefined;

  /** @param onChange Hears of each server that is taken up. */
  constructor(
    private readonly baton: Server,
    private readonly onChange: (server: RunServer, former: RunServer | undefined) => Promise<void>,
  ) {}

  /** Undefined while one that has stopped is waited for. */
  async current(): Promise<RunServer | undefined> {
    const former = this.server;
    if (former !== undefined && isLiving(former.pid)) return former;
    const server = (await this.running()) ?? (await (former ? this.replace(former) : this.startOwn()));
    if (server === undefined) return undefined;
    [this.server, this.lostAt] = [server, undefined];
    await this.onChange(server, former);
    return server;
  }

  /** Another build may be working through this one's server. */
  async outlastRuns(signal: AbortSignal, onWait: () => void): Promise<void> {
    const { runs, longPolls } = this.baton.project;
    const isNeeded = (): boolean =>
      this.own !== undefined && !signal.aborted && runs.underWay().some((run) => runs.isWatched(run));
    if (isNeeded()) onWait();
    while (isNeeded()) await longPolls.poll();
  }

  async close(): Promise<void> {
    if (this.own === undefined) return;
    await this.own.close();
    // `baton connect` must not go on naming a port that was only this build's.
    const { store } = this.baton.project;
    if (lastAddress(store)?.local === this.own.address.local) setLastAddress(store, this.formerAddress);
  }

  /** After a reboot another program may have its process id, so it must also answer. */
  private async running(): Promise<RunServer | undefined> {
    const { store, project, entry } = this.baton;
    const ofAll = entry.isFirst ? undefined : lastRunServer(store);
    for (const server of [ofAll?.servesAll && { ...ofAll, tag: tagOf(entry) }, lastRunServer(project.store)]) {
      if (!server || !isLiving(server.pid)) continue;
      const answer = await fetch(`${server.origin}/health`, { signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => {});
      if (answer?.ok) return server;
    }
    return undefined;
  }

  /** It never stands in if tasks would then go unchecked. */
  private async replace(former: RunServer): Promise<RunServer | undefined> {
    this.lostAt ??= performance.now();
    const checksLess = former.runsChecks && this.baton.project.workingCopy.execution.taskChecks === undefined;
    return checksLess || performance.now() - this.lostAt < RESTART_MS ? undefined : this.startOwn();
  }

  /** It takes any free port, and so leaves PORT to a server that is started later. */
  private async startOwn(): Promise<RunServer | undefined> {
    const { baton } = this;
    if (!baton.pipeline.catalogue.offers("checkpoint", BUILD))
      throw invalid(
        "Builders could not finish a task with these settings.",
        "Unset READ_ONLY, and keep handoff in TOOLSETS.",
      );
    await demandRunnableCheck(baton);
    keepProjectCheck(baton);
    const settings = { ...baton.settings, host: "127.0.0.1", port: 0 };
    const { store } = baton.project;
    this.formerAddress ??= lastAddress(store);
    this.own ??= await serveHttp({ ...baton, settings, store }, { noAuth: false, isTemporary: true });
    rememberAddress(store, this.own.address);
    return lastRunServer(store);
  }
}
