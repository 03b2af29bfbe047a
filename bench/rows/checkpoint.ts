import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../downloads.js";
import { spread, timeCommand, timed } from "../race.js";
import { atMost, type Row } from "../report.js";
import { agedProject, fileOfTask, titleOfTask, upTo } from "../samples/aged-project.js";
import { batonOverStdio } from "../servers/servers.js";

const FINISHED = 100;
const WARM_UPS = 10;
const ROUNDS = 40;

/** What a person would do for a checkpoint: commit the work, and then a line in the record. */
async function commitTwice(root: string, number: number): Promise<number> {
  let time = 0;
  for (const file of [fileOfTask(number), "CHECKPOINTS.md"]) {
    appendFileSync(join(root, file), `Case ${number}\n`);
    time += await timeCommand(root, "git", "add", file);
    time += await timeCommand(root, "git", "commit", "--message", titleOfTask(number));
  }
  return time;
}

export const checkpoint: Row = async (stage) => {
  const [root, bareRoot] = [agedProject(stage, FINISHED), agedProject(stage, FINISHED)];
  run(bareRoot, "git", "config", "user.name", "bench");
  run(bareRoot, "git", "config", "user.email", "bench@example.com");
  const client = await batonOverStdio(stage, root);
  const numbers = upTo(WARM_UPS + ROUNDS).map((round) => FINISHED + round);
  const tasks = numbers.map((number) => ({ title: titleOfTask(number), files: [fileOfTask(number)] }));
  await client.call("update_plan", { goal: "Measure", tasks });

  const rounds: Record<"claim" | "checkpoint" | "bare", number>[] = [];
  for (const number of numbers) {
    const [agent, path] = ["builder", fileOfTask(number)];
    const claim = await timed(() => client.call("claim_task", { agent, taskId: `T${number}` }));
    await client.call("write_file", { agent, path, content: `Case ${number}\n`, mode: "append" });
    const checkpoint = await timed(async () => {
      const done = await client.call("checkpoint", { agent, summary: titleOfTask(number), status: "done" });
      assert.deepEqual([done.committed, typeof done.recordCommit], [[path], "string"]);
    });
    rounds.push({ claim, checkpoint, bare: await commitTwice(bareRoot, number) });
  }
  assert.equal(run(root, "git", "status", "--porcelain"), "");

  const figuresOf = (name: string, step: keyof (typeof rounds)[number]) => ({
    name,
    ...spread(rounds.slice(WARM_UPS).map((times) => times[step])),
  });
  const [baton, git] = [figuresOf("Baton", "checkpoint"), figuresOf("git add and git commit, twice", "bare")];
  return {
    figures: [baton, git, figuresOf("Baton, the claim before it", "claim")],
    verdicts: [atMost("Time against git add and git commit, twice", baton.medianMs / git.medianMs, 2.5)],
  };
};
