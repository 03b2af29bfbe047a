import { type CallRecord, NO_PROJECT } from "../../base/audit-event.js";
import { withPageBytes } from "../../base/budget.js";
import type { Caller, Principal } from "../../base/caller.js";
import type { Clock } from "../../base/clock.js";
import { isObject } from "../../base/collections.js";
import { BatonError } from "../../base/errors.js";
import type { Log } from "../../base/log.js";
import { labelOf } from "../../base/project-rights.js";
import { showName } from "../../base/wording.js";
import type { Project } from "../../project/project.js";
import type { Reply } from "../tool.js";
import type { Catalogue, CatalogueEntry, ToolListing } from "./catalogue.js";
import { quirksOf } from "./clients.js";
import { projectNameOf, summariesOf, withoutCursorTag, withSummaries, withTaggedCursor } from "./many-projects.js";
import { namedPaths } from "./named-paths.js";
import { parseArguments } from "./parse-arguments.js";
import type { ProjectAccess, Router } from "./router.js";
import { type Additions, explainFailure, renderError, renderReply, type ToolResult } from "./result.js";
import { type CallSource, ToolRunner } from "./tool-runner.js";
import { checkWholeCharacters } from "./whole-characters.js";

export interface PipelineParts {
  readonly settings: { readonly pageBytes: number };
  readonly catalogue: Catalogue;
  readonly router: Router;
  readonly clock: Clock;
  readonly log: Log;
}

type CallEnding = { readonly reply: Reply; readonly error?: never } | { readonly error: BatonError };

interface CallOutcome {
  readonly ending: CallEnding;
  readonly result: ToolResult;
}

/** One call on its way through the pipeline. */
interface Attempt {
  readonly entry: CatalogueEntry;
  readonly source: CallSource;
  readonly isClient: boolean;
  readonly time: number;
  readonly started: number;
  /** These two become more exact as the call is understood. */
  caller: Caller;
  args: unknown;
}

/** The one way that a tool runs, whoever asks: authorise, parse, route, run, bound the reply, record. */
export class Pipeline {
  readonly catalogue: Catalogue;
  readonly router: Router;
  private readonly observers: ((record: CallRecord) => void)[] = [];
  private readonly runner = new ToolRunner((name, args, source) => this.invoke(name, args, source));

  constructor(private readonly parts: PipelineParts) {
    this.catalogue = parts.catalogue;
    this.router = parts.router;
  }

  /** The observer sees every call and refusal. It runs before the reply is sent, so it must be quick. */
  observe(observer: (record: CallRecord) => void): void {
    this.observers.push(observer);
  }

  /** The tools that a credential may use in any of its projects. */
  listFor(principal: Principal): ToolListing[] {
    const accesses = this.router.accessOf(principal);
    const scripts = (): string[] => [
      ...new Set(accesses.flatMap(({ entry }) => this.router.projects.scriptsOf(entry))),
    ];
    return this.catalogue.entries
      .filter(({ tool }) => accesses.some((access) => this.catalogue.offers(tool.name, access.principal)))
      .map(({ tool, listing }) => {
        const { inputSchema } = listing;
        const properties = { ...(accesses.length > 1 && { project: { type: "string" } }), ...inputSchema.properties };
        const description = tool.describeScripts?.(scripts()) ?? listing.description;
        return { ...listing, description, inputSchema: { ...inputSchema, properties } };
      });
  }

  /** Never rejects: a failure is a result. */
  async call(entry: CatalogueEntry, args: unknown, source: CallSource): Promise<ToolResult> {
    const quirks = quirksOf(source.caller.client);
    const pageBytes = Math.min(quirks.pageBytes, this.parts.settings.pageBytes);
    const { result } = await withPageBytes(pageBytes, () => this.attempt(entry, args, source, true));
    const { content } = result;
    return quirks.dropsImageBesideData && content.some(({ type }) => type === "image") ? { content } : result;
  }

  /** Like `call`, for callers within Baton: it returns the reply itself, or throws the error. */
  async invoke(tool: CatalogueEntry | string, args: unknown, source: CallSource): Promise<Reply> {
    const entry = typeof tool === "string" ? this.demandEntry(tool) : tool;
    const { ending } = await this.attempt(entry, args, source);
    if (ending.error !== undefined) throw ending.error;
    return ending.reply;
  }

  /** Records a call of a tool that is not there. The name is left out, since it is whatever the caller sent. */
  recordUnknown(caller: Caller): void {
    const call = { time: this.parts.clock.now(), caller, tool: "(unknown)", paths: [], durationMs: 0, replyBytes: 0 };
    this.record({ ...call, project: this.onlyProjectOf(caller), outcome: "UNAVAILABLE" });
  }

  /** Resolves once no call is running and the last is answered. Calls that take too long are asked to stop. */
  drain(): Promise<void> {
    return this.runner.drain();
  }

  private demandEntry(name: string): CatalogueEntry {
    const entry = this.catalogue.find(name);
    if (entry !== undefined) return entry;
    throw new BatonError("UNAVAILABLE", `There is no tool ${showName(name)}.`, "Use one that is switched on.");
  }

