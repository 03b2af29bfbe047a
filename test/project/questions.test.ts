import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { act } from "../server/dashboard/owner.js";
import { idsOf, LEASE, startTeam } from "./team.js";

const tasks = [{ title: "Store the cart" }];

test("a builder asks, keeps its task, and is woken by the owner's answer", async () => {
  const { baton, planner, first, second, task } = await startTeam({ tasks });
  await first.ok("claim_task");
  const question = `Which database?\n\n${"It matters. ".repeat(400)}The end.`;
  const asked = { question, options: ["SQLite", "Postgres"], requestId: "once" };
  expect(await first.ok("ask", asked)).toMatchObject({ id: "Q1", taskId: "T1" });
  expect((await first.ok("ask", asked)).id).toBe("Q1");

  const resumed = await planner.call("resume");
  const open = { id: "Q1", from: "builder-1", to: "owner", taskId: "T1", question, options: asked.options };
  expect(resumed.structuredContent.questions).toEqual([{ ...open, answer: null, answeredBy: null }]);
  expect(resumed.text).toMatch(/^Questions:\n- Q1 for owner, from builder-1 on T1: Which.*The end\.\s+Option: SQLite/s);
  expect(resumed.structuredContent.next).toMatch(/^Q1 is for the owner/);
  expect((await baton.command("status")).stdout).toMatch(/^Questions\n {2}Q1 for owner.*The end\..*answer Q1/s);

  expect((await second.ok("resume")).next).not.toContain("Q1");
  const waiting = first.ok("wait_for_handoff");
  expect((await baton.command("answer", "q1", "SQLite,", "please")).stdout).toMatch(/^Answered/);
  const woken = await waiting;
  expect(woken.events).toMatchObject([
    { kind: "answer", id: "Q1", text: expect.stringMatching(/by owner: SQLite, please$/) },
  ]);
  expect(woken.news).toBeUndefined();
  expect(woken.next).toMatch(/^Carry on with T1/);

  await first.ok("claim_task", { release: true });
  const answered = [{ ...open, answer: "SQLite, please", answeredBy: "owner" }];
  expect((await second.ok("claim_task")).task.questions).toEqual(answered);
  expect((await task("T1")).claimedBy).toBe("builder-2");
});

test("an owner who answers during a pause is told to resume, and not to tell the user", async () => {
  const { baton, first } = await startTeam({ tasks });
  await first.ok("ask", { question: "Which database?" });
  await act(baton, "pause", { paused: true });
  expect((await baton.command("answer", "Q1", "SQLite")).stderr).toMatch(/for now\.\s+Resume it in the dashboard/);
  expect((await first.fails("ask", { question: "Tabs?" })).suggestion).toMatch(/^Stop and tell the user/);
});

test.each([
  ["after the field", (text) => text.replace("**Answer**:", "**Answer**: Yes")],
  ["on the next line", (text) => text.replace("**Answer**:", "**Answer**:\nYes")],
  ["in place of the field", (text) => text.replace("- **Answer**:", "\nYes")],
  [
    "in Notepad",
    (text) =>
      Buffer.from(`\ufeff${text.replace("- **Answer**:", "\nanswer: Yes")}`.replaceAll("\n", "\r\n"), "utf16le"),
  ],
])("a person answers in an editor, %s, and the lease waits until then", async (_, edit) => {
  const { baton, clock, first, second } = await startTeam({ tasks });
  await first.ok("claim_task");
  await first.ok("ask", { question: "May I?" });
  clock.advance(3 * LEASE);
  expect((await second.ok("resume")).tasks).toMatchObject([{ claimedBy: "builder-1" }]);
  clock.advance(3 * LEASE);
  baton.write({ "PROJECT_STATE.md": edit(baton.read("PROJECT_STATE.md")) });

  expect((await second.ok("claim_task")).task).toBeNull();
  expect((await first.ok("list_files")).news).toEqual(["Q1 (May I?) was answered by someone outside Baton: Yes"]);
  clock.advance(LEASE + 1);
  expect((await second.ok("claim_task")).task.id).toBe("T1");
});

