import { beforeEach, expect, test } from "vitest";
import { git } from "../../../project/team.js";
import { startBaton } from "../../../support/baton.js";
import { needsBrowser, PHONE } from "../../../support/browser.js";
import { startInRepository } from "../../../support/git.js";
import { act, eventually, openDashboard, view } from "../owner.js";

beforeEach(needsBrowser);

test("the owner signs in, sees a change arrive, undoes it, pauses and revokes a token", async () => {
  const baton = await startBaton({ files: { "app.ts": "const port = 80;\n" } });
  const builder = await baton.connect({ role: "builder" });
  const page = await openDashboard(baton.origin);
  const requested = new Set<string>();
  page.on("request", (request) => requested.add(new URL(request.url()).origin));
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByText("No changes yet").waitFor();

  await builder.ok("str_replace", { path: "app.ts", old_str: "80", new_str: "8080" });
  await page.getByRole("button", { name: /app\.ts.*builder/ }).click();
  expect(await page.locator("del").textContent()).toBe("const port = 80;");
  expect(await page.locator("ins").textContent()).toBe("const port = 8080;");
  expect(await page.locator("mark").allTextContents()).toEqual(["80", "8080"]);
  await page.getByRole("button", { name: /^Undo/ }).click();
  await page.getByRole("listitem").getByText("Undone", { exact: true }).waitFor();
  expect(baton.read("app.ts")).toBe("const port = 80;\n");

  await page.getByRole("switch", { name: "Pause" }).click();
  await page.locator("[aria-checked=true][aria-busy=false]").waitFor();
  const pauses: string[] = [];
  page.on("request", (request) => request.method() === "POST" && pauses.push(request.url()));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByRole("link", { name: "Calls" }).click();
  await page.getByRole("table").waitFor();
  expect(pauses, "the second half of a double click").toEqual([]);
  expect((await builder.fails("write_file", { path: "b.ts", content: "" })).message).toContain("paused");
  expect((await builder.fails("git_commit", { message: "No edit" })).code).toBe("FORBIDDEN");

  await page.getByRole("link", { name: "Access" }).click();
  await page.getByRole("button", { name: "Revoke builder" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await page.getByText("Revoked builder.").waitFor();
  await expect(builder.call("list_files")).rejects.toThrow(/revoked/);

  await page.getByRole("link", { name: "Figures" }).click();
  await page.getByRole("link", { name: "Not allowed, or paused 1" }).click();
  await page.getByRole("button", { name: /^Since/ }).waitFor();
  await eventually(() => page.getByRole("table", { name: "Calls" }).locator("tbody code").allTextContents()).toEqual([
    "write_file",
  ]);
  expect([page.problems, [...requested]]).toEqual([[], [baton.origin]]);
});

test("the list holds still under the pointer, and an undo that would lose later work is explained", async () => {
  const baton = await startBaton({ files: { "a.txt": "one\n" } });
  const builder = await baton.connect({ role: "builder" });
  const { changeId } = await builder.ok("str_replace", { path: "a.txt", old_str: "one", new_str: "two" });
  const page = await openDashboard(baton.origin, "changes");
  await page.getByRole("button", { name: `Undo ${changeId}` }).hover();

  await builder.ok("str_replace", { path: "a.txt", old_str: "two", new_str: "three" });
  await page.getByRole("button", { name: "Show newer changes" }).waitFor();
  expect(await page.getByRole("listitem").count()).toBe(1);
  await page.mouse.down();
  await page.mouse.up();
  expect(await page.getByRole("dialog").getByRole("alert").textContent()).toContain("a.txt");
  expect(baton.read("a.txt")).toBe("three\n");
  await eventually(() => page.locator(".change").count()).toBe(2);

  await page.getByRole("link", { name: "Show the file's changes" }).click();
  await eventually(() => page.getByLabel("File or folder").inputValue()).toBe("a.txt");
  await page.goto(`${baton.origin}/dashboard#changes?agent=builder`);
  await page.getByRole("button", { name: /^Undo/ }).first().click();
  await page.getByRole("listitem").getByText("Undone", { exact: true }).waitFor();
  expect(baton.read("a.txt")).toBe("two\n");
});

test("deleted files are restored and purged one by one", async () => {
  const baton = await startBaton({ files: { "old/keep.txt": "keep\n", "old/leak.txt": "leak\n" } });
  await (await baton.connect()).ok("delete_file", { path: "old", confirm: true });
  const page = await openDashboard(baton.origin, "deleted");

  await page.getByRole("button", { name: "Purge old/leak.txt" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Purge" }).click();
  await page.getByText("Purged old/leak.txt.").waitFor();
  await page.getByRole("button", { name: "Restore old/keep.txt" }).click();
  await page.getByText("No deleted files").waitFor();
  expect(baton.tree()).toEqual({ "old/keep.txt": "keep\n" });
  expect((await view(baton, "changes?path=old/leak.txt")).json.changes).toEqual([]);
});

test("a deleted folder is restored or purged whole, and the rest of its change stands", async () => {
  const files = { "src/main.ts": "old\n", "src/keep/a": "a", "src/keep/deep/b": "b", "leak/c": "c", "leak/d": "d" };
  const baton = await startBaton({ files });
  const deletions = ["src/keep", "leak"].map((path) => ({ op: "delete", path }));
  const edits = [{ op: "write", path: "src/main.ts", content: "new\n" }, ...deletions];
  await (await baton.connect()).ok("edit_files", { edits });
  const foldersIn = async (query: string) =>
    (await view(baton, `changes?deleted=true${query}`)).json.changes[0].goneFolders;
  expect([await foldersIn(""), await foldersIn("&path=./src/")]).toEqual([["leak", "src/keep"], ["src/keep"]]);
  const page = await openDashboard(baton.origin, "deleted");

  await page.getByRole("button", { name: "Purge leak", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Purge" }).click();
  await page.getByText("Purged leak.").waitFor();
  await page.getByRole("button", { name: "Restore src/keep", exact: true }).click();
  await page.getByText("No deleted files").waitFor();
  expect(baton.tree()).toEqual({ "src/main.ts": "new\n", "src/keep/a": "a", "src/keep/deep/b": "b" });
});

test("a long diff and a long history come a page at a time", async () => {
  const baton = await startBaton();
  const agent = await baton.connect();
  const content = Array.from({ length: 900 }, (_, index) => `line ${index + 1} ${"x".repeat(60)}\n`).join("");
  await agent.ok("write_file", { path: "long.txt", content });
  await Promise.all(
    Array.from({ length: 50 }, (_, index) => agent.ok("write_file", { path: `${index}.txt`, content: "a" })),
  );
  const page = await openDashboard(baton.origin, "changes");

  await page.getByRole("link", { name: "Older" }).click();
  await page.getByRole("button", { name: /long\.txt/ }).click();
  await page.getByRole("button", { name: "Show more of this diff" }).click();
  await eventually(() => page.locator("ins").count()).toBe(900);
  expect(await page.locator("[data-new='900']").textContent()).toMatch(/^line 900 /);
});

test("on a phone, an agent's work is taken back only as it was previewed, and the undo is committed", async () => {
  const { baton, client } = await startInRepository({ files: { "a.txt": "old\n" } });
  await client.ok("write_file", { path: "a.txt", content: "new\n" });
  await client.ok("git_commit", { message: "Rewrite it all" });
  const page = await openDashboard(baton.origin, "changes", PHONE);
  const listed = (name: string) => page.getByRole("list", { name }).getByRole("listitem").allTextContents();
  const takeBack = page.getByRole("button", { name: "Take back", exact: true });

  await page.getByRole("button", { name: "Take back work" }).tap();
  await eventually(() => listed("Files")).toEqual(["a.txt Revert"]);
  expect(await listed("Commits")).toEqual([expect.stringMatching(/^Rewrite it all \w{7}$/)]);
  await client.ok("write_file", { path: "b.txt", content: "late\n" });
  await takeBack.tap();
  await page.getByText("The work has changed since the preview").waitFor();
  await page.getByRole("button", { name: "OK" }).tap();
  await eventually(async () => (await listed("Files")).toSorted()).toEqual(["a.txt Revert", "b.txt Delete"]);
  expect(baton.read("a.txt")).toBe("new\n");
  await page.getByText("Show newer changes").waitFor();
  expect(await page.locator(".change").count(), "rows under a finger").toBe(1);

  await page.getByRole("dialog").getByRole("switch").tap();
  await page.getByRole("dialog").getByRole("status").getByText("Paused.").waitFor();
  await takeBack.tap();
  await page.getByRole("status").getByText("Rewrite it all").waitFor();
  expect([baton.read("a.txt"), baton.tree()["b.txt"]]).toEqual(["old\n", undefined]);

  await page.getByRole("link", { name: "Commit the undo" }).tap();
  await eventually(() => page.locator("dialog ins").allTextContents()).toEqual(["old"]);
  await page.getByRole("button", { name: "Commit", exact: true }).tap();
  await page.getByText("Committed 1 file.").waitFor();
  expect([git(baton, "show", "HEAD:a.txt"), page.problems]).toEqual(["old", []]);
});

test("a row's mark follows the server, the focus stays in its row, and silence is not called a failure", async () => {
  const baton = await startBaton();
  const edits = ["a.txt", "src/math.js"].map((path) => ({ op: "write", path, content: "new\n" }));
  const { changeId } = await (await baton.connect({ name: "dan" })).ok("edit_files", { edits });
  const page = await openDashboard(baton.origin, "changes?agent=da&path=*.js");
  const undo = page.getByRole("button", { name: `Undo ${changeId}` });
  await page.getByRole("button", { name: /^src\/math\.js and 1 more/ }).click();
  expect(await undo.textContent()).toContain("Undo all");

  await undo.press("Enter");
  await page.locator(".change :focus").getByText("Undone").waitFor();
  await act(baton, "undo", { changeId: (await view(baton, "changes")).json.changes[0].changeId });
  await undo.waitFor();

  await page.route("**/actions/undo", (route) => route.fetch().then(() => route.abort()));
  await undo.press("Enter");
  await page.getByText("It is not known whether Baton did that.").waitFor();
  expect(baton.tree()).toEqual({});
  await undo.waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await page.locator(".change :focus").getByText("Undone").waitFor();

  await page.clock.install();
  await page.route("**/api/pulse", () => {});
  await eventually(() => page.clock.runFor(6_000).then(() => page.locator(".beat").textContent())).toBe("Waiting");
});
