// `baton build` with a real client, whose model follows a script for each run.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { commitAll, git } from "../project/team.js";
import { spawnBaton } from "../support/baton.js";
import { type Files, Folder } from "../support/folder.js";
import type { Site } from "../support/site.js";
import { DRIVERS, installed, textOf } from "./clients.js";
import { type Move, type Refusal, startModel, type Turn } from "./model.js";

export const KEY = "the-users-api-key";

/** How each client's user has signed in to the scripted model, and chosen it. */
export const USERS: Record<string, { program: string; model: string; home(url: string): Files }> = {
  "claude-code": {
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    model: "claude-haiku-4-5",
    home: (url) => ({
      ".claude/settings.json": JSON.stringify({
        model: "claude-haiku-4-5",
        env: {
          ANTHROPIC_BASE_URL: url,
          ANTHROPIC_API_KEY: KEY,
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
          CLAUDE_CODE_MAX_RETRIES: "1",
        },
        permissions: { allow: ["Bash", "Edit"], defaultMode: "bypassPermissions" },
      }),
    }),
  },
  codex: {
    program: "@openai/codex/bin/codex.js",
    model: "gpt-5.5",
    home: (url) => ({
      ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: KEY }),
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
requires_openai_auth = true
stream_max_retries = 1
`,
    }),
  },
  gemini: {
    program: "@google/gemini-cli/bundle/gemini.js",
    model: "gemini-2.5-pro",
    home: (url) => ({
      ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\nGEMINI_API_KEY=${KEY}\n`,
      ".gemini/settings.json": JSON.stringify({
        model: { name: "gemini-2.5-pro" },
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        tools: { allowed: ["run_shell_command"] },
      }),
    }),
  },
};

/** One start of the client, as its model sees it. */
export class ScriptedRun {
  /** All of the first request. */
  readonly prompt: string;
  /** The command that runs the project's check. */
  readonly check: string;
  /** Takes the next request. */
  onTurn: (turn: Turn) => void = () => {};

  constructor(
    private readonly client: string,
    public turn: Turn,
    readonly task: string,
    /** Its BATON_RUN. */
    readonly marker: string,
    readonly folder: Folder,
    /** Counts the runs of this task, whether they build or review. */
    readonly number: number,
    check: string,
  ) {
    this.prompt = textOf(turn.body);
    this.check = /use exactly this command: (.*)/.exec(this.prompt)?.[1] ?? check;
  }

  /** Gives what reached the model after the last move. */
  async play(...moves: Move[]) {
    let known = 0;
    for (const move of moves) {
      known = this.turn.messages.length;
      await this.reply((turn) => turn.answer(move));
    }
    return textOf(this.turn.messages.slice(known + 1));
  }

  async refuseAll(status: Refusal) {
    for (;;) await this.reply((turn) => turn.refuse(status));
  }

  /** Waits for the next request. */
  private async reply(respond: (turn: Turn) => void) {
    const next = new Promise<Turn>((resolve) => (this.onTurn = resolve));
    respond(this.turn);
    this.turn = await next;
  }

  call = (tool: string, input = {}) => this.play(DRIVERS[this.client].baton(tool, input));
  read = (path: string) => this.play(DRIVERS[this.client].read(path));
  create = (path: string, content: string) => this.play(DRIVERS[this.client].create(path, content));
  replace = (path: string, line: string, by: string) => this.play(...DRIVERS[this.client].replace(path, line, by));
  shell = (command: string) => this.play(DRIVERS[this.client].shell(command));
  finish = (status = "done") => this.call("checkpoint", { summary: `Built ${this.task}`, status });
}

interface BuildSetup {
  files: Files | ((site: Site) => Files);
  check: string;
  tasks: object[] | ((site: Site) => object[]);
  /** The model ends its turn when this returns. */
  script: (run: ScriptedRun) => Promise<unknown>;
}

export async function setUpBuild(client: string, { files, check, tasks, script }: BuildSetup) {
  const model = await startModel(DRIVERS[client].api);
  const baton = await spawnBaton({ env: { PROJECT_CHECK: check, OF_THE_OPERATOR: "not-for-runs" } });
  commitAll(baton.write(typeof files === "function" ? files(baton) : files));
  const home = new Folder(baton.env.HOME).write(USERS[client].home(model.url));
  const programs = baton.outside.path("programs");
  mkdirSync(programs);
  symlinkSync(installed(USERS[client].program), join(programs, client.replace("-code", "")));
  baton.env.PATH = [programs, baton.env.PATH].join(delimiter);
  const planner = await baton.connect({ agent: "planner" });
  await planner.ok("update_plan", {
    goal: "Reach the summit",
    tasks: typeof tasks === "function" ? tasks(baton) : tasks,
  });

  const runs: ScriptedRun[] = [];
  const failed = new Promise<never>((_, reject) =>
    model.onTurn((turn) => {
      const task = /started for the task (T\d+) alone/.exec(textOf(turn.messages))![1];
      const earlier = runs.filter((run) => run.task === task);
      const marker = processesOf(task)[0]?.variables.BATON_RUN;
      if (marker === undefined) return;
      if (marker === earlier.at(-1)?.marker) return earlier.at(-1)!.onTurn(turn);
      const worktrees = git(baton, "worktree", "list", "--porcelain");
      const folder =
        new RegExp(`worktree (.*)\\n.*\\nbranch refs/heads/baton/${task}\\b`).exec(worktrees)?.[1] ?? baton.root;
      const run = new ScriptedRun(client, turn, task, marker, new Folder(folder), earlier.length + 1, check);
      runs.push(run);
      script(run).then(() => run.turn.answer(), reject);
    }),
  );

  /** The processes of a task's run, each with its environment and arguments. */
  const processesOf = (task: string) =>
    readdirSync("/proc").flatMap((pid) => {
      try {
        const [environment, args] = ["environ", "cmdline"].map((name) => readFileSync(`/proc/${pid}/${name}`, "utf8"));
        const variables = Object.fromEntries(environment.split("\0").map((entry) => entry.split(/=(.*)/s, 2)));
        return variables.HOME === home.root && variables.BATON_TASK === task ? [{ pid: +pid, variables, args }] : [];
      } catch {
        return [];
      }
    });
  const build = (...args: string[]) =>
    Promise.race([baton.command("build", "--with", client, "--once", ...args), failed]);
  return { baton, planner, home, model, runs, processesOf, build };
}
