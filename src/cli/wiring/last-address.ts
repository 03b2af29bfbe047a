import type { Store } from "../../base/store/store.js";
import { BUILD } from "../../project/runs/run-table.js";
import type { PublicAddress } from "../../server/http/address.js";
import type { TunnelState } from "../tunnel/state.js";
import type { Server } from "./server.js";

/** Where the workspace was last served, for commands that run beside the server. */
export interface LastAddress extends Pick<PublicAddress, "local" | "outside"> {
  readonly tunnel?: TunnelState;
}

export function rememberAddress(store: Store, { local, outside }: PublicAddress, tunnel?: TunnelState): void {
  setLastAddress(store, { local, outside, tunnel });
}

export function setLastAddress(store: Store, address: LastAddress | undefined): void {
  // On a full disk the server must still start, so that files can be read and space be freed.
  store.ifRoom(() => store.setMetadata("address", address && JSON.stringify(address)));
}

export function lastAddress(store: Store): LastAddress | undefined {
  const saved = store.metadata("address");
  return saved === undefined ? undefined : (JSON.parse(saved) as LastAddress);
}

/** The last server to start that the runs of `baton build` can work through. */
export interface RunServer {
  readonly pid: number;
  readonly origin: string;
  /** Whether it runs the checks of tasks. */
  readonly runsChecks: boolean;
  readonly notifies: boolean;
  /** False for one that `baton build` has started for a single project. */
  readonly servesAll: boolean;
  /** What a run's secret must end in, where its project is not that server's first. */
  readonly tag?: string;
}

export function offerToRuns({ settings, store, pipeline, project, projects }: Server, origin: string): void {
  if (!pipeline.catalogue.offers("checkpoint", BUILD)) return;
  const offer: RunServer = {
    pid: process.pid,
    origin,
    runsChecks: project.workingCopy.execution.taskChecks !== undefined,
    servesAll: projects.alone === undefined,
    notifies: settings.notifyUrl !== undefined,
  };
  store.ifRoom(() => store.setMetadata("runServer", JSON.stringify(offer)));
}

export function lastRunServer(store: Store): RunServer | undefined {
  const saved = store.metadata("runServer");
  return saved === undefined ? undefined : (JSON.parse(saved) as RunServer);
}
