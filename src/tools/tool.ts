import type * as z from "zod";
import type { Principal, Role } from "../base/caller.js";
import type { CallScope } from "../project/project.js";
import type { Execution, WorkingCopy } from "../project/working-copy.js";

/** What a tool answers. Clients show the model either `text` or `data`, so each must be complete alone. */
export interface Reply {
  readonly data: object;
  readonly text: string;
  /** Hints and warnings. The pipeline adds them to both forms. */
  readonly notes?: readonly string[];
  readonly images?: readonly { readonly base64: string; readonly mimeType: string }[];
}

/** All that a tool may use. For brevity it repeats the working copy's services, and its `workspace` has the caller's rights. */
export interface ToolContext extends CallScope, Omit<WorkingCopy, "execution" | "warnings" | "close"> {
  /** A service of the tool's opt-in toolset. */
  readonly service: <Name extends keyof Execution>(name: Name) => NonNullable<Execution[Name]>;
  /** Tells a client that asked for progress how the work is going. */
  readonly progress: (message: string) => void;
  /** Calls another tool as the same caller, through the whole pipeline. A failure is thrown as its BatonError. */
  readonly callTool: (name: string, args: unknown) => Promise<Reply>;
}

export interface Hints {
  /** Only such tools are served in read-only mode. */
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly idempotent: boolean;
  readonly openWorld: boolean;
}

export const READS: Hints = { readOnly: true, destructive: false, idempotent: true, openWorld: false };
export const ADDS: Hints = { readOnly: false, destructive: false, idempotent: false, openWorld: false };
export const OVERWRITES: Hints = { readOnly: false, destructive: true, idempotent: false, openWorld: false };

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  readonly name: string;
  readonly title: string;
  /** Written for a model, and sent with every chat. */
  readonly description: string;
  /** The description for a caller whose projects have these scripts, if that depends on them. */
  readonly describeScripts?: (names: readonly string[]) => string;
  /** The fields of the structured result, in Markdown, for the reference page. */
  readonly returns: string;
  /** The least role that may call it. */
  readonly needs: Role;
  /** Why a credential that has the role may still not call it. */
  readonly objection?: (principal: Principal) => string | undefined;
  readonly hints: Hints;
  /** Lets a tool that is not read-only be called during a pause. */
  readonly runsWhilePaused?: boolean;
  /** The pipeline adds `agent`, forgives loosely typed values and refuses unknown arguments. */
  readonly input: Input;
  run(args: z.output<Input>, context: ToolContext): Promise<Reply>;
}

/** Ties the type of `run`'s arguments to the schema. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}

export const TOOLSET_NAMES = ["files", "git", "handoff", "sync", "run", "pipeline", "code", "debug"] as const;
export type ToolsetName = (typeof TOOLSET_NAMES)[number];

export interface Toolset {
  readonly name: ToolsetName;
  readonly tools: readonly Tool[];
  /** Set when its tools cannot keep to path limits, so that a credential with any gets none of them. */
  readonly needsWholeWorkspace?: boolean;
}
