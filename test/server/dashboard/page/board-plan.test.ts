import type { Page } from "playwright-core";
import { beforeEach, expect, test } from "vitest";
import { HOUR } from "../../../../src/base/clock.js";
import { Notifier } from "../../../../src/server/notify/notifier.js";
import { REVIEW, write } from "../../../project/landing/landing.js";
import { git, LEASE, startTeam } from "../../../project/team.js";
import { needsBrowser, PHONE } from "../../../support/browser.js";
import { needs } from "../../../support/programs.js";
import { tlsProxy } from "../../../support/tls.js";
import { startReceiver } from "../../notify/receiver.js";
import { eventually, openDashboard } from "../owner.js";

beforeEach(needsBrowser);

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const inDialog = (page: Page, name: string) =>
  page.getByRole("dialog").last().getByRole("button", { name, exact: true });
const said = (page: Page, text: string) => page.getByRole("status").getByText(text).waitFor();

test("an owner with a phone follows a notification through the TLS proxy, and deals with all that needs them", async (context) => {
  needs(context, "nginx", "openssl");
  const [proxy, receiver] = await Promise.all([tlsProxy(), startReceiver()]);
  const tasks = [{ title: "Ask" }, { title: "Submit" }, { title: "Lapse", assignee: "builder-2" }];
  const env = { PUBLIC_URL: proxy.origin };
  const { baton, clock, planner, first, second, task } = await startTeam({ tasks, env });
  await proxy.forwardTo(baton.origin);
  const page = await openDashboard(proxy.origin, "access", { ...PHONE, ignoreHTTPSErrors: true });
  const webhook = { url: receiver.url, format: "ntfy" } as const;
  const notifier = new Notifier({
    project: baton.inside.project,
    entry: { name: "workspace", root: "", isFirst: true },
    webhook,
    origin: () => proxy.origin,
    intervalMs: HOUR,
  });
  await first.ok("ask", { taskId: "T1", question: "Which **store**?", options: ["SQLite", "Files"] });
  await first.ok("claim_task", { taskId: "T2" });
  await first.ok("write_file", write("a.txt"));
  baton.write({ "stray.txt": "by its own tools\n" });
  await first.ok("checkpoint", REVIEW);
  await second.ok("claim_task", { taskId: "T3" });
  await planner.ok("update_plan", { tasks: [{ title: "Stuck", status: "blocked", note: "No key" }] });
  clock.advance(LEASE + 1_000);

  await notifier.close();
  await page.goto(String(receiver.requests[0]!.headers.click));
  await inDialog(page, "SQLite").tap();
  await page.getByText("Answered by dashboard").waitFor();
  await inDialog(page, "Close").tap();

  await page.getByRole("group", { name: "Review T2" }).getByText("stray.txt").waitFor();
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport!.width);
  await button(page, "Accept T2").tap();
  await said(page, "T2 is done.");
  await button(page, "Unblock T4").tap();
  await page.getByLabel("Your answer, if it needs one").fill("The key is in .env");
  await inDialog(page, "Unblock").tap();
  await button(page, "Free T3").tap();
  await inDialog(page, "Free and unassign").tap();
  await said(page, "T3 is free.");
  await page.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });

  expect((await task("T1")).questions).toMatchObject([{ answer: "SQLite" }]);
  expect(await task("T3")).toMatchObject({ assignee: null, ready: true });
  expect((await task("T4")).notes.at(-1).text).toBe("The key is in .env");
  expect(git(baton, "status", "--porcelain")).toBe("?? stray.txt");

  await page.getByRole("link", { name: "Submit" }).tap();
  await inDialog(page, "Take back T2").tap();
  await page.getByRole("list", { name: "Commits" }).getByText("Have a look").waitFor();
  await inDialog(page, "Take back").tap();
  await said(page, "Took back T2.");
  expect(baton.exists("a.txt")).toBe(false);
  expect(page.problems).toEqual([]);
});

