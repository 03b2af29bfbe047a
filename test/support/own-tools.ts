import * as z from "zod";
import { serveHttp } from "../../src/cli/wiring/http.js";
import { Catalogue } from "../../src/tools/calls/catalogue.js";
import { Pipeline } from "../../src/tools/calls/pipeline.js";
import { READS, type Tool } from "../../src/tools/tool.js";
import { startBaton } from "./baton.js";
import type { SiteOptions } from "./site.js";

/** A tool of the test's own, for behaviour that no real one shows on demand. */
export function testTool(name: string, parts: Partial<Tool> & Pick<Tool, "run">): Tool {
  return {
    name,
    title: name,
    description: name,
    returns: "",
    needs: "reader",
    hints: READS,
    input: z.object({}),
    ...parts,
  };
}

/** A tool that runs until the test lets it finish or its call is stopped. */
export function heldTool(name: string, parts: Partial<Tool> = {}) {
  const calls: { signal: AbortSignal; finish: (text: string) => void }[] = [];
  const run: Tool["run"] = (_args, { call: { signal } }) =>
    new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      calls.push({ signal, finish: (text) => resolve({ data: { text }, text }) });
    });
  return { calls, tool: testTool(name, { ...parts, run }) };
}

/** The real server and pipeline around these tools. */
export async function serveTools(tools: Tool[], options?: SiteOptions) {
  const baton = await startBaton(options);
  await baton.server!.close();
  const catalogue = new Catalogue([{ name: "files", tools }], baton.inside.settings.readOnly);
  baton.inside = {
    ...baton.inside,
    pipeline: new Pipeline({ ...baton.inside, catalogue, router: baton.inside.pipeline.router }),
  };
  baton.server = await serveHttp(baton.inside, { noAuth: false });
  baton.origin = baton.server.address.local;
  return baton;
}
