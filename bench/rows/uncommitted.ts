import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../downloads.js";
import { type Figures, spread, timeCommand, timed } from "../race.js";
import { atMost, type Outcome, type Row, show } from "../report.js";
import { agedProject, upTo } from "../samples/aged-project.js";
import { batonOverStdio } from "../servers/servers.js";
import type { Stage } from "../stage.js";

const FILES_IN_A_CHANGE = 1_000;
const ROUNDS = 9;

const pathOf = (number: number): string => `generated/part${number % 100}/file${number}.txt`;

async function timeWith(stage: Stage, amount: number): Promise<Outcome> {
  const root = agedProject(stage, 100);
  const client = await batonOverStdio(stage, root);
  const agent = "builder";
  await client.call("update_plan", { goal: "Measure", tasks: [{ title: "Generate the files" }] });
  await client.call("checkpoint", { agent, summary: "Plan" });
  await client.call("claim_task", { agent });
  const edits = upTo(amount).map((number) => ({ op: "write", path: pathOf(number), content: `File ${number}\n` }));
  while (edits.length > 0) await client.call("edit_files", { agent, edits: edits.splice(0, FILES_IN_A_CHANGE) });

  const resume = (edited: number): Promise<number> =>
    timed(async () => {
      const reply = await client.call<{ uncommitted: { by: string; count: number }[] }>("resume", { agent });
      const counts = Object.fromEntries(reply.uncommitted.map(({ by, count }) => [by, count]));
      assert.deepEqual(counts, { [agent]: amount - edited, ...(edited > 0 && { "outside Baton": edited }) });
    });
  const first = await resume(0);
  const rounds: Record<"resume" | "status", number>[] = [];
  for (const round of upTo(ROUNDS)) {
    // A person edits one more each time, which a reply must notice.
    appendFileSync(join(root, pathOf(round)), "Edited\n");
    const status = await timeCommand(root, "git", "status", "--untracked-files=all");
    rounds.push({ status, resume: await resume(round) });
  }
  const checkpoint = await timed(() => client.call("checkpoint", { agent, summary: "Generate", status: "done" }));
  assert.equal(run(root, "git", "ls-files", "generated").split("\n").length - 1, amount - ROUNDS);

  const files = `${show(amount)} files`;
  const baton = { name: `resume, ${files}`, ...spread(rounds.map((times) => times.resume)) };
  const git = { name: `git status, ${files}`, ...spread(rounds.map((times) => times.status)) };
  const once: Figures[] = [
    { name: `resume, first call, ${files}`, medianMs: first },
    { name: `checkpoint, ${files}`, medianMs: checkpoint },
  ];
  const what = `Median of resume with ${files}, within 3× git status + 50 ms`;
  return { figures: [baton, git, ...once], verdicts: [atMost(what, baton.medianMs, 3 * git.medianMs + 50, " ms")] };
}

export const uncommitted: Row = async (stage) => {
  const outcomes = [await timeWith(stage, 3_000), await timeWith(stage, 30_000)];
  return {
    figures: outcomes.flatMap(({ figures }) => figures),
    verdicts: outcomes.flatMap(({ verdicts }) => verdicts),
  };
};
