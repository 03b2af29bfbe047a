import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Caller } from "../../base/caller.js";
import type { Log } from "../../base/log.js";
import type { Project } from "../../project/project.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";
import { explainFailure } from "../../tools/calls/result.js";
import type { ChosenAccess } from "../../tools/calls/router.js";

/** What the protocol's handlers work with. A project is reached only through `pipeline.router`. */
export interface McpContext {
  readonly pipeline: Pipeline;
  readonly log: Log;
}

/** Serves a request that does not pass the pipeline in the caller's project. It is refused while the folders are away. */
export async function inProject<T>(
  { pipeline: { router }, log }: McpContext,
  { principal }: Caller,
  name: string | undefined,
  work: (project: Project, access: ChosenAccess) => Promise<T>,
): Promise<T> {
  try {
    const access = router.choose(principal, name);
    return await router.projects.use(access.entry, async (project) => {
      await project.workingCopy.presence.check();
      return work(project, access);
    });
  } catch (thrown) {
    if (thrown instanceof ProtocolError) throw thrown;
    const { code, message, suggestion } = explainFailure(thrown, "a request", log);
    const isCallers = code === "NOT_FOUND" || code === "INVALID_ARGUMENT";
    throw new ProtocolError(
      isCallers ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError,
      `${code}: ${message} ${suggestion}`,
    );
  }
}
