import { beforeEach, expect, test } from "vitest";
import { startBaton } from "../../../support/baton.js";
import { needsBrowser, PHONE } from "../../../support/browser.js";
import { needs } from "../../../support/programs.js";
import { SignIn, statusWith } from "../../../support/sign-in.js";
import { tlsProxy } from "../../../support/tls.js";
import { openDashboard } from "../owner.js";

beforeEach(needsBrowser);

test("revoking a grant ends its access token and its refresh token, and no other grant", async () => {
  const baton = await startBaton();
  const client = new SignIn(baton);
  const revoked = await client.complete({}, { name: "claude" });
  const kept = await new SignIn(baton).complete({}, { name: "other" });
  expect(await statusWith(baton, revoked.access_token)).toBe(200);
  const page = await openDashboard(baton.origin, "access");

  await page.getByRole("button", { name: "Revoke claude" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke claude" }).waitFor({ state: "detached" });
  expect(await statusWith(baton, revoked.access_token)).toBe(401);
  expect((await client.refresh(revoked.refresh_token)).json.error).toBe("invalid_grant");
  expect(await statusWith(baton, kept.access_token)).toBe(200);
});

test("on a phone behind a proxy, the owner copies a step, pairs a client and makes a token", async (context) => {
  needs(context, "nginx", "openssl");
  const proxy = await tlsProxy();
  const baton = await startBaton({ env: { PUBLIC_URL: proxy.origin } });
  await proxy.forwardTo(baton.origin);
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await openDashboard(proxy.origin, "/connect", { ...PHONE, ignoreHTTPSErrors: true, permissions });
  async function copy(label: string) {
    const button = page.getByRole("button", { name: `Copy ${label}` });
    await button.tap();
    await button.getByText("Copied").waitFor();
    return page.evaluate<string>("navigator.clipboard.readText()");
  }

  await page.getByLabel("Client").selectOption("Claude Code");
  expect(await copy("the text of step 1")).toBe(`claude mcp add --transport http baton ${proxy.origin}/mcp`);
  await page.getByRole("button", { name: "Make a code" }).tap();
  const grant = await new SignIn(baton).complete({}, { secret: await copy("the pairing code") });
  expect(await statusWith(baton, grant.access_token)).toBe(200);

  await page.getByLabel("Name").fill("script");
  await page.getByLabel("Only these paths").fill("docs/**, *.{md,txt}");
  await page.keyboard.press("Enter");
  const token = await copy("the token");
  expect(baton.server!.tokens.identify(token)?.principal).toEqual({
    name: "script",
    role: "builder",
    paths: ["docs/**", "*.{md,txt}"],
  });
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport!.width);
  expect(
    await page.getByRole("link", { name: "Figures" }).evaluate((link: any) => link.getBoundingClientRect().right),
  ).toBeLessThan(PHONE.viewport!.width);
  await page.getByRole("button", { name: "Done" }).tap();
  await page.getByLabel("Name").waitFor();
  expect(await page.evaluate("document.body.innerHTML + location + JSON.stringify(localStorage)")).not.toContain(token);
  expect(page.problems).toEqual([]);
});