test("a question to an agent is its news, and holds back a task that nobody has", async () => {
  const { planner, first, second } = await startTeam({ tasks });
  await first.ok("ask", { question: "Is T1 still wanted?", to: "planner", taskId: "T1" });

  expect((await planner.ok("list_files")).news).toEqual(["Q1 for planner, from builder-1 on T1: Is T1 still wanted?"]);
  expect((await second.ok("claim_task")).next).toContain("waiting for an answer: T1");
  expect((await second.fails("claim_task", { taskId: "T1" })).message).toBe("T1 waits for the answer to Q1.");
  expect((await planner.ok("update_plan", { answers: [{ id: "Q1", text: "Yes" }] })).ready).toEqual(["T1"]);
  expect((await first.ok("wait_for_handoff")).events.map(({ kind }) => kind)).toEqual(["answer", "ready"]);

  expect((await first.ok("ask", { question: "And?", to: "planer" })).notes).toEqual([
    expect.stringContaining('Did you mean "planner"?'),
  ]);
});

test("an answer is not overwritten by another, and needs the right to steer", async () => {
  const { baton, planner, first, second } = await startTeam({ tasks });
  const narrow = await baton.connect({ role: "builder", paths: ["src/**"], agent: "narrow" });
  const answer = (id: string, text: string) => ({ answers: [{ id, text }] });
  await first.ok("ask", { question: "One?" });
  await narrow.ok("ask", { question: "Two?" });

  expect((await narrow.fails("update_plan", answer("Q1", "Mine"))).code).toBe("FORBIDDEN");
  await narrow.ok("update_plan", answer("Q2", "Never mind"));
  await planner.ok("update_plan", answer("Q1", "Yes"));
  await planner.ok("update_plan", answer("Q1", "No"));
  expect((await second.fails("update_plan", answer("Q1", "Maybe"))).message).toBe(
    'Q1 was already answered by planner: "No".',
  );
  expect((await second.fails("update_plan", answer("Q9", "What"))).code).toBe("NOT_FOUND");
  expect((await act(baton, "update_plan", answer("Q1", "The owner says yes"))).status).toBe(200);
});

test("an asker hears each answer once, and that one was taken back or its question deleted", async () => {
  const { baton, first } = await startTeam({ tasks });
  await first.ok("resume");
  await first.ok("claim_task");
  await first.ok("ask", { question: "May I?" });
  const open = baton.read("PROJECT_STATE.md");
  const newsAfter = async (text: string) => {
    baton.write({ "PROJECT_STATE.md": text });
    return (await first.ok("list_files")).news;
  };
  const forged = { path: "PROJECT_STATE.md", old_str: "**Answer**:", new_str: "**Answer**: Yes" };
  expect((await first.fails("str_replace", forged)).code).toBe("FORBIDDEN");

  expect(await newsAfter(open.replace(forged.old_str, forged.new_str))).toHaveLength(1);
  expect((await first.ok("wait_for_handoff", { timeoutSeconds: 0 })).events).toEqual([]);
  expect(await newsAfter(open)).toEqual([expect.stringContaining("taken back")]);
  expect(await newsAfter("# Project State\n")).toEqual([expect.stringContaining("Q1 is gone")]);
});

test("an answer that comes with a new goal goes to its own question", async () => {
  const { planner, first } = await startTeam({ tasks });
  for (const question of ["Old?", "One?", "Two?"]) await first.ok("ask", { question });
  await planner.ok("update_plan", { answers: [{ id: "Q1", text: "Old" }] });

  await planner.ok("update_plan", { newGoal: true, answers: [{ id: "Q2", text: "Yes" }] });
  expect((await planner.ok("resume")).questions).toMatchObject([
    { id: "Q3", answer: null },
    { id: "Q2", answer: "Yes" },
  ]);
});

test("an agent has only so many open questions, and resume names those that do not fit", async () => {
  const { planner, first } = await startTeam();
  const question = "x".repeat(LIMITS.questionCharacters);
  for (let asked = 0; asked < LIMITS.openQuestions; asked++) await first.ok("ask", { question });
  expect((await first.fails("ask", { question })).code).toBe("TOO_LARGE");

  const { questions, notes } = await planner.ok("resume");
  expect(idsOf(questions)).toEqual(["Q1", "Q2", "Q3", "Q4", "Q5"]);
  expect(notes).toEqual(["Not shown: 15 more open questions (PROJECT_STATE.md)."]);
});
