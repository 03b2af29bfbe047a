import { expect, test } from "vitest";
import { RECIPES } from "../../../src/cli/connect/recipes.js";
import { connectOverStdio } from "../../support/client.js";
import { Site } from "../../support/site.js";

const jsonIn = (text: string) => JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));

test("each client is given the address in its own form", () => {
  const [near, far] = ["http://127.0.0.1:3000/mcp", "https://baton.test/mcp"];
  const endpoints = { localUrl: near, publicUrl: far, stdio: { command: "baton", args: [] }, approve: "Approve." };
  const steps = (client: string) => RECIPES[client].steps(endpoints).join("\n");
  expect(steps("claude.ai")).toContain(`\n${far}\n`);
  expect(steps("chatgpt")).toContain(`\n${far}\n`);
  expect(steps("claude-code")).toContain(`claude mcp add --transport http baton ${near}\n`);
  expect(steps("codex")).toContain(`codex mcp add baton --url ${near}\n`);
  expect(jsonIn(steps("cursor"))).toEqual({ mcpServers: { baton: { url: near } } });
  expect(RECIPES["claude.ai"].steps({ ...endpoints, publicUrl: undefined })[0]).toContain("--tunnel");
});

test("a fixed public address is given to every client, by any spelling of its name", async () => {
  const { stdout } = await new Site({ env: { PUBLIC_URL: "https://baton.test" } }).command("connect", "VS Code");
  expect(jsonIn(stdout)).toEqual({ servers: { baton: { type: "http", url: "https://baton.test/mcp" } } });
});

test("the configuration for Claude Desktop starts a server on the folder, within the same limits", async () => {
  const site = new Site({
    files: { "notes.md": "hello\n", "pay.md": "" },
    env: { READ_ONLY: "true", PROTECTED_PATHS: "pay.md" },
  });
  const { baton } = jsonIn((await site.command("connect", "claude-desktop")).stdout).mcpServers;
  const client = await connectOverStdio(baton, 2025);
  expect((await client.ok("read_file", { path: "notes.md" })).content).toContain("hello");
  expect(await client.toolNames()).not.toContain("write_file");
  expect((await client.fails("read_file", { path: "pay.md" })).code).toBe("PROTECTED_PATH");
});

test("with no client or an unknown one, the known ones are listed", async () => {
  const site = new Site();
  expect((await site.command("connect")).stdout).toContain("baton connect claude-code");
  expect(await site.command("connect", "lynx")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("cursor"),
  });
});
