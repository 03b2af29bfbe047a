import { beforeEach, expect, test } from "vitest";
import { ownCommand } from "../../../../src/cli/terminal.js";
import { SignIns } from "../../../../src/server/dashboard/sign-ins.js";
import { startBaton } from "../../../support/baton.js";
import { needsBrowser, openPage } from "../../../support/browser.js";
import { needs } from "../../../support/programs.js";
import { OWNER_TOKEN } from "../../../support/site.js";
import { tlsProxy } from "../../../support/tls.js";
import { openDashboard } from "../owner.js";

beforeEach(needsBrowser);

test("a builder's token gets nothing, a link signs in once, and signing out ends it", async () => {
  const baton = await startBaton();
  const page = await openPage();
  await page.goto(baton.origin);
  await page.getByText(`${ownCommand()} token owner`).waitFor();
  await page.getByLabel("Owner's token").fill(await baton.token({ role: "builder" }));
  await page.keyboard.press("Enter");
  expect(await page.getByRole("alert").textContent()).toContain("builder has the role builder");
  expect(await page.context().cookies()).toEqual([]);

  const link = new SignIns(baton.inside).createLink(baton.origin);
  await page.goto(link);
  await page.getByText("No tasks yet").waitFor();
  expect(page.url()).toBe(`${baton.origin}/dashboard`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("Your sign-in has ended.").waitFor();
  await page.goto("about:blank");
  await page.goto(link);
  expect(await page.getByRole("alert").textContent()).toContain("has been used");
});

test("one browser stays signed in to two servers on one host, and sees a server go and come back", async () => {
  const [first, second] = [await startBaton(), await startBaton()];
  const page = await openDashboard(first.origin);
  await page.goto(`${second.origin}/dashboard`);
  await page.getByLabel("Owner's token").fill(OWNER_TOKEN);
  await page.keyboard.press("Enter");
  await page.getByText(second.url).waitFor();
  await page.goto(`${first.origin}/dashboard`);
  await page.getByText(first.url).waitFor();

  await first.stop();
  await page.getByText("Offline").waitFor();
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByText("Baton does not answer.", { exact: true }).waitFor();
  await first.start();
  await page.getByText("No changes yet").waitFor();
  await page.getByText("Live", { exact: true }).waitFor();
});

test("it needs no sign-in under --no-auth", async () => {
  const baton = await startBaton({ noAuth: true });
  const page = await openPage();
  await page.goto(`${baton.origin}/dashboard`);
  await page.getByRole("switch", { name: "Pause" }).click();
  await page.getByRole("switch", { checked: true }).waitFor();
});

test("it works over plain HTTP under a host name", async () => {
  const baton = await startBaton({ env: { ALLOWED_HOSTS: "nas.test" } });
  const page = await openDashboard(baton.origin.replace("127.0.0.1", "nas.test"));
  await page.getByText("No tasks yet").waitFor();
  expect(page.problems).toEqual([]);
});

test("it updates live through a proxy that passes no event stream, with a secure cookie", async (context) => {
  needs(context, "nginx", "openssl");
  const proxy = await tlsProxy();
  const baton = await startBaton({ env: { PUBLIC_URL: proxy.origin } });
  await proxy.forwardTo(baton.origin);
  const page = await openDashboard(proxy.origin, "", { ignoreHTTPSErrors: true });
  await page.getByText("No tasks yet").waitFor();

  await (await baton.connect()).ok("update_plan", { tasks: [{ title: "Arrive" }] });
  await page.getByRole("link", { name: "Arrive" }).waitFor();
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: "Strict" }]);
});

test("a double click signs in once", async () => {
  const baton = await startBaton();
  const page = await openPage();
  await page.goto(`${baton.origin}/dashboard`);
  await page.getByLabel("Owner's token").fill(OWNER_TOKEN);
  await page.getByRole("button", { name: "Sign in" }).evaluate((button: any) => [button.click(), button.click()]);
  await page.getByText("No tasks yet").waitFor();
  expect(new SignIns(baton.inside).list()).toHaveLength(1);
});
