// One process and one pipeline serve two projects, and a second working copy of the first.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { stateFolderOf } from "../../src/cli/state/location.js";
import { filesIn } from "../project/team.js";
import { Folder } from "../support/folder.js";
import { needsPosix } from "../support/programs.js";
import { startProjects } from "../support/projects.js";

const env = { TOOLSETS: "files,git,handoff,run", RUN_SANDBOX: "off" };

/** The credential `web` is for the second project, and the label `isolated` holds a task in a worktree of the first. */
async function startScopes() {
  const {
    baton: api,
    web,
    connectTo,
  } = await startProjects({ web: { "name.txt": "web" } }, { env, files: { "name.txt": "api" } });
  const inApi = await api.connect({ name: "api", role: "builder", agent: "builder" });
  const inWeb = await connectTo("web", { web: {} }, "builder");
  const inWorktree = await api.connect({ name: "api", role: "builder", agent: "isolated" });
  await inApi.ok("update_plan", { tasks: [{ title: "Aside" }] });
  await inApi.ok("checkpoint", { summary: "Planned" });
  const worktree = new Folder((await inWorktree.ok("claim_task", { isolated: true })).folder);
  return { api, web, worktree, inApi, inWeb, inWorktree };
}

test("each working copy has its own files, journal, requests and git, and the server has one audit", async () => {
  const { api, web, worktree, inApi, inWeb, inWorktree } = await startScopes();
  const write = { path: "name.txt", content: "!", mode: "append", requestId: "1" };
  const clients = [inApi, inWeb, inWorktree];
  const changes = await Promise.all(clients.map((client) => client.ok("write_file", write)));
  expect([api, web, worktree].map((site) => site.read("name.txt"))).toEqual(["api!", "web!", "api!"]);
  for (const [index, client] of clients.entries()) {
    expect((await client.ok("history", { path: "name.txt" })).changes).toMatchObject([
      { changeId: changes[index].changeId },
    ]);
  }

  await inApi.ok("undo", { path: "name.txt" });
  expect((await inWorktree.ok("git_commit", { message: "Aside" })).branch).toBe("baton/T1");
  expect(filesIn(api, "baton/T1")).toEqual(["name.txt"]);
  const statuses = await Promise.all(clients.map((client) => client.ok("git_status")));
  expect(statuses.map(({ clean }) => clean)).toEqual([true, false, true]);
  expect((await inWeb.ok("search_files", { query: "web" })).totalMatches).toBe(1);
  expect((await inApi.ok("search_files", { query: "web" })).totalMatches).toBe(0);
  expect((await api.inside.audit.recent({ tool: "write_file" })).calls).toHaveLength(3);
});

test("each project has its own plan, claims and checkpoints, which its working copies share", async () => {
  const { api, web, inApi, inWeb, inWorktree } = await startScopes();
  await inApi.ok("update_plan", { goal: "An API", tasks: [{ title: "Name it", files: ["name.txt"] }] });
  await inWeb.ok("update_plan", { goal: "A site", tasks: [{ title: "Style it" }] });
  await inApi.ok("claim_task");
  expect(await inWorktree.ok("resume")).toMatchObject({
    goal: "An API",
    tasks: [{ claimedBy: "isolated" }, { claimedBy: "builder" }],
  });
  expect(await inWeb.ok("resume")).toMatchObject({ goal: "A site", tasks: [{ claimedBy: null }] });
  const { contents } = await inWeb.sdk.readResource({ uri: "baton://workspace/PROJECT_STATE.md" });
  expect(contents[0].text).toContain("A site");

  // The claim reserves the file in the project's own folder alone.
  const write = { path: "name.txt", content: "new" };
  expect((await inApi.fails("write_file", { ...write, agent: "other" })).code).toBe("CLAIMED");
  await inWorktree.ok("write_file", write);
  await inWorktree.ok("git_commit", { message: "Aside", paths: ["name.txt"] });
  await inWeb.ok("claim_task");
  await inWeb.ok("write_file", write);
  const { id, commit } = await inWeb.ok("checkpoint", { summary: "Styled", status: "done" });
  expect([id, filesIn(web, commit)]).toEqual(["CP-001", ["name.txt"]]);
  expect([api.read("name.txt"), api.read("CHECKPOINTS.md")]).toEqual(["api", expect.not.stringContaining("Styled")]);
});

test("a command runs in the caller's working copy, and is unknown in the others", async () => {
  const { api, web, worktree, inApi, inWeb, inWorktree } = await startScopes();
  await inWeb.ok("run_command", { command: "echo > made.txt" });
  const { processId } = await inWorktree.ok("run_command", { command: "echo > other.txt" });
  expect([api, web, worktree].map((site) => site.exists("made.txt"))).toEqual([false, true, false]);
  expect([api, web, worktree].map((site) => site.exists("other.txt"))).toEqual([false, false, true]);
  await inWorktree.ok("process", { action: "output", processId });
  expect((await inApi.fails("process", { action: "output", processId })).code).toBe("NOT_FOUND");
});

test("a pause holds in every working copy of its project, and in no other project", async () => {
  const { api, inApi, inWeb, inWorktree } = await startScopes();
  await api.inside.project.pause.begin(Date.now());
  const write = { path: "new.txt", content: "new" };
  for (const client of [inApi, inWorktree])
    expect((await client.fails("write_file", write)).details).toEqual({ paused: true });
  await inWeb.ok("write_file", write);
});

test("a working copy or a project whose folder is away stops no other", async (t) => {
  needsPosix(t);
  const { api, web, worktree, inApi, inWeb, inWorktree } = await startScopes();
  await inWeb.ok("resume");
  for (const folder of [worktree.root, stateFolderOf(api.inside.settings, web.root)])
    renameSync(folder, `${folder}-away`);
  const write = { path: "new.txt", content: "new" };
  expect((await inWorktree.fails("write_file", write)).message).toContain("was deleted");
  expect((await inWeb.fails("write_file", write)).message).toContain("state folder");
  await inApi.ok("write_file", write);
});
