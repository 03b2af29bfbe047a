import { expect, test } from "vitest";
import { Site } from "../support/site.js";

test("the demo hands a project from planner to builders, refuses and verifies a landing, and records the real calls", async () => {
  const site = new Site({ env: { READ_ONLY: "true" } });
  expect(await site.command("demo")).toMatchObject({ exitCode: 0, stderr: "" });

  const { scenes } = JSON.parse(site.outside.read("DEMO_TRANSCRIPT.json"));
  const calls = scenes.flatMap((scene: any) => scene.calls);
  const last = (tool: string) => calls.findLast((call: any) => call.tool === tool).result;
  const exhibit = (name: string) =>
    scenes.flatMap((scene: any) => scene.exhibits).find((shown: any) => shown.name === name).text;
  expect(new Set(calls.map((call: any) => call.protocol))).toEqual(new Set(["2025-11-25", "2026-07-28"]));
  expect(exhibit("node --test")).toMatch(/# pass 2\n# fail 0/);
  expect(exhibit("PLAN_LOG.md").match(/^- \[x\]/gm)).toHaveLength(3);

  const [refused, landed] = calls.filter((call: any) => call.tool === "checkpoint" && call.agent === "builder-b");
  expect(refused.result.error).toMatchObject({ code: "CHECK_FAILED", details: { taskId: "T2", exitCode: 1 } });
  expect(refused.text).toMatch(/(not ok \d+ -|✖) group keeps the order/);
  expect(landed.result).toMatchObject({ status: "done", committed: ["group.test.js", "lib/group.js"] });
  const { task } = calls.find((call: any) => call.tool === "resume" && call.arguments.taskId === "T2").result;
  expect(task).toMatchObject({ verified: true, verifiedCommit: landed.result.commit });
  expect(exhibit("PLAN_LOG.md").match(/verified: the project's check passed/g)).toHaveLength(3);

  expect(last("git_status").clean).toBe(true);
  expect(last("git_log").commits.map(({ commit }: any) => commit)).toContain(last("checkpoint").commit);
  expect(site.outside.read("DEMO_TRANSCRIPT.md")).toContain("### builder-a calls `claim_task`");
  expect(scenes.at(-1).title).toContain("scripted");
  expect(exhibit("baton build --once").match(/done, verified/g)).toHaveLength(3);
  expect(site.tree()).toEqual({});
});
