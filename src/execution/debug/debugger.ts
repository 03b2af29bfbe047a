// What a language must supply to be debugged. Sessions and tools know nothing else of it.
import type { Call } from "../../base/caller.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { Job } from "../run/jobs/job.js";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export const showAddress = ({ host, port }: Address): string => `${host}:${port}`;

/** Something that can be launched. */
export interface LaunchTarget {
  readonly kind: "main" | "test";
  readonly name: string;
  readonly path: string;
}

export interface LaunchRequest {
  /** The project, or a place in it. */
  readonly path: CheckedPath;
  /** With neither, the project's only entry point. */
  readonly main?: string;
  readonly test?: string;
  readonly args: readonly string[];
}

export interface AttachRequest {
  readonly address: Address;
  /** The project that the program was built from, if the caller named it. */
  readonly path?: CheckedPath;
}

export type Breakpoint = { readonly condition?: string } & (
  { readonly path: string; readonly line: number } | { readonly exception: string; readonly uncaughtOnly: boolean }
);

/** `pending` while its code is not loaded, and `noCode` while what is loaded has none on its line. */
export type Binding = "set" | "pending" | "noCode";

export type Motion = "continue" | "over" | "into" | "out";

export interface StopEvent {
  readonly reason: "entry" | "breakpoint" | "exception" | "step" | "pause" | "restart";
  readonly threadId: string;
  readonly thread: string;
  readonly breakpointId?: string;
  readonly exception?: string;
  /** Why the breakpoint's condition had no value. */
  readonly conditionError?: string;
}

export interface Thread {
  readonly threadId: string;
  readonly name: string;
  readonly state: string;
}

export interface StackFrame {
  readonly function: string;
  /** Only for code in the workspace. */
  readonly path?: string;
  readonly line?: number;
}

/** A frame of the current stop. The innermost has depth 0. */
export interface FrameAt {
  readonly threadId: string;
  readonly depth: number;
}

export interface Variable {
  /** For a member, the step to add to its owner's path. */
  readonly name: string;
  readonly type?: string;
  readonly value: string;
  /** A map's key that cannot be written in a path. */
  readonly key?: string;
}

export interface ItemRange {
  readonly from: number;
  readonly count: number;
}

export interface ItemPage<Item> {
  readonly items: readonly Item[];
  readonly total: number;
}

export interface Variables extends ItemPage<Variable> {
  /** The value at the path, whose members the items are. */
  readonly subject?: Variable;
}

export interface SwapResult {
  readonly paths: readonly string[];
  readonly swapped: readonly string[];
  readonly notLoaded: readonly string[];
  /** The function to which the stopped thread was taken back. */
  readonly restarted?: string;
  readonly threadsInOldCode: readonly string[];
}

/** Is told of a change of state before the request that caused it is answered. */
export interface DebugListener {
  paused(stop: StopEvent): void;
  resumed(): void;
  /** The exit code is known only for a program that was launched. */
  exited(exitCode: number | undefined): void;
}

/** A program under a debugger. It gets one request at a time. */
export interface Debuggee {
  /** Holds the program's output and what it changed. To stop it ends a launched program and frees an attached one. */
  readonly job: Job;
  /** Resolves once the job has ended and nothing of it is left. */
  readonly ended: Promise<void>;
  addBreakpoint(id: string, breakpoint: Breakpoint): Promise<void>;
  removeBreakpoint(id: string): Promise<void>;
  bindings(): Promise<ReadonlyMap<string, Binding>>;
  pause(threadId?: string): Promise<void>;
  resume(motion: Motion, threadId?: string): Promise<void>;
  threads(range: ItemRange): Promise<ItemPage<Thread>>;
  stack(threadId: string, range: ItemRange): Promise<ItemPage<StackFrame>>;
  variables(frame: FrameAt, path: string | undefined, range: ItemRange): Promise<Variables>;
  /** With no paths, the sources that changed since the launch. */
  swap(call: Call, paths: readonly CheckedPath[] | undefined, restart: boolean): Promise<SwapResult>;
}

export interface Debugger {
  targets(call: Call, path: CheckedPath): Promise<LaunchTarget[]>;
  /** Builds and starts a program, and leaves it paused at its entry. */
  launch(call: Call, request: LaunchRequest, listener: DebugListener): Promise<Debuggee>;
  attach(call: Call, request: AttachRequest, listener: DebugListener): Promise<Debuggee>;
}
