import { mkdir, realpath } from "node:fs/promises";
import { BatonError } from "../../base/errors.js";
import { Store } from "../../base/store/store.js";
import { relocateVariables } from "../../execution/sandbox/relocation.js";
import { openChanges } from "../../files/changes/changes.js";
import { Edits } from "../../files/edits/edits.js";
import { Reader } from "../../files/reading/reader.js";
import { Search } from "../../files/search/search.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { Presence } from "../../files/workspace/presence.js";
import { Workspace } from "../../files/workspace/workspace.js";
import { Git } from "../../git/git.js";
import { Pause } from "../../project/pause.js";
import { Project } from "../../project/project.js";
import type { WorkingCopy } from "../../project/working-copy.js";
import type { ProjectList } from "../projects/list.js";
import { amongNeighbours } from "../projects/neighbours.js";
import { userStateFolder, worktreeFolderOf } from "../state/location.js";
import type { Core } from "./core.js";
import { checkServices, type ExecutionParts, openExecution } from "./execution.js";
import { OpenParts } from "./open-parts.js";

/**
 * Opens the project in the core's workspace and state folder.
 * @param copies Holds each of its working copies for as long as that is open.
 */
export async function openProject(own: Core, list: ProjectList, copies = new Set<WorkingCopy>()): Promise<Project> {
  const core = amongNeighbours(own, list);
  const pause = new Pause(core.store);
  const { workingCopy, parts } = await openWorkingCopy(core, pause, copies);
  return Project.open({
    ...core,
    ...checkServices(parts),
    pause,
    workingCopy,
    worktreeFolder: () => makeWorktreeFolder(core),
    openWorktree: async (folder, stateFolder) => {
      const worktree = amongNeighbours(await openWorktreeCore(own, folder, stateFolder), list);
      return (await openWorkingCopy(worktree, pause, copies, worktree.store)).workingCopy;
    },
  });
}

export async function makeWorktreeFolder({
  settings,
  workspace,
  store,
}: Pick<Core, "settings" | "workspace" | "store">): Promise<string> {
  const folder = worktreeFolderOf(settings, workspace.root);
  const isInState = [store.folder, userStateFolder(settings.hostEnvironment)].some((state) =>
    segmentsBelow(state, folder),
  );
  if (isInState || (await workspace.mounts.contains(folder))) {
    throw new BatonError(
      "UNAVAILABLE",
      `WORKTREE_DIR lies within ${isInState ? "a state folder" : "the workspace"}, so no task can be isolated.`,
      "Ask the owner to set it to a folder outside.",
    );
  }
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return realpath(folder);
}

/** A task's worktree, with the settings of its project. */
async function openWorktreeCore(project: Core, root: string, stateFolder: string): Promise<Core> {
  const settings = {
    ...project.settings,
    root,
    hostEnvironment: relocateVariables(project.settings.hostEnvironment, project.workspace, root),
    // A sandbox hides these, and must hide the project's state as it does the worktree's own.
    settingsFiles: [...project.settings.settingsFiles, project.store.folder],
  };
  const workspace = await Workspace.open(settings, project.workspace);
  const store = await Store.open(stateFolder);
  const presence = new Presence(workspace.mounts.root, store, false);
  return { ...project, settings, workspace, store, presence, lostRoot: undefined, warnings: [] };
}

/**
 * @param pause The pause switch of the project to which the folder belongs.
 * @param ownStore To be closed with it.
 */
async function openWorkingCopy(
  core: Core,
  pause: Pause,
  copies: Set<WorkingCopy>,
  ownStore?: Store,
): Promise<{ workingCopy: WorkingCopy; parts: ExecutionParts }> {
  const { keep, close } = new OpenParts(core.log);
  if (ownStore !== undefined) keep(ownStore);
  try {
    const reader = new Reader(core.settings.defaultEncoding);
    const search = new Search(core);
    const changes = keep(await openChanges(core));
    // The pipeline checks the pause too. This catches a write that was waiting for the lock when the pause began.
    changes.addGate(({ caller }) => pause.check(caller));
    const edits = new Edits({ ...core, changes, search });
    const git = new Git({ ...core, changes });
    const warnings = [core.lostRoot ?? [], core.warnings].flat();
    const warn = (...more: string[]): void => void warnings.push(...more);
    const parts = { ...core, search, changes, git, pause, keep, warn };
    const execution = await openExecution(parts);
    const { workspace, presence } = core;
    const workingCopy = { workspace, presence, reader, search, changes, edits, git, execution, warnings, close };
    copies.add(workingCopy);
    keep({ close: async () => void copies.delete(workingCopy) });
    return { workingCopy, parts };
  } catch (error) {
    await close();
    throw error;
  }
}
