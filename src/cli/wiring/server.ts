import { Store } from "../../base/store/store.js";
import type { Project } from "../../project/project.js";
import { Audit } from "../../server/audit/audit.js";
import { Pipeline } from "../../tools/calls/pipeline.js";
import { Router } from "../../tools/calls/router.js";
import { type ListedProject, ProjectList } from "../projects/list.js";
import type { Location } from "../projects/locate.js";
import type { AuditedCore, Core } from "./core.js";
import { OpenParts } from "./open-parts.js";
import { openProject } from "./project.js";
import { ServedProjects } from "./projects.js";
import { catalogueFor } from "./toolsets.js";

/**
 * The parts that a process has once, whichever projects it serves. Its tools are ready to call, with no transport yet.
 * Its `store` is the first project's, which also keeps the credentials, sessions and audit.
 */
export interface Server extends AuditedCore {
  /** The one that the process was started for. */
  readonly project: Project;
  readonly entry: ListedProject;
  /** All that the server has, and those that this process serves. */
  readonly list: ProjectList;
  readonly projects: ServedProjects;
  readonly pipeline: Pipeline;

  /** Waits for the calls in flight, then closes every part and the store. */
  close(): Promise<void>;
}

/** @param location Set for a process that serves only this one project. Otherwise the core's is the first of all. */
export async function openServer(core: Core, location?: Location): Promise<Server> {
  const { settings, clock, log } = core;
  const { keep, close: closeParts } = new OpenParts(log);
  keep(core.store);
  try {
    const elsewhere = location?.project.isFirst ? undefined : location?.serverState;
    const store = elsewhere === undefined ? core.store : keep(await Store.open(elsewhere));
    const server = { settings, store, clock, log };
    const audit = keep(new Audit(server));
    const list = new ProjectList(store);
    const catalogue = await catalogueFor(settings);
    const project = keep(await openProject(core, list));
    const projects = keep(new ServedProjects(server, list, project, location?.project));
    const pipeline = new Pipeline({ settings, catalogue, router: new Router(projects), clock, log });
    pipeline.observe((record) => audit.noteCall(record));
    const entry = projects.all()[0] as ListedProject;
    const close = (): Promise<void> => pipeline.drain().then(closeParts);
    return { ...server, audit, project, entry, list, projects, pipeline, close };
  } catch (error) {
    await closeParts();
    throw error;
  }
}
