import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../../base/clock.js";
import { BatonError, invalid, shuttingDown } from "../../base/errors.js";
import type { ProjectEntry } from "../../base/project-rights.js";
import { KeptOpen } from "../../base/store/kept-open.js";
import { STORE_FILE } from "../../base/store/store.js";
import { prepareEmptyWorkspace } from "../../project/operations/first-start.js";
import type { Project } from "../../project/project.js";
import { runsCommand, type WorkingCopy } from "../../project/working-copy.js";
import type { Projects } from "../../tools/calls/router.js";
import { noteFurther } from "../projects/known-states.js";
import type { ListedProject, ProjectList } from "../projects/list.js";
import { ownConfigOf, settingsFor } from "../projects/settings.js";
import { makeFurtherStateFolders } from "../state/further.js";
import { homesOfFurtherStates, stateFolderOf } from "../state/location.js";
import { type Core, openCore, type ServerCore } from "./core.js";
import { type Closable, OpenParts } from "./open-parts.js";
import { openProject } from "./project.js";

interface OpenProject extends Closable {
  readonly project: Project;
}

/** Starts something that lasts for as long as a project is open. */
export type Companion = (project: Project, entry: ProjectEntry) => Closable;

/** A project whose settings have changed is opened anew. */
const slotOf = ({ root, configSetAt, setup, sharesWritable }: ListedProject): string =>
  JSON.stringify([root, configSetAt, setup, sharesWritable]);

export function demandPresent({ name, root, isFirst }: ProjectEntry): string {
  if (existsSync(root)) return root;
  const advice = isFirst ? "Put it back." : `Put it back, or run \`baton project remove ${name}\`.`;
  throw new BatonError("NOT_FOUND", `The folder of the project ${name} is not there: ${root}.`, advice);
}

/** Rights are given for a folder, and must not follow a link that has taken its place. */
function demandUnlinked(entry: ProjectEntry): string {
  const real = realpathSync.native(demandPresent(entry));
  if (real === entry.root) return real;
  throw invalid(
    `The folder of the project ${entry.name}, ${entry.root}, now leads to ${real}.`,
    `Put it back, or run \`baton project remove ${entry.name}\` and add it at its new place.`,
  );
}

/** Opens the state of a project other than the first. Unlike the first's, its folder is never made. */
export async function openFurtherCore(
  { settings, clock, log }: Omit<ServerCore, "store">,
  entry: ListedProject,
): Promise<Core> {
  await makeFurtherStateFolders(settings, [demandUnlinked(entry)]);
  const core = await openCore(settingsFor(settings, entry), clock, log);
  noteFurther(core.store);
  return core;
}

/**
 * The projects that this process serves. The one that it was started for stays open. Each other opens on first use and
 * closes when idle, so that it costs nothing meanwhile.
 */
export class ServedProjects implements Projects {
  private companion: Companion | undefined;
  private follower: NodeJS.Timeout | undefined;
  private readonly others: KeptOpen<OpenProject>;
  /** Each that is open: what it was opened with, and its working copies. A root may be open with former settings too. */
  private readonly openings = new Set<{ entry: ListedProject; copies: Set<WorkingCopy> }>();
  /** The roots of those that did not open when last tried. */
  private readonly broken = new Set<string>();
  private isClosed = false;

  /** @param alone Set if the process serves only its own project. */
  constructor(
    private readonly core: ServerCore,
    private readonly list: ProjectList,
    private readonly own: Project,
    readonly alone?: ListedProject,
  ) {
    const idleMs = (): number => core.settings.projectIdleSeconds * SECOND;
    this.others = new KeptOpen({ idleMs, isBusy: ({ project }) => project.isBusy }, core.log);
  }

  all(): readonly ListedProject[] {
    return this.alone === undefined ? this.list.all() : [this.alone];
  }

  use<T>(entry: ListedProject, work: (project: Project) => Promise<T>, isBrief?: boolean): Promise<T> {
    if (this.isOwn(entry)) return work(this.own);
    if (this.isClosed) return Promise.reject(shuttingDown());
    return this.others.use(
      slotOf(this.inForce(entry)),
      () => this.open(entry),
      ({ project }) => work(project),
      isBrief,
    );
  }

  scriptsOf(entry: ListedProject): string[] {
    try {
      return Object.keys((this.isOwn(entry) ? this.core.settings.config : ownConfigOf(this.inForce(entry))).scripts);
    } catch {
      // A call in that project says that it is broken.
      return [];
    }
  }

  /** Gives each other project a companion while it is open, and from now on opens those that another process works in. */
  follow(companion: Companion, intervalMs: number): void {
    this.companion = companion;
    const look = (): void => {
      const again = (): unknown => this.isClosed || this.follower?.refresh();
      this.openThoseInUse().then(again, again);
    };
    this.follower = setTimeout(look, intervalMs).unref();
  }

  /** Makes every waiting call answer. */
  async endWaits(): Promise<void> {
    const open = [this.own, ...(await this.others.all()).map(({ project }) => project)];
    await Promise.all(open.map(({ longPolls }) => longPolls.close()));
  }

  /** It leaves the process's own project open. */
  close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.follower);
    return this.others.closeAll();
  }

  private isOwn(entry: ProjectEntry): boolean {
    return this.alone !== undefined || entry.isFirst;
  }

  /** New settings wait for the commands that are running, which a project that is opened anew would not know. */
  private inForce(entry: ListedProject): ListedProject {
    for (const { entry: opened, copies } of this.openings)
      if (opened.root === entry.root && [...copies].some(runsCommand)) return opened;
    return entry;
  }

  /** SQLite keeps its log only while some process has the database open. */
  private async openThoseInUse(): Promise<void> {
    const closed = this.all().filter((entry) => !this.isOwn(entry) && !this.others.has(slotOf(entry)));
    const homes = closed.length === 0 ? [] : homesOfFurtherStates(this.core.settings);
    for (const entry of closed.filter(({ root }) => existsSync(root) && !this.broken.has(root))) {
      const log = join(stateFolderOf(this.core.settings, entry.root, homes), `${STORE_FILE}-wal`);
      if (existsSync(log)) await this.use(entry, async () => {});
    }
  }

  private async open(entry: ListedProject): Promise<OpenProject> {
    const { log } = this.core;
    const { keep, close } = new OpenParts(log);
    try {
      const core = await openFurtherCore(this.core, entry);
      keep(core.store);
      const opening = { entry, copies: new Set<WorkingCopy>() };
      const project = keep(await openProject(core, this.list, opening.copies));
      this.openings.add(opening);
      keep({ close: async () => void this.openings.delete(opening) });
      if (core.lostRoot !== undefined) log.warn({ project: entry.name }, core.lostRoot);
      else
        await prepareEmptyWorkspace(project).catch((err: unknown) => log.warn({ err }, "No handoff files were made"));
      if (this.companion !== undefined) keep(this.companion(project, entry));
      this.broken.delete(entry.root);
      return { project, close };
    } catch (cause) {
      await close();
      this.broken.add(entry.root);
      log.warn({ err: cause, project: entry.name }, "A project could not be opened");
      // The cause names folders of the host, and may name those of other projects.
      const problem = existsSync(entry.root) ? "cannot be opened" : "is away: its folder is not there";
      const advice = "Tell the owner, who finds the cause with `baton doctor`.";
      throw new BatonError("UNAVAILABLE", `The project ${entry.name} ${problem}.`, advice, { cause, retryable: true });
    }
  }
}
