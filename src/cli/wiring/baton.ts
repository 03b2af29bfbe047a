import { openChanges } from "../../files/changes/changes.js";
import { openEdits } from "../../files/edits/edits.js";
import { openReader } from "../../files/reading/reader.js";
import { openSearch } from "../../files/search/search.js";
import { openGit } from "../../git/git.js";
import { openHandoff } from "../../project/handoff.js";
import type { Audit } from "../../server/audit/audit.js";
import { Catalogue } from "../../tools/calls/catalogue.js";
import { Pipeline } from "../../tools/calls/pipeline.js";
import type { Services } from "../../tools/services.js";
import { wireAudit } from "./audit.js";
import { wireCode } from "./code.js";
import type { Core } from "./core.js";
import { wireDebug } from "./debug.js";
import { wirePause } from "./pause.js";
import { wireRun } from "./run.js";
import { BUILT_IN_TOOLSETS, selectTools } from "./toolsets.js";

/** One workspace with its tools ready to call, and no way in yet. */
export interface Baton extends Core {
  readonly services: Services;
  readonly pipeline: Pipeline;
  /** Every call of every process on this state folder: `recent` lists them, and `figures` sums them up. */
  readonly audit: Audit;
  readonly warnings: readonly string[];
  /** Waits for the calls in flight, then closes every part and the store. */
  close(): Promise<void>;
}

interface Closable {
  close(): Promise<void>;
}

export async function openBaton(core: Core): Promise<Baton> {
  const { settings, workspace, store, clock, log } = core;
  const opened: Closable[] = [store];
  const keep = <Part extends Closable | undefined>(part: Part): Part => {
    if (part !== undefined) opened.unshift(part);
    return part;
  };
  const closeAll = async (): Promise<void> => {
    for (const part of opened.splice(0)) {
      await part.close().catch((error: unknown) => log.error({ err: error }, "A part did not close cleanly"));
    }
  };

  try {
    const audit = keep(wireAudit(core));
    const reader = keep(await openReader(core));
    const search = keep(await openSearch(core));
    const changes = keep(await openChanges(core));
    const edits = keep(await openEdits({ ...core, changes, search }));
    const git = keep(await openGit({ ...core, changes }));
    const handoff = keep(await openHandoff({ ...core, changes, git }));
    const services: Services = { workspace, reader, search, changes, edits, git, handoff };

    const code = keep(await wireCode({ ...core, ...services }));
    const run = keep(await wireRun({ ...core, ...services }, code));
    const debug = keep(await wireDebug({ ...core, ...services }, run));
    const optIns = [run, code, debug].flatMap((feature) => feature?.toolsets ?? []);

    const catalogue = new Catalogue(selectTools([...BUILT_IN_TOOLSETS, ...optIns], settings), settings.readOnly);
    const pipeline = new Pipeline({ catalogue, services, clock, log });
    wirePause(core, pipeline, services);
    pipeline.observe((record) => audit.noteCall(record));
    pipeline.observe((record) => handoff.noteCall(record));
    const warnings = [run, code, debug].flatMap((feature) => feature?.warnings ?? []);
    return { ...core, services, pipeline, audit, warnings, close: () => pipeline.drain().then(closeAll) };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
