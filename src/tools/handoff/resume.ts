import * as z from "zod";
import * as operation from "../../project/operations/resume.js";
import { objectionToReadingRecord } from "../../project/path-limits.js";
import { describeCounts, describeLanding } from "../../project/wording.js";
import { since, taskId } from "../arguments.js";
import { defineTool, READS } from "../tool.js";
import {
  bullets,
  checkpointText,
  directivesText,
  fitTask,
  hanging,
  joinBlocks,
  joinLines,
  pathsText,
  questionsText,
  taskText,
  wholeTaskText,
} from "./task-text.js";

export const resume = defineTool({
  name: "resume",
  title: "See where the work stands",
  description:
    "Call this first, and whenever you have lost track. Gives open questions, the goal, your directives, the tasks and who holds them, recent decisions and checkpoints, uncommitted work, what changed since you last looked, and your next step. With taskId, gives that one task in full.",
  returns:
    "`questions: [{id, from, to, taskId, question, options, answer, answeredBy}]`, `goal`, `phase`, `branch`, `contents` (of a folder with no repository), `blueprint`, `guides`, `directives`, `task` (the one that `next` is about), `leftBehind`, `counts`, `tasks`, `decisions`, `checkpoints`, `landings: [{taskId, agent}]` (the queue), `uncommitted: [{by, files, count}]`, `events`, `changedFiles`, `problems`, `next`, `since`. For a credential with several projects that names none: `projects: [{name, goal, counts}]`. With `taskId`: `task`, `leftBehind`",
  needs: "reader",
  objection: objectionToReadingRecord,
  hints: READS,
  input: z.object({ taskId, since }),
  async run({ taskId, since }, { project, call }) {
    if (taskId?.trim()) {
      const { task: whole, leftBehind, notes } = await operation.resumeTask(project, call, taskId);
      const { notes: cut, ...fitted } = fitTask(whole);
      return {
        data: { ...fitted, leftBehind },
        text: wholeTaskText(fitted.task, leftBehind),
        notes: [...notes, ...cut],
      };
    }
    const { notes, ...overview } = await operation.resume(project, call, since);
    return { data: overview, text: overviewText(overview), notes };
  },
});

function overviewText(overview: Omit<operation.Resumption, "notes">): string {
  const { goal, phase, branch, contents, blueprint, guides, task, counts, tasks, changedFiles } = overview;
  const changed = changedFiles.length > 0 ? [`Files changed: ${pathsText(changedFiles, changedFiles.length)}`] : [];
  return joinBlocks([
    questionsText(overview.questions),
    joinLines([
      hanging("Goal:", goal ?? "none yet"),
      (goal !== null || counts.total > 0 || !contents) && phase && `Phase: ${phase}`,
      branch && `Branch: ${branch}`,
      contents && `Folder: ${contents}`,
      guides.length > 0 && `The project's rules for agents are in ${guides.join(" and ")}. Read them before you start.`,
    ]),
    bullets("Problems:", overview.problems),
    directivesText(overview.directives),
    blueprint && hanging("Blueprint:", blueprint),
    counts.total > 0 && joinLines([describeCounts(counts), ...tasks.map((listed) => `- ${taskText(listed)}`)]),
    bullets(
      "Decisions:",
      overview.decisions.map(({ id, title, decision }) => `${id} ${title}: ${decision}`),
    ),
    bullets("Checkpoints:", overview.checkpoints.map(checkpointText)),
    bullets("Landing queue:", overview.landings.map(describeLanding)),
    bullets(
      "Uncommitted:",
      overview.uncommitted.map((group) => `${group.by}: ${pathsText(group.files, group.count)}`),
    ),
    bullets("Since you last looked, latest first:", [...overview.events, ...changed]),
    task && `Next task: ${wholeTaskText(task, overview.leftBehind)}`,
    `Next: ${overview.next}\n(since: ${overview.since})`,
  ]);
}