  /** Finds the call's project, and keeps that open for the rest. */
  private async attempt(
    entry: CatalogueEntry,
    rawArgs: unknown,
    source: CallSource,
    isClient = false,
  ): Promise<CallOutcome> {
    const { router, parts } = this;
    const { caller } = source;
    const { project: stated, ...others } = isObject(rawArgs) ? rawArgs : {};
    const args = stated === undefined ? rawArgs : others;
    const attempt = { entry, source, isClient, time: parts.clock.now(), started: performance.now(), caller, args };
    let access: ProjectAccess | undefined;
    try {
      const name = projectNameOf(stated);
      const covered = entry.tool.name === "resume" && name === undefined ? router.accessOf(caller.principal) : [];
      const summaries = covered.length > 1 ? await summariesOf(router.projects, covered) : undefined;
      if (summaries !== undefined && router.mustName(caller.principal, covered))
        return this.conclude(attempt, { reply: withSummaries(summaries) }, {}, NO_PROJECT);

      const chosen = (access = router.choose(caller.principal, name));
      attempt.caller = { ...caller, principal: chosen.principal };
      return await router.projects.use(chosen.entry, async (project) => {
        const ending = await this.attemptIn(project, chosen, attempt);
        // A caller that has left would never hear it.
        const news = isClient && !source.signal?.aborted ? await project.news.take(attempt.caller) : [];
        // What an agent has just handed on may be affected, so there the news leads.
        const leads = entry.toolset?.name === "handoff" && !entry.tool.hints.readOnly;
        const additions = { news, leads, project: chosen.hasOthers ? chosen.entry.name : undefined };
        const whole = summaries && !ending.error ? { reply: withSummaries(summaries, ending.reply) } : ending;
        return this.conclude(attempt, whole, additions, labelOf(chosen.entry), project);
      });
    } catch (thrown) {
      const error = explainFailure(thrown, entry.tool.name, parts.log);
      return this.conclude(attempt, { error }, {}, access ? labelOf(access.entry) : this.onlyProjectOf(caller));
    }
  }

  private async attemptIn(project: Project, access: ProjectAccess, attempt: Attempt): Promise<CallEnding> {
    const { entry, source, isClient, caller, args } = attempt;
    const { principal } = caller;
    const { run } = principal;
    try {
      // First, so that a refused call brings its agent's news too.
      const stated = isObject(args) ? args.agent : undefined;
      const label = typeof stated === "string" || Number.isSafeInteger(stated) ? String(stated).trim() : "";
      // A label that came with the connection is a client's too, unlike those of Baton's own callers.
      const agent = label || (isClient ? caller.agent : undefined);
      if (run !== undefined) attempt.caller = { ...caller, agent: run.agent };
      else if (agent !== undefined) attempt.caller = { ...caller, agent: project.agents.labelFor(principal, agent) };
      if (run !== undefined) project.runs.noteCall(run, entry.toolset && entry.tool.name);
      this.catalogue.authorise(entry, principal);
      const { agent: _label, ...parsed } = parseArguments(args, entry.input, entry.listing.inputSchema);
      attempt.args = parsed;
      // A file tool checks its paths and the text that it ends up with, in which two halves may have met.
      if (entry.toolset?.name !== "files") checkWholeCharacters(parsed);
      const own = withoutCursorTag(parsed, access.entry);
      const reply = await this.runner.run(entry, own, project, { ...source, caller: attempt.caller });
      return { reply: withTaggedCursor(reply, access.entry) };
    } catch (thrown) {
      const error = explainFailure(thrown, entry.tool.name, this.parts.log);
      if (run && entry.tool.name === (run.job === "build" ? "checkpoint" : "update_plan"))
        project.runs.noteRefusal(run, error);
      return { error };
    }
  }

  /** Renders the result, and records the call under the label of its project. */
  private conclude(
    { entry, caller, args, time, started }: Attempt,
    ending: CallEnding,
    additions: Additions,
    label: string | undefined,
    project?: Project,
  ): CallOutcome {
    const rendered = ending.error ? renderError(ending.error, additions) : renderReply(ending.reply, additions);
    const { changeId, files } = rendered.result.structuredContent ?? {};
    const wrote = typeof changeId === "string";
    const record = {
      time,
      caller,
      project: label,
      tool: entry.tool.name,
      paths: namedPaths(args, wrote ? files : []),
      outcome: ending.error?.code ?? ("ok" as const),
      durationMs: performance.now() - started,
      replyBytes: rendered.bytes,
      changeId: wrote ? changeId : undefined,
    };
    this.record(record, project);
    return { ending, result: rendered.result };
  }

  /** What a call that reached no project is recorded under. */
  private onlyProjectOf({ principal }: Caller): string | undefined {
    const [only, ...more] = this.router.accessOf(principal);
    return only === undefined || more.length > 0 ? NO_PROJECT : labelOf(only.entry);
  }

  private record(record: CallRecord, project?: Project): void {
    const renewLeases = (): void => project?.store.ifRoom(() => project.claims.renewFor(record));
    for (const observer of [...this.observers, renewLeases]) {
      try {
        observer(record);
      } catch (error) {
        this.parts.log.error({ err: error }, "A call could not be recorded");
      }
    }
  }
}
