import type { Caller } from "../../base/caller.js";
import type { Log } from "../../base/log.js";
import type { Project } from "../../project/project.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";

/** What the protocol shows to clients. */
export interface McpContext {
  readonly pipeline: Pipeline;

  readonly log: Log;
}

export interface Prompt {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly arguments: readonly { readonly name: string; readonly description: string; readonly required?: boolean }[];
  /** The user's message. Required arguments are there. */
  render(args: Readonly<Record<string, string>>): string;
}

export interface Resource {
  readonly uri: string;
  readonly name: string;
  readonly description: string;
  readonly mimeType: string;
  /** The workspace file that it shows. Only callers who may read that see the resource. */
  readonly path: string;
  /** Throws a BatonError, such as NOT_FOUND. */
  read(project: Project, caller: Caller): Promise<string>;
}
