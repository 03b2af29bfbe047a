import { readdir } from "node:fs/promises";
import { OWNER } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { count, listSome } from "../../base/wording.js";
import type { Sandbox } from "../../execution/sandbox/sandbox.js";
import { KEPT } from "../../project/isolation/worktree-table.js";
import { DOCTOR_LABEL } from "../../server/dashboard/board/agents.js";
import { amongNeighbours } from "../projects/neighbours.js";
import { projectCheckOf } from "../serve/project-check.js";
import { worktreeFolderOf } from "../state/location.js";
import { openSandbox } from "../wiring/sandbox.js";
import type { Server } from "../wiring/server.js";
import { checkBuilds } from "./builds/builds.js";
import { type DoctorFinding, fail, failure, note, ok } from "./finding.js";

/** The checks that need an opened server. */
export async function checkFeatures(baton: Server): Promise<DoctorFinding[]> {
  const tools = ok("Tools", `${count(baton.pipeline.catalogue.entries.length, "tool")} switched on`);
  const { settings, pipeline, project } = baton;
  const { workingCopy } = project;
  const offersTests = pipeline.catalogue.find("run_tests") !== undefined;
  const sandbox = await openSandbox(
    amongNeighbours({ ...baton, store: project.store, workspace: workingCopy.workspace }, baton.list),
  );
  try {
    return [
      tools,
      ...(await checkRepository(baton)),
      ...(await checkKeptFiles(baton)),
      await checkSandbox(sandbox, baton),
      ...checkWritable(baton),
      ...(await checkBuilds({ settings, workingCopy, sandbox, offersTests })),
    ];
  } finally {
    await sandbox.close();
  }
}

async function checkRepository({ pipeline }: Server): Promise<DoctorFinding[]> {
  const status = pipeline.catalogue.find("git_status");
  if (status === undefined) return [];
  try {
    await pipeline.invoke(status, {}, { caller: { principal: OWNER, agent: DOCTOR_LABEL } });
    return [ok("Repository", "git_status works")];
  } catch (error) {
    // A folder of several repositories is no fault, and a missing git has its own line.
    if (error instanceof BatonError && ["INVALID_ARGUMENT", "NOT_FOUND", "UNAVAILABLE"].includes(error.code)) return [];
    return [failure("Repository", error, "Run `git status` in the workspace.")];
  }
}

/** Only the agent that ended a task was told of them, and after a crash nobody. */
async function checkKeptFiles({ settings, project }: Server): Promise<DoctorFinding[]> {
  const folder = worktreeFolderOf(settings, project.workingCopy.workspace.root);
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(KEPT));
  const detail = `${folder} holds files of finished tasks that git did not take: ${listSome(names)}.`;
  return names.length === 0 ? [] : [note("Worktrees", detail, "Take what you need, and delete those folders.")];
}

async function checkSandbox(sandbox: Sandbox, baton: Server): Promise<DoctorFinding> {
  const { toolsets, config, readOnly } = baton.settings;
  const isNeeded =
    (!readOnly && projectCheckOf(baton) !== undefined) ||
    toolsets.some((name) => name === "run" || name === "debug") ||
    Object.values(config.hooks).some((hooks) => hooks.some((hook) => hook.sandbox));
  const obstacle = await sandbox.obstacle();
  if (!sandbox.confines) {
    const fix = "Unset RUN_SANDBOX, unless Baton has a container to itself.";
    return note("Sandbox", "It is off: commands can do all that the server can.", fix);
  }
  if (obstacle === undefined) return ok("Sandbox", "bubblewrap works");
  const detail = `${isNeeded ? "Nothing can be run" : "The toolsets run and debug would not work"}: ${obstacle}.`;
  return (isNeeded ? fail : note)("Sandbox", detail, "Set up bubblewrap on Linux, as docs/run.md says.");
}

function checkWritable({ settings: { server, runWritable }, entry }: Server): DoctorFinding[] {
  if (server === undefined || server.runWritable.length === runWritable.length) return [];
  const fix = `If its builds need them, run \`baton project set ${entry.name} --share-writable\`.`;
  return [note("RUN_WRITABLE", "These folders are the first project's, so commands here do not get them.", fix)];
}
