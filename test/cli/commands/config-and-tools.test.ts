import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { OWNER_TOKEN, Site } from "../../support/site.js";

test("config shows where each setting came from, and no secret", async () => {
  const site = new Site({
    env: { NOTIFY_URL: "https://ntfy.test/SECRET-topic" },
    config: {
      oauthClients: [{ id: "team", secret: "SECRET-of-the-client", redirectUris: ["https://client.test/back"] }],
      scripts: { publish: "publish --key SECRET-in-a-command" },
    },
  });
  site.outside.write({ "empty.env": "HISTORY_DAYS=7\nTUNNEL_TOKEN=SECRET-of-the-tunnel\nRATE_LIMIT=5" });
  const { stdout } = await site.command("config", "--root", site.root);
  expect(stdout.split("\n").map((line) => line.replaceAll(/ {2,}/g, "|"))).toEqual(
    expect.arrayContaining([
      `State folder|${site.stateFolder}`,
      `WORKSPACE_ROOT|flag|${site.root}`,
      "RATE_LIMIT|environment|0",
      "HISTORY_DAYS|env file|7",
      "HOST|default|127.0.0.1",
      "AUTH_TOKEN|environment|(hidden)",
    ]),
  );
  const json = (await site.command("config", "--json")).stdout;
  expect(JSON.parse(json).config.oauthClients).toMatchObject([{ id: "team", secret: "(hidden)" }]);
  expect(stdout + json).not.toMatch(new RegExp(`SECRET-|${OWNER_TOKEN}`));
  expect(site.outside.exists("state")).toBe(false);
});

test("config names the workspace that commands act on when none is set", async () => {
  const baton = await startBaton();
  delete baton.env.WORKSPACE_ROOT;
  const { variables } = JSON.parse((await baton.command("config", "--json")).stdout);
  expect(variables[0]).toMatchObject({ variable: "WORKSPACE_ROOT", origin: "served before", value: baton.root });
});

test("tools prints what a client is offered, with the operator's changes", async () => {
  const config = { tools: { hide: ["delete_file"], descriptions: { read_file: "Reads our contracts." } } };
  const baton = await startBaton({ config });
  const offered = (await (await baton.connect({ role: "planner" })).sdk.listTools()).tools;
  expect(JSON.parse((await baton.command("tools", "--role", "planner", "--json")).stdout)).toEqual(offered);

  const { stdout } = await baton.command("tools");
  expect(stdout).toMatch(/^read_file +files +reader /m);
  expect(stdout).not.toContain("delete_file");
  expect(stdout).toContain("write_file");
  expect((await baton.command("tools", "--read-only")).stdout).toMatch(/^(?!.*write_file).*read_file/s);
  expect((await baton.command("tools", "read_file")).stdout).toMatch(/Reads our contracts\.\n\n {2}path +string/);
  expect(await baton.command("tools", "read_fil")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Did you mean read_file?"),
  });
});
