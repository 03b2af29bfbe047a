import { expect, test } from "vitest";
import { clientLabel } from "../../src/base/labels.js";
import { view } from "../server/dashboard/owner.js";
import { startBaton } from "../support/baton.js";
import { startInRepository } from "../support/git.js";
import { SignIn } from "../support/sign-in.js";

const BUILDER = { name: "ci", role: "builder" } as const;

test.each([
  "owner",
  "Baton",
  "doctor",
  "DASHBOARD",
  "dash-board.",
  "dashb0ard",
  "ｄａｓｈｂｏａｒｄ",
  "𝐨𝐰𝐧𝐞𝐫",
  "ównér",
  "d\u0430shboard",
  "owner\u3164",
  "ᴏᴡɴᴇʀ",
  "\u0392\u0391\u03a4\u039f\u039d",
  "owneⲅ",
  "outside Baton",
])("%s passes for the owner's, and is marked", (label) => {
  expect(clientLabel(BUILDER, label)).toBe(`agent/${label}`);
});

test.each(["builder", "dashboard-2", "agent/dashboard", "downer", "агент", "前端工程师"])(
  "%s stays as it is",
  (label) => {
    expect(clientLabel(BUILDER, label)).toBe(label);
  },
);

test("an agent that calls itself dashboard does its task, and signs nothing as the owner", async () => {
  const { baton, repo, client: planner } = await startInRepository();
  await planner.ok("update_plan", { tasks: [{ title: "Charts", assignee: "dashboard" }] });
  const builder = await baton.connect({ name: "ci" });
  const agent = "dashboard";

  expect(await builder.ok("claim_task", { agent })).toMatchObject({ task: { id: "T1" }, agent: "agent/dashboard" });
  await builder.ok("write_file", { agent, path: "chart.js", content: "x" });
  const board = await view(baton, "board");
  expect(board.json.agents).toContainEqual(expect.objectContaining({ name: "agent/dashboard" }));
  await builder.ok("checkpoint", { agent, taskId: "T1", summary: "Drew it" });

  expect((await builder.ok("history", { path: "chart.js" })).changes[0].agent).toBe("agent/dashboard");
  expect(repo.git("log", "-1", "--format=%an", "--", "chart.js")).toBe("agent/dashboard");
  expect(baton.read("CHECKPOINTS.md")).toContain("agent/dashboard");
});

test("nor does a header, a token's name or a client's name, also with the owner's token", async () => {
  const baton = await startBaton();
  const { access_token: token } = await new SignIn(baton).complete({}, { name: "Dashboard" });
  const callers = [
    { name: "ci", agent: "Owner" },
    { name: "0wner" },
    { token },
    { agent: "dashboard" },
    { agent: "owner" },
  ];
  for (const [index, caller] of callers.entries()) {
    await (await baton.connect(caller)).ok("write_file", { path: `${index}.txt`, content: "x" });
  }
  const { changes } = await (await baton.connect()).ok("history");
  const signatures = changes.map(({ agent }) => agent).toReversed();
  expect(signatures).toEqual(["agent/Owner", "agent/0wner", "agent/Dashboard", "owner/agent/dashboard", "owner"]);
});
