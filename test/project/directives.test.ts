import { expect, test } from "vitest";
import { act } from "../server/dashboard/owner.js";
import { startTeam } from "./team.js";

test("a person's directive stands beside an agent's, and only a person takes it away", async () => {
  const files = { "PROJECT_STATE.md": "## Handoff Directives\n\n### For reviewer\n\nTyped.\n" };
  const { baton, planner, first } = await startTeam({ files });
  const standing = async () => (await baton.inside.project.board()).directives.map(({ text }) => text);
  const direct = (directives: string, more = {}) => ({ handoffTo: "builder", directives, ...more });
  const { changeId } = (await act(baton, "update_plan", direct("No new packages."))).json;
  const path = "PROJECT_STATE.md";
  const ways = {
    undo: { changeId },
    str_replace: { path, old_str: "No new", new_str: "Any" },
    delete_file: { path, confirm: true },
  };
  for (const [tool, args] of Object.entries(ways)) expect((await first.fails(tool, args)).code).toBe("FORBIDDEN");

  const { notes } = await first.ok("checkpoint", { summary: "Saved", ...direct("Mind the cache.") });
  expect(notes).toContainEqual(expect.stringContaining("A person's directive for builder still stands"));
  await first.ok("update_plan", direct("", { handoffTo: "reviewer" }));
  expect(await standing()).toEqual(["Typed.", "No new packages.", "Mind the cache."]);

  expect((await planner.ok("update_plan", direct("Go."))).notes[0]).toMatch(
    /^Erased: .* from builder-1 .*Mind the cache/,
  );
  await act(baton, "update_plan", direct("", { directiveFrom: "planner" }));
  expect(await standing()).toEqual(["Typed.", "No new packages."]);
  await first.ok("list_files");
  await act(baton, "update_plan", direct(""));
  expect((await first.ok("list_files")).news).toEqual(["A person's directive for builder no longer holds."]);
  expect(await standing()).toEqual(["Typed."]);
});

test("a directive that nobody would get brings a warning, with the nearest name", async () => {
  const { planner, first } = await startTeam({ tasks: [{ title: "Style", assignee: "Designer" }] });
  await first.ok("resume");
  const notesFor = async (handoffTo: string) =>
    (await planner.ok("update_plan", { handoffTo, directives: "Go." })).notes;

  expect(await notesFor("builders")).toEqual([expect.stringMatching(/nobody gets this.*Did you mean "builder"\?/)]);
  expect(await notesFor("desinger")).toEqual([expect.stringContaining('Did you mean "designer"?')]);
  for (const known of ["Builder-1", "reviewer", "designer", "all"]) expect(await notesFor(known)).toBeUndefined();
});
