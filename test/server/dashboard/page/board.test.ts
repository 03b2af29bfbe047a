import { beforeEach, expect, test } from "vitest";
import { startBaton } from "../../../support/baton.js";
import { needsBrowser, PHONE } from "../../../support/browser.js";
import { eventually, openDashboard } from "../owner.js";

beforeEach(needsBrowser);

test("the owner reads a review, sends it back, accepts another, and leaves a directive by keyboard", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder", agent: "builder" });
  await builder.ok("update_plan", { tasks: [{ title: "Parse" }, { title: "Print", status: "review" }] });
  await builder.ok("claim_task", { taskId: "T1" });
  await builder.ok("write_file", { path: "parse.ts", content: "export {};\n" });
  await builder.ok("checkpoint", { summary: "Add the parser", status: "review" });
  const page = await openDashboard(baton.origin);
  const titlesIn = (name: string) => page.getByRole("region", { name }).getByRole("link").allTextContents();

  await page.getByRole("link", { name: "Parse", exact: true }).click();
  expect(await page.getByRole("dialog").locator("ins").textContent()).toBe("export {};");
  await page.getByRole("dialog").getByRole("button", { name: "Send back T1" }).click();
  await page.getByLabel("What should change?").fill("Handle empty input");
  await page.getByRole("button", { name: "Send back", exact: true }).click();
  await page.getByRole("dialog").getByRole("article").getByText("Handle empty input").waitFor();
  await eventually(() => titlesIn("To do")).toEqual(["Parse"]);
  await page.keyboard.press("Escape");
  await eventually(() => page.locator(":focus").textContent()).toBe("Parse");
  await page.getByRole("button", { name: "Accept T2" }).click();
  await eventually(() => titlesIn("Done")).toEqual(["Print"]);

  await page.getByRole("button", { name: "Leave a directive" }).press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("Keep it small");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("article").getByText("Keep it small").waitFor();
  await eventually(() => page.locator(":focus").textContent()).toBe("Leave a directive");
  expect((await builder.ok("resume")).directives).toMatchObject([{ text: "Keep it small" }]);
  await page.getByRole("button", { name: "Withdraw the directive for everyone" }).press("Enter");
  await page.getByRole("button", { name: "Withdraw", exact: true }).press("Enter");
  await page.getByRole("region", { name: "Directives" }).waitFor({ state: "detached" });
  expect((await builder.ok("resume")).directives).toEqual([]);
  expect(page.problems).toEqual([]);
});

test("a slip of the pointer accepts no second task, and closes no dialog that is in use", async () => {
  const baton = await startBaton();
  const tasks = ["One", "Two"].map((title) => ({ title, status: "review" }));
  await (await baton.connect()).ok("update_plan", { tasks });
  const page = await openDashboard(baton.origin);

  await page.getByRole("button", { name: "Accept T1" }).click();
  await page.getByRole("region", { name: "Done" }).getByRole("link", { name: "One" }).waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.getByRole("button", { name: "Send back T2" }).click();
  const { x, y, height } = (await page.getByRole("dialog").boundingBox())!;
  await page.mouse.click(x + 0.5, y + height / 2);
  await page.getByLabel("What should change?").fill("A draft");
  await page.mouse.click(5, 300);
  await page.getByRole("button", { name: "Send back", exact: true }).click();
  await page.getByRole("region", { name: "To do" }).getByText("A draft").waitFor();
  expect(baton.read("PLAN_LOG.md")?.match(/\[x\]/g)).toHaveLength(1);
});

test("the work of an open task follows its checkpoints", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder", agent: "builder" });
  await builder.ok("update_plan", { tasks: [{ title: "Parse" }] });
  await builder.ok("claim_task");
  await builder.ok("write_file", { path: "a.ts", content: "early\n" });
  const page = await openDashboard(baton.origin, "board?task=T1");
  await page.getByRole("button", { name: "Show the work" }).click();
  await page.getByText("early").waitFor();

  await builder.ok("write_file", { path: "b.ts", content: "late\n" });
  await builder.ok("checkpoint", { summary: "Add the parser", status: "review" });
  await eventually(() => page.locator("ins").allTextContents()).toEqual(["early", "late"]);
});

test("the owner frees a claim, also one that stands in the way of an undo", async () => {
  const baton = await startBaton({ files: { "a.txt": "old\n" } });
  const builder = await baton.connect({ role: "builder", agent: "builder" });
  await builder.ok("update_plan", { tasks: [{ title: "Edit", files: ["a.txt"] }] });
  await builder.ok("claim_task");
  const { changeId } = await builder.ok("write_file", { path: "a.txt", content: "new\n" });
  const holder = async () => (await builder.ok("resume")).tasks[0].claimedBy;
  const page = await openDashboard(baton.origin, "changes");

  await page.getByRole("button", { name: `Undo ${changeId}` }).click();
  expect(await page.getByRole("dialog").getByRole("alert").textContent()).toMatch(/holds until [^TZ]+$/);
  await page.getByRole("button", { name: "Free the claim and go on" }).click();
  await eventually(() => baton.read("a.txt")).toBe("old\n");
  expect(await holder()).toBeNull();

  await builder.ok("claim_task");
  await page.goto(`${baton.origin}/dashboard#board?task=T1`);
  await page.getByRole("button", { name: "Free T1" }).click();
  await page.getByRole("button", { name: "Free", exact: true }).click();
  await eventually(holder).toBeNull();
});

test("markup in a name, a title or a diff stays text, and no page is wider than a phone", async () => {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  const name = process.platform === "win32" ? "&lt;b&gt;.txt" : "<img src=x onerror=alert(1)>.txt";
  const baton = await startBaton();
  const agent = await baton.connect({ role: "builder", name: "a".repeat(60) });
  const long = "w".repeat(150);
  await agent.ok("update_plan", {
    goal: `**Ship** ${markup}`,
    tasks: [{ title: markup, note: markup }, { title: long }],
    directives: markup,
  });
  await agent.ok("claim_task");
  await agent.ok("write_file", { path: `${long}/${name}`, content: `${markup}\n${long}\u202e\n` });
  await agent.ok("delete_file", { path: `${long}/${name}`, confirm: true });
  const page = await openDashboard(baton.origin, "", PHONE);

  const places = {
    board: markup,
    "board?task=T1": markup,
    calls: name,
    deleted: name,
    access: "Revoke",
    figures: "By tool",
    changes: name,
  };
  for (const [place, text] of Object.entries(places)) {
    await page.goto(`${baton.origin}/dashboard#${place}`);
    await page.getByText(text).first().waitFor();
    if (place === "board") expect(await page.locator("h1 strong").textContent()).toBe("Ship");
    if (place === "changes") {
      await page.getByRole("button", { name }).first().click();
      await eventually(() => page.locator("del").allTextContents()).toEqual([markup, `${long}⟨U+202E⟩`]);
    }
    expect(await page.locator("main img, main b").count(), place).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth"), place).toBe(PHONE.viewport!.width);
  }
  expect(page.problems).toEqual([]);
});
