import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { TestRunner } from "vitest";
import { essentialEnvironment } from "../../src/base/process/environment.js";
import { startBaton } from "./baton.js";
import { type Files, Folder } from "./folder.js";
import { needs } from "./programs.js";
import type { SiteOptions } from "./site.js";

const PERSON = {
  ...essentialEnvironment(process.env),
  // Git for Windows knows this name too, and cannot read the one in os.devNull.
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Person",
  GIT_AUTHOR_EMAIL: "person@example.com",
  GIT_COMMITTER_NAME: "Person",
  GIT_COMMITTER_EMAIL: "person@example.com",
};

/** Upkeep would start one more git after each commit. */
const OPTIONS = ["--no-optional-locks", "-c", "core.quotePath=false", "-c", "maintenance.auto=false"];

/** A folder as a person with their own git sees it, past Baton. */
export class GitFolder extends Folder {
  /** The output, without its last line end. A failure throws. */
  git(...args: string[]) {
    return this.feed("", ...args);
  }

  feed(input: string, ...args: string[]) {
    const context = TestRunner.getCurrentTest()?.context;
    if (context) needs(context, "git");
    const output = execFileSync("git", [...OPTIONS, ...args], {
      cwd: this.root,
      env: PERSON,
      input,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: Infinity,
    });
    return output.replace(/\n$/, "");
  }

  init() {
    this.write({}).git("init", "--quiet", "--template=", "--initial-branch=main");
    return this;
  }

  /** Writes these files, commits all that has changed, and gives the hash. */
  commit(message: string, files: Files = {}) {
    this.write(files).git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this.head();
  }

  head() {
    return this.git("rev-parse", "HEAD");
  }

  /** The names in a commit. */
  tracked(ref = "HEAD") {
    return this.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0").slice(0, -1);
  }

  /** Short status lines, such as ` M a.txt`. */
  status() {
    return this.git("status", "--porcelain", "--untracked-files=all").split("\n").filter(Boolean);
  }

  script(name: string, body: string) {
    chmodSync(this.write({ [name]: `#!/bin/sh\n${body}\n` }).path(name), 0o755);
    return this.path(name);
  }
}

/** Serves a repository whose one commit holds `files`. */
export async function startInRepository(options: SiteOptions = {}) {
  const baton = await startBaton(options);
  const repo = new GitFolder(baton.root).init();
  const first = repo.commit("First");
  return { baton, repo, first, client: await baton.connect({ agent: "builder" }) };
}
