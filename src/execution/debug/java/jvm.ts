import type { Call } from "../../../base/caller.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import type { Job } from "../../run/jobs/job.js";
import type {
  Binding,
  Breakpoint,
  Debuggee,
  FrameAt,
  ItemPage,
  ItemRange,
  Motion,
  StackFrame,
  SwapResult,
  Thread,
  Variables,
} from "../debugger.js";
import type { RunningBridge } from "./bridge.js";
import type { BridgeChannel } from "./channel.js";
import type { SwapCompiler } from "./compiler.js";
import { BINDINGS, NOTHING, RELEASE, STACK, SWAPPED, THREADS, VARIABLES } from "./messages.js";
import type { SourceNames } from "./sources.js";

export interface JvmParts extends RunningBridge {
  readonly sources: SourceNames;
  readonly compiler: SwapCompiler;
  /** The first folder on a launched program's class path. */
  readonly overlay?: string;
}

/** A JVM behind the bridge. Its methods take and give workspace names. */
export class Jvm implements Debuggee {
  readonly job: Job;
  readonly ended: Promise<void>;
  private readonly channel: BridgeChannel;

  constructor(private readonly parts: JvmParts) {
    this.job = parts.job;
    this.ended = parts.ended;
    this.channel = parts.channel;
  }

  async addBreakpoint(id: string, breakpoint: Breakpoint): Promise<void> {
    const source = "path" in breakpoint ? await this.parts.sources.nameOf(breakpoint.path) : undefined;
    await this.channel.ask("addBreakpoint", { ...breakpoint, breakpoint: id, source }, NOTHING);
  }

  removeBreakpoint(id: string): Promise<void> {
    return this.channel.ask("removeBreakpoint", { breakpoint: id }, NOTHING);
  }

  async bindings(): Promise<Map<string, Binding>> {
    return new Map((await this.channel.ask("breakpoints", {}, BINDINGS)).map(({ id, state }) => [id, state]));
  }

  pause(thread?: string): Promise<void> {
    return this.channel.ask("pause", { thread }, NOTHING);
  }

  resume(how: Motion, thread?: string): Promise<void> {
    return this.channel.ask("resume", { how, thread }, NOTHING);
  }

  threads(range: ItemRange): Promise<ItemPage<Thread>> {
    return this.channel.ask("threads", { ...range }, THREADS);
  }

  async stack(thread: string, range: ItemRange): Promise<ItemPage<StackFrame>> {
    const { items, total } = await this.channel.ask("stack", { thread, ...range }, STACK);
    const frames: StackFrame[] = [];
    for (const { source, ...frame } of items) {
      frames.push({ ...frame, path: source && (await this.parts.sources.pathOf(source)) });
    }
    return { items: frames, total };
  }

  variables({ threadId: thread, depth }: FrameAt, path: string | undefined, range: ItemRange): Promise<Variables> {
    return this.channel.ask("variables", { thread, depth, path, ...range }, VARIABLES);
  }

  async swap(call: Call, given: readonly CheckedPath[] | undefined, restart: boolean): Promise<SwapResult> {
    const { compiler, sources, overlay } = this.parts;
    const paths = given ? [...new Set(given.map((path) => path.realRelative))] : await compiler.edited(call);
    const names: string[] = [];
    for (const path of paths) names.push(await sources.nameOf(path));
    // Classes for another release differ in more than their methods, and would be refused.
    const release = await this.channel.ask("release", { source: names }, RELEASE);
    const classes = await compiler.compile(call, paths, release);
    call.signal.throwIfAborted();
    const code = [...classes.values()].map((bytes) => bytes.toString("base64url"));
    const result = await this.channel.ask("swap", { class: [...classes.keys()], code, overlay, restart }, SWAPPED);
    return { paths, ...result };
  }
}
