import { unescape } from "node:querystring";
import { type Resource, ResourceNotFoundError, type Server } from "@modelcontextprotocol/server";
import type { Caller, Principal } from "../../base/caller.js";
import { BatonError, describeError } from "../../base/errors.js";
import { pathsExclude } from "../../project/path-limits.js";
import type { Project } from "../../project/project.js";
import { inProject, type McpContext } from "./context.js";

/** The four handoff files. A caller sees only those that it may read. */
const FILES = Object.entries({
  "PROJECT_STATE.md": "The goal, the phase and the directives for the next agents.",
  "PLAN_LOG.md": "The tasks and the blueprint.",
  "CHECKPOINTS.md": "Each checkpoint with its git commit.",
  "DECISIONS.md": "What was decided, and why.",
}).map(([file, description]) => ({ file, description }));

const MIME_TYPE = "text/markdown";
const URI = /^baton:\/\/(?:workspace|projects\/([^/]+))\/([^/]+)$/;

function resourceOf({ file, description }: (typeof FILES)[number], project?: string): Resource {
  const [folder, name] = project
    ? [`projects/${encodeURIComponent(project)}`, `${project}/${file}`]
    : ["workspace", file];
  return { uri: `baton://${folder}/${file}`, name, description, mimeType: MIME_TYPE };
}

function visibleIn({ workingCopy }: Project, principal: Principal): typeof FILES {
  return FILES.filter(({ file }) => workingCopy.workspace.as(principal).allows(file, "read"));
}

export function serveResources(server: Server, caller: Caller, context: () => McpContext | Promise<McpContext>): void {
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("resources/list", async () => ({ resources: await listFor(await context(), caller) }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }) => {
    const [, name, file] = URI.exec(uri) ?? [];
    if (file === undefined) throw new ResourceNotFoundError(uri);
    const text = await inProject(await context(), caller, name && unescape(name), async (project, { principal }) => {
      if (!visibleIn(project, principal).some((visible) => visible.file === file)) throw new ResourceNotFoundError(uri);
      return project.recordFiles.textFor(principal, file).catch((error: unknown) => {
        if (!(error instanceof BatonError && error.code === "NOT_FOUND")) throw error;
        throw new ResourceNotFoundError(uri, describeError(error));
      });
    });
    return { contents: [{ uri, mimeType: MIME_TYPE, text }] };
  });
}

/** Clients ask whenever they connect, so of several projects none is opened. */
async function listFor(context: McpContext, caller: Caller): Promise<Resource[]> {
  const accesses = context.pipeline.router.accessOf(caller.principal);
  if (accesses.length === 1) {
    const visible = await inProject(context, caller, undefined, async (project, { principal }) =>
      visibleIn(project, principal),
    );
    return visible.map((file) => resourceOf(file));
  }
  return accesses.flatMap(({ entry, principal }) =>
    FILES.filter(({ file }) => !pathsExclude(principal, file)).map((file) => resourceOf(file, entry.name)),
  );
}
