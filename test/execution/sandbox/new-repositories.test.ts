import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { needsSandbox } from "../../support/sandbox.js";
import { startProject, toTheEnd } from "../run/project.js";

beforeEach(needsSandbox);

const HOOK = (path) => `printf '#!/bin/sh\\n: > ran\\n' > ${path}; chmod +x ${path}`;
const run = (client, command) => toTheEnd(client, "run_command", { command });
const setAside = (folder) =>
  readdirSync(folder)
    .filter((name) => name.includes(".disarmed-"))
    .toSorted();
const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd, encoding: "utf8" });

test("the hooks and settings of a new repository are set aside, and it still works", async () => {
  const { baton, builder } = await startProject();
  const { notes } = await run(
    builder,
    `git init -q sub; cd sub; ${HOOK(".git/hooks/pre-commit")}; git remote add origin https://example.com/a.git
    git config core.fsmonitor ': > ran'; git config alias.name '!: > ran'; git remote add odd 'ext::touch ran'`,
  );
  const [config, hooks] = setAside(baton.path("sub/.git"));
  expect(notes.join()).toContain(`was renamed to sub/.git/${config}, sub/.git/${hooks}.`);
  git(baton.path("sub"), "commit", "--allow-empty", "-m", "One");
  expect(baton.exists("sub/ran")).toBe(false);
  expect(baton.read("sub/.git/config")).not.toMatch(/ ran/);
  expect(git(baton.path("sub"), "remote", "get-url", "origin")).toBe("https://example.com/a.git\n");
  expect(baton.read(`sub/.git/${config}`)).toContain("fsmonitor");
  expect(baton.exists(`sub/.git/${hooks}/pre-commit`)).toBe(true);
});

test("a plain repository, an earlier one and the owner's worktree are left as they are", async () => {
  const { baton, builder } = await startProject({ files: { "a.txt": "" } });
  git(baton.root, "init", "-q", "earlier");
  git(baton.path("earlier"), "config", "core.hooksPath", ".husky");
  const command = "git clone -q . plain; until [ -e go ]; do sleep 0.05; done";
  const { processId } = await builder.ok("run_command", { command, background: true });
  git(baton.root, "worktree", "add", "-q", "tree");
  baton.write({ go: "" });
  const { notes } = await toTheEnd(builder, "process", { action: "wait", processId });
  expect(notes.join()).toContain("A new git repository is in plain, tree.");
  expect(notes.join()).not.toContain("renamed");
  expect(git(baton.path("earlier"), "config", "core.hooksPath")).toBe(".husky\n");
});

test("one is also disarmed if it was prepared under another name, or leads elsewhere", async () => {
  const { baton, builder } = await startProject();
  await run(builder, `for name in one two; do git init -q --bare $name; ${HOOK("$name/hooks/pre-commit")}; done`);
  await run(
    builder,
    `mkdir moved pointed linked; mv one moved/.git; echo 'gitdir: ../two' > pointed/.git; ln -s ../two linked/.git
    git init -q common; echo ../../two > common/.git/commondir; git init -q twin; ln twin/.git/config second-name`,
  );
  const found = ["moved/.git", "pointed", "linked", "common/.git", "twin/.git"].flatMap((name) =>
    setAside(baton.path(name)),
  );
  expect(found.map((name) => name.split(".disarmed")[0])).toEqual(["hooks", ".git", ".git", "commondir", "config"]);
});

test("one in a package folder is disarmed whenever it is armed, and can be removed", async () => {
  const { baton, builder } = await startProject();
  const [one, two] = ["node_modules/@a/b/deep", ".venv/lib/site-packages/c"];
  expect((await run(builder, `git init -q ${one}`)).notes).toBeUndefined();
  const { notes } = await run(
    builder,
    `${HOOK(`${one}/.git/hooks/pre-commit`)}; git init -q ${two}; git -C ${two} config core.fsmonitor ': > ran'`,
  );
  const [[hooks], [config]] = [one, two].map((folder) => setAside(baton.path(`${folder}/.git`))) as any;
  expect(notes).toEqual([expect.stringContaining(`renamed to ${two}/.git/${config}, ${one}/.git/${hooks}.`)]);
  expect((await run(builder, "rm -r node_modules .venv")).exitCode).toBe(0);
});
