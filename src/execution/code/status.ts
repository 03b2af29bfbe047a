import { endsWithin } from "../../base/waiting.js";
import type { LanguageServer } from "./servers/server.js";
import type { LanguageServers } from "./servers/servers.js";
import { withoutHostPaths } from "./sources/locations.js";

const PROJECTS_MS = 2_000;

export interface ServerStatus {
  readonly language: string;
  readonly state: "missing" | "stopped" | "indexing" | "ready" | "crashed" | "failed";
  /** Source files in the workspace. */
  readonly files: number;
  readonly projects?: readonly string[];
  readonly progress?: readonly string[];
  /** What went wrong, or limits its answers. */
  readonly problems: readonly string[];
  readonly install?: string;
  readonly crashes: number;
}

/** Starts no server, and does not queue behind other requests. */
export async function statusOf(servers: LanguageServers, signal: AbortSignal): Promise<ServerStatus[]> {
  const groups = servers.group(await servers.files(signal));
  const clean = (text: string): string => withoutHostPaths(text, servers.parts);
  return Promise.all(
    servers.all.map(async (server) => {
      const { language, instance, running, crashes } = server;
      const state = await stateOf(server);
      const failure = instance?.wasHalted ? undefined : (instance?.failure ?? server.failure);
      const problems = [
        failure && `It did not start: ${failure}`,
        instance?.importFailure && `Importing the build failed: ${instance.importFailure}`,
        instance?.wasRebuilt && "Its index would not load, and was rebuilt.",
        ...(running?.launch.notes ?? []),
      ];
      return {
        language: language.name,
        state,
        files: groups.get(server)?.length ?? 0,
        projects: await projectsOf(servers, server),
        progress: state === "indexing" ? instance?.progress.map(clean) : undefined,
        problems: problems.filter((problem) => typeof problem === "string").map(clean),
        install: state === "missing" ? language.install : undefined,
        crashes,
      };
    }),
  );
}

async function stateOf({ instance, running, failure, language }: LanguageServer): Promise<ServerStatus["state"]> {
  if (instance?.wasHalted) return "stopped";
  if (running !== undefined) return "ready";
  if (instance?.running !== undefined) return "crashed";
  if (instance !== undefined) return instance.failure === undefined ? "indexing" : "failed";
  if ((await language.find()) === undefined) return "missing";
  return failure === undefined ? "stopped" : "failed";
}

async function projectsOf(
  { parts }: LanguageServers,
  { running, language }: LanguageServer,
): Promise<string[] | undefined> {
  if (running === undefined) return undefined;
  const folders = running.dialect.projects().catch(() => undefined);
  if (!(await endsWithin(folders, PROJECTS_MS))) return undefined;
  // A project outside the workspace is the one that Baton made to stand for the root.
  const names = (await folders)?.map((folder) => parts.workspace.mounts.place(folder)?.relative ?? ".");
  return names && [...new Set(names)].filter((name) => !language.isExcluded?.(name)).sort();
}
