import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { count, listSome, showName } from "../../base/wording.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Breakpoint, Debuggee } from "./debugger.js";
import { readSourceLines } from "./source-text.js";

export interface BreakpointRequest {
  readonly path?: string;
  readonly line?: number;
  readonly exception?: string;
  readonly uncaughtOnly?: boolean;
  readonly condition?: string;
}

export type ActiveBreakpoint = Breakpoint & { readonly id: string; hits: number };

export function locationOf(breakpoint: Breakpoint): string {
  return "path" in breakpoint ? `${showName(breakpoint.path)}:${breakpoint.line}` : breakpoint.exception;
}

/** Refuses a breakpoint that could never be hit, before the program is built. */
export async function checkBreakpoint(workspace: Workspace, request: BreakpointRequest): Promise<Breakpoint> {
  const { path, line, exception, uncaughtOnly = false } = request;
  const condition = request.condition?.trim() || undefined;
  if (exception && !path && line === undefined) return { exception, uncaughtOnly, condition };
  if (exception || !path || line === undefined) {
    throw invalid("A breakpoint has either path and line, or exception.", "Give one kind.");
  }
  const { realRelative } = await workspace.resolve(path, "read");
  const { length } = await readSourceLines(workspace, path);
  if (line <= length) return { path: realRelative, line, condition };
  const message = `${showName(realRelative)} has ${count(length, "line")}, and so no line ${line}.`;
  throw invalid(message, "Read the file for the number.");
}

/** The breakpoints of one session. A place has at most one. */
export class Breakpoints {
  private readonly byId = new Map<string, ActiveBreakpoint>();
  private made = 0;

  all(): ActiveBreakpoint[] {
    return [...this.byId.values()];
  }

  noteHit(id: string): void {
    const placed = this.byId.get(id);
    if (placed !== undefined) placed.hits++;
  }

  /** Makes the whole change or, if one of the new breakpoints is refused, none of it. */
  async change(debuggee: Debuggee, add: readonly Breakpoint[], remove: readonly string[]): Promise<void> {
    const unknown = remove.find((id) => !this.byId.has(id));
    if (unknown !== undefined) {
      const known = listSome([...this.byId.keys()], 20) || "none";
      throw new BatonError("NOT_FOUND", `There is no breakpoint ${showName(unknown)}.`, `The ids are: ${known}.`);
    }
    const added = new Map(add.map((breakpoint) => [locationOf(breakpoint), breakpoint]));
    const leaving = this.all().filter((old) => remove.includes(old.id) || added.has(locationOf(old)));
    if (this.byId.size - leaving.length + added.size > LIMITS.debugBreakpoints) {
      const message = `A session can have ${count(LIMITS.debugBreakpoints, "breakpoint")}.`;
      throw new BatonError("TOO_LARGE", message, "Remove some.");
    }

    const placed: ActiveBreakpoint[] = [];
    try {
      for (const breakpoint of added.values()) placed.push(await this.place(debuggee, breakpoint));
    } catch (error) {
      await this.lift(debuggee, placed);
      throw error;
    }
    await this.lift(debuggee, leaving);
  }

  private async place(debuggee: Debuggee, breakpoint: Breakpoint): Promise<ActiveBreakpoint> {
    const placed = { id: `b${++this.made}`, ...breakpoint, hits: 0 };
    // It is listed first, since a running program may hit it before the answer comes.
    this.byId.set(placed.id, placed);
    try {
      await debuggee.addBreakpoint(placed.id, breakpoint);
      return placed;
    } catch (error) {
      this.byId.delete(placed.id);
      throw error;
    }
  }

  private async lift(debuggee: Debuggee, breakpoints: readonly ActiveBreakpoint[]): Promise<void> {
    for (const { id } of breakpoints) {
      await debuggee.removeBreakpoint(id);
      this.byId.delete(id);
    }
  }
}
