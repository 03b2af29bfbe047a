import { renameSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { needsBrowser, PHONE } from "../../../support/browser.js";
import { startProjects } from "../../../support/projects.js";
import { act, eventually, openDashboard, signIn, view } from "../owner.js";

beforeEach(needsBrowser);

test("on a phone, the owner sees what needs them in each project, and acts in the one that is shown", async () => {
  const { baton, gone, connectTo } = await startProjects({ web: {}, gone: {} });
  renameSync(gone.root, `${gone.root}-away`);
  const [first, web] = [await connectTo("claude", { workspace: {} }), await connectTo("builder", { web: {} })];
  await first.ok("ask", { question: "Which port?" });
  await web.ok("ask", { question: "Which colour?", options: ["Blue", "Red"] });

  const page = await openDashboard(baton.origin, "access", PHONE);
  await page.getByLabel("Project", { exact: true }).selectOption("All projects");
  await eventually(() => page.getByRole("listitem").allInnerTexts()).toEqual([
    expect.stringMatching(/^workspace.*1 question/s),
    expect.stringMatching(/^web.*1 question/s),
    expect.stringMatching(/^gone.*is away/s),
  ]);
  await page.getByRole("link", { name: /^web/ }).tap();
  await page.getByRole("button", { name: "Blue" }).tap();
  await eventually(async () => (await web.ok("resume")).questions[0].answer).toBe("Blue");
  await page.getByRole("link", { name: "Access" }).tap();
  await page.getByLabel("Role of claude in web").selectOption("Reader");
  expect(
    (
      await page
        .getByText(/^Token · /)
        .first()
        .boundingBox()
    )?.width,
  ).toBeGreaterThan(200);
  await eventually(async () => (await first.call("resume", { project: "web" })).isError).toBeUndefined();
  await page.getByRole("switch", { name: "Pause" }).tap();
  await page.getByText("Agents can read, but not write").waitFor();
  expect((await first.ok("update_plan", { project: "workspace", goal: "Go on" })).project).toBe("workspace");
  expect((await first.ok("resume", { project: "workspace" })).questions[0].answer).toBeNull();

  await page.getByLabel("Project", { exact: true }).selectOption("gone");
  await page.getByRole("link", { name: /^web.*Paused/ }).waitFor();
  expect([page.problems, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([[], 360]);
});

test("the owner of one project makes tokens for it, and takes only it from a credential", async () => {
  const { baton, tokenFor, connectTo } = await startProjects({ web: {} });
  const ada = { authorization: `Bearer ${tokenFor("ada", { web: { role: "owner" }, workspace: { role: "reader" } })}` };
  const both = await connectTo("both", { workspace: {}, web: {} });
  const other = tokenFor("other", { workspace: { role: "owner" } });
  await Promise.all([baton.connect({ token: other, era: 2025 }), signIn(baton, { token: other })]);
  const { token } = (await act(baton, "create_token", { name: "made", role: "reader" }, ada)).json;
  expect((await (await baton.connect({ token })).fails("resume", { project: "workspace" })).suggestion).toBe(
    "Name web.",
  );
  expect((await view(baton, "access", ada)).json.credentials.map(({ name }) => name).toSorted()).toEqual([
    "ada",
    "both",
    "made@web",
  ]);
  expect((await view(baton, "pulse?project=workspace", ada)).status).toBe(404);
  for (const name of ["grant", "revoke"])
    expect((await act(baton, name, { name: "other", ...(name === "grant" && { role: "reader" }) }, ada)).status).toBe(
      404,
    );
  const { sessions, browsers } = (await view(baton, "access")).json;
  for (const [name, listed] of Object.entries({ end_session: sessions.items, sign_out: browsers })) {
    const { id } = (listed as any[]).find(({ principal }) => principal === "other");
    expect([(await act(baton, name, { id }, ada)).status, (await act(baton, name, { id })).status]).toEqual([404, 200]);
  }
  await act(baton, "revoke", { name: "both" }, ada);
  expect((await both.fails("resume", { project: "web" })).suggestion).toBe("Name workspace.");
});
