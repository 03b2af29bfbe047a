import { expect, test } from "vitest";
import { openProject } from "../../src/cli/wiring/project.js";
import { LocalBaton } from "../support/baton.js";
import { cleanUp } from "../support/clean-up.js";
import { send } from "../support/raw-http.js";

test("sessions and the dashboard ask the router for their project at every request", async () => {
  const [first, second] = [new LocalBaton(), new LocalBaton()];
  const secondCore = await second.openCore();
  const secondProject = await openProject(secondCore);
  let isMoved = false;
  await first.start(false, (firstProject) => ({
    projectFor: () => (isMoved ? secondProject : firstProject),
    workingCopyFor: ({ workingCopy }) => workingCopy,
  }));
  cleanUp(async () => {
    await first.stop();
    for (const part of [secondProject, secondCore.store]) await part.close();
  });
  const session = await first.connect();
  const view = async (name: string) =>
    (await send(`${first.origin}/dashboard/api/${name}`, undefined, { method: "GET" })).json;

  for (const [goal, site] of Object.entries({ first, second })) {
    isMoved = site === second;
    const { changeId } = await session.ok("update_plan", { goal });
    expect(site.read("PROJECT_STATE.md")).toContain(goal);
    const { contents } = await session.sdk.readResource({ uri: "baton://workspace/PROJECT_STATE.md" });
    expect(contents[0].text).toBe(site.read("PROJECT_STATE.md"));
    expect((await view("board")).goal).toBe(goal);
    expect((await view("changes")).changes).toMatchObject([{ changeId }]);
    expect((await view("pulse")).pausedAt).toBeNull();
    await send(`${first.origin}/dashboard/api/actions/pause`, { paused: true });
    expect((await view("pulse")).pausedAt).not.toBeNull();
  }
});