test("the owner plans from an empty board, and an edit over a newer one keeps both texts", async () => {
  const { baton, planner, task } = await startTeam();
  const page = await openDashboard(baton.origin);
  expect(await page.getByRole("link", { name: "Connect an agent" }).getAttribute("href")).toBe("#connect");

  await button(page, "Set the goal").click();
  await page.getByLabel("Goal", { exact: true }).fill("Ship it");
  const blueprint =
    "# Parts\n\n- **One** <i>raw</i>\n- [web](https://example.test) [run](javascript:alert(1)) ![a](//x.test/a.png)";
  await page.getByRole("textbox", { name: "Blueprint" }).fill(blueprint);
  await inDialog(page, "Save").click();
  const rendered = page.getByRole("region", { name: "Blueprint" });
  await rendered.getByRole("heading", { name: "Parts" }).waitFor();
  expect(await rendered.getByRole("listitem").first().innerHTML()).toBe("<strong>One</strong> &lt;i&gt;raw&lt;/i&gt;");
  expect(await rendered.locator("a, img").allTextContents()).toEqual(["web"]);

  await planner.ok("update_plan", { tasks: [{ title: "First" }] });
  await button(page, "Add a task").click();
  for (const [label, text] of Object.entries({
    Title: "Second",
    "Assigned to": "dan",
    Files: "a.js\nlib/**",
    Check: "true",
  }))
    await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press("Escape");
  await button(page, "Add a task").click();
  await inDialog(page, "Add").click();
  await page.getByRole("link", { name: "Second" }).click();
  await inDialog(page, "Put before T1").click();
  await eventually(() => page.locator(".column.todo a").allTextContents()).toEqual(["Second", "First"]);

  await page.getByLabel("A note").fill("Half a thought");
  await inDialog(page, "Edit T2").click();
  await page.getByLabel("Details").fill("Mine");
  await planner.ok("update_plan", { tasks: [{ id: "T2", details: "Theirs", priority: 1, status: "blocked" }] });
  await page.getByRole("group", { name: "Conflict in Details" }).getByText("Theirs", { exact: true }).waitFor();
  expect([
    await page.getByRole("textbox", { name: "Details" }).inputValue(),
    await inDialog(page, "Save").isDisabled(),
  ]).toEqual(["Mine", true]);
  await inDialog(page, "Keep mine").click();
  await inDialog(page, "Save").click();
  await said(page, "Saved T2.");
  expect(await page.getByLabel("A note").inputValue()).toBe("Half a thought");
  expect(await task("T2")).toMatchObject({
    details: "Mine",
    priority: 1,
    assignee: "dan",
    files: ["a.js", "lib/**"],
    check: "true",
  });

  await inDialog(page, "Drop T2").click();
  await inDialog(page, "Drop").click();
  await inDialog(page, "Reopen T2").waitFor();
  await inDialog(page, "Close").click();
  await button(page, "New goal").click();
  await page.getByLabel("The new goal").fill("Ship more");
  await inDialog(page, "Start").click();
  await said(page, "The new goal has begun.");
  await page.getByRole("heading", { name: "Ship more" }).waitFor();
  expect(git(baton, "log", "-2", "--format=%s")).toBe("Start a new goal\nMark T2 as dropped");
  expect([git(baton, "status", "--porcelain"), page.problems]).toEqual(["", []]);
});

test("nothing moves under the pointer, and an open review says when there is more", async () => {
  const { baton, planner, first, task } = await startTeam({
    tasks: ["One", "Two", "Three"].map((title) => ({ title })),
  });
  const set = (id: string, status: string) => planner.ok("update_plan", { tasks: [{ id, status }] });
  await set("T2", "review");
  await first.ok("claim_task", { taskId: "T3" });
  await first.ok("write_file", write("a.txt", "early\n"));
  await first.ok("checkpoint", REVIEW);
  const page = await openDashboard(baton.origin);

  await button(page, "Skip to the goal").press("Enter");
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").textContent()).toBe("Leave a directive");

  await button(page, "Accept T3").hover();
  const place = await button(page, "Accept T3").boundingBox();
  await set("T2", "dropped");
  await set("T1", "review");
  await button(page, "Accept T1").waitFor();
  expect(await button(page, "Accept T3").boundingBox()).toEqual(place);
  expect(await button(page, "Accept T2").isDisabled()).toBe(true);
  await planner.ok("update_plan", { tasks: [{ id: "T3", note: "Look twice" }] });
  await page.getByRole("group", { name: "Review T3" }).getByText("planner: Look twice").waitFor();
  await page.getByText("Changed: see below").waitFor();
  const pointedAt = button(page, "Accept T3").first();
  expect([await pointedAt.boundingBox(), await pointedAt.isDisabled()]).toEqual([place, true]);

  await page.getByRole("link", { name: "Three", exact: true }).click();
  await page.locator("ins").getByText("early").waitFor();
  await first.ok("write_file", write("a.txt", "late\n"));
  await page.getByText("There is more work than this shows.").waitFor();
  await inDialog(page, "Accept T3").click();
  await page.getByRole("alert").getByText("the work of T3").waitFor();
  await inDialog(page, "OK").click();
  expect((await task("T3")).status).toBe("review");

  await inDialog(page, "Catch up").click();
  await page.locator("ins").getByText("late").waitFor();
  await inDialog(page, "Accept T3").click();
  await said(page, "The work on T3 is not committed: a.txt.");
  expect(await page.getByRole("status").textContent()).not.toMatch(/call /i);
});
