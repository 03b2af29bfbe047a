// The dashboard's API for the owner of only one project.
import { expect, test } from "vitest";
import { startProjects } from "../../support/projects.js";
import { SignIn } from "../../support/sign-in.js";
import { act, signIn, view } from "./owner.js";

const VARYING = /^(id|created|used|expires|now|token|mcpUrl)$/;

/** All that the owner of the first project gets for the same steps, with or without a busy project beside it. */
async function answersFor(hasOther: boolean) {
  const { baton, tokenFor, connectTo } = await startProjects((hasOther ? { web: {} } : {}) as { web: {} });
  const ada = { authorization: `Bearer ${tokenFor("ada", { workspace: { role: "owner" } })}` };
  const both = await baton.connect({ token: tokenFor("both", { workspace: {}, web: {} }), era: 2025 });
  await both.ok("list_files", { project: "workspace" });
  await signIn(baton, { token: await baton.token() });
  if (hasOther) {
    const token = tokenFor("ci", { web: { role: "owner" } });
    await Promise.all([signIn(baton, { token }), baton.connect({ token, era: 2025 })]);
    await (await connectTo("busy", { web: {} })).ok("list_files");
  }
  const answers = [
    await view(baton, "pulse", ada),
    await view(baton, "access", ada),
    await act(baton, "create_token", { name: "ci", role: "reader" }, ada),
    await act(baton, "revoke", { name: "both" }, ada),
    await act(baton, "revoke", { name: "busy" }, ada),
    await view(baton, "access", ada),
    await view(baton, "pulse", ada),
  ];
  const steady = (key: string, value: unknown) => (VARYING.test(key) ? undefined : value);
  return answers.map(({ json }) => JSON.parse(JSON.stringify(json, steady)));
}

test("the owner of one project gets the same answers whether or not there is another", async () => {
  const alone = await answersFor(false);
  expect(alone).toMatchObject([
    { lastCall: 1 },
    { sessions: { total: 1 }, browsers: [{ principal: "owner" }] },
    { name: "ci@workspace" },
    { ended: 1 },
    { error: { code: "NOT_FOUND" } },
    { credentials: [{ name: "ada" }, { name: "ci@workspace" }] },
    { lastCall: 4 },
  ]);
  expect(await answersFor(true)).toEqual(alone);
});

test("the owner of one project does not reach a credential elsewhere by its name", async () => {
  const { baton, tokenFor } = await startProjects({ web: {} });
  const ada = { authorization: `Bearer ${tokenFor("ada", { web: { role: "owner" } })}` };
  tokenFor("claude", { web: {} });
  const chat = await baton.connect({ token: (await new SignIn(baton).complete({}, { name: "claude" })).access_token });
  expect((await act(baton, "grant", { name: "claude", role: "reader" }, ada)).status).toBe(200);
  expect((await chat.fails("resume", { project: "web" })).suggestion).toBe("Name workspace.");
  expect((await act(baton, "revoke", { name: "claude" }, ada)).json.ended).toBe(1);
  await chat.ok("list_files");
});
