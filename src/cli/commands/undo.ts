import type { Command } from "commander";
import { OWNER } from "../../base/caller.js";
import { invalid } from "../../base/errors.js";
import { withBaton } from "../open.js";
import { print, remark } from "../terminal.js";

export function addUndo(program: Command): void {
  const undo = program
    .command("undo")
    .description("take back a change, or restore files to a commit or checkpoint")
    .argument("[changeId]", "the change, as `baton history` lists it")
    .option("--path <path>", "only this file or folder; alone, step it one version back")
    .option("--ref <ref>", "a commit, branch or checkpoint id to restore to")
    .option("--repo <folder>", "with --ref, the repository, where there are several")
    .option("--dry-run", "show what would change")
    .option("--force", "pass a guard")
    .action((changeId: string | undefined, options: { path?: string; ref?: string }) =>
      withBaton(undo, async ({ pipeline }) => {
        if (changeId === undefined && options.path === undefined && options.ref === undefined) {
          throw invalid("Name a change, or give --path or --ref.", "`baton history` lists the changes.");
        }
        const reply = await pipeline.invoke("undo", { ...options, changeId }, { caller: { principal: OWNER } });
        print(reply.text);
        reply.notes?.forEach(remark);
      }),
    );
}
