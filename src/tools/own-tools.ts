// The hooks around a client's own tools. They are not listed, and pass the pipeline to be checked, audited and to renew leases.
import * as z from "zod";
import type { Call } from "../base/caller.js";
import { afterCall, recordOverdue } from "../project/own-tools/after.js";
import { beforeCommand, beforeEdit } from "../project/own-tools/before.js";
import { ClientWindow } from "../project/own-tools/window.js";
import { pathArgument, pathList } from "./arguments.js";
import { CatalogueEntry } from "./calls/catalogue.js";
import { READS, type Reply } from "./tool.js";

/** The client's name for one call of a tool, which is the same before and after. */
const key = z.string();

function defineHook<Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  run: (window: ClientWindow, args: z.output<z.ZodObject<Shape>>, call: Call) => Promise<Omit<Reply, "text"> | void>,
): CatalogueEntry {
  return new CatalogueEntry({
    name,
    title: name,
    description: "",
    returns: "",
    // A hook writes no file. Whether the client may is asked for each path, since those outside are none of Baton's business.
    needs: "reader",
    hints: READS,
    input: z.object({ session: z.string(), ...shape }),
    async run(args, { project, call }) {
      const window = new ClientWindow(project, call.caller.principal, String(args.session));
      return { data: {}, text: "", ...(await run(window, args as z.output<z.ZodObject<Shape>>, call)) };
    },
  });
}

/** By event. */
export const HOOKS = {
  edit: defineHook("before_own_edit", { key, paths: pathList }, (window, { key, paths }, call) =>
    beforeEdit(window, call, key, paths),
  ),
  shell: defineHook("before_own_shell", { key, cwd: pathArgument }, (window, { key, cwd }, call) =>
    beforeCommand(window, call, key, cwd),
  ),
  done: defineHook("after_own_tool", { key, since: z.number().optional() }, async (window, { key, since }) => {
    const { changes, notes } = await afterCall(window, key, since);
    return { data: { changeId: changes[0]?.changeId, files: changes[0]?.files.slice(0, 20) }, notes };
  }),
  idle: defineHook("after_own_turn", {}, (window) => recordOverdue(window.project, window)),
};
