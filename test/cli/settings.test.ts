import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/cli/settings/settings.js";
import { temporaryFolder } from "../support/folder.js";
import { Site } from "../support/site.js";

function load(content: string | Buffer, environment = {}, flags = {}) {
  return loadSettings({ flags, environment, envFile: temporaryFolder({ "a.env": content }).path("a.env") });
}

test("flags beat the environment, which beats the file", () => {
  const settings = load("PORT=1\nHOST=file\nRATE_LIMIT=1", { PORT: "2", HOST: "environment" }, { PORT: "3" });
  expect(settings).toMatchObject({ port: 3, host: "environment", rateLimit: 1, sessionIdleSeconds: 604_800 });
  expect(settings.provenance.RATE_LIMIT).toEqual({ origin: "env file", text: "1" });
});

const SAVED = 'AUTH_TOKEN="a-token-that-is-long-enough"\r\n\r\n# note\r\nexport READ_ONLY=True\r\n';
const WAYS = [
  ["CRLF, quotes and export", Buffer.from(SAVED)],
  ["a BOM", Buffer.from(`\ufeff${SAVED}`)],
  ["UTF-16", Buffer.from(`\ufeff${SAVED}`, "utf16le")],
  ["UTF-16 with no BOM", Buffer.from(SAVED, "utf16le")],
] as const;

// Node reads an --env-file argument too, wherever it stands, so this goes through a real process.
test.each(WAYS)("an env file with %s reads as meant", async (_way, bytes) => {
  expect(load(bytes).readOnly).toBe(true);
  const site = new Site({ env: { AUTH_TOKEN: undefined } });
  site.outside.write({ "empty.env": bytes });
  expect(await site.command("token", "owner")).toMatchObject({ stdout: "a-token-that-is-long-enough\n", stderr: "" });
});

test.each([
  ["AUTH_TOKEN=short", "AUTH_TOKEN must have at least 16"],
  ["AUTH_TOKEN=change-me-to-a-long-secret", "AUTH_TOKEN is a placeholder"],
  ["READ_ONLY=maybe", "READ_ONLY must be true or false"],
  ["TOOLSETS=files,gti", 'and not "gti"'],
  ["PUBLIC_URL=https://example.com/baton", "PUBLIC_URL must be an address with no path"],
  ["ALLOWED_SECRETS=keys/**,!keys/prod.pem", "ALLOWED_SECRETS cannot exclude"],
  ["NOTIFY_FORMAT=teams", "NOTIFY_FORMAT takes ntfy, slack, json"],
  ["MOUNTS=docs", "MOUNTS must look like"],
])("%s is refused by name", (line, reason) => {
  expect(() => load(line)).toThrow(reason);
});

test.each([
  ["ntfy.test/SECRET", "NOTIFY_URL must be an http or https address"],
  ["ntfy://ntfy.test/SECRET", "NOTIFY_URL must be an http or https address"],
  ["https://me:SECRET%@ntfy.test/topic", "NOTIFY_URL must have %25"],
])("NOTIFY_URL=%s is refused, and not repeated", (url, reason) => {
  const hidden = expect.not.stringContaining("SECRET");
  expect(() => load(`NOTIFY_URL=${url}`)).toThrow(reason);
  expect(() => load(`NOTIFY_URL=${url}`)).toThrow(expect.objectContaining({ message: hidden, suggestion: hidden }));
});

test("~ is the home folder, and a pasted /mcp address is its origin", () => {
  const settings = load("WORKSPACE_ROOT=~/my project/\nPUBLIC_URL=https://Baton.example/mcp");
  expect(settings).toMatchObject({ root: join(homedir(), "my project"), publicUrl: "https://baton.example" });
});
