import { startBaton } from "../support/baton.js";
import { TestClock } from "../support/clock.js";
import { GitFolder } from "../support/git.js";
import type { Site, SiteOptions } from "../support/site.js";

export const LEASE = 1_800_000;

/** Runs git as a person at the machine would. */
export function git(site: Site, ...args: string[]) {
  return new GitFolder(site.root).git(...args);
}

export function commitAll(site: Site) {
  const repository = new GitFolder(site.root);
  (site.exists(".git") ? repository : repository.init()).commit("By a person");
}

export function filesIn(site: Site, commit: string) {
  return git(site, "show", "--name-only", "--format=", commit).split("\n").filter(Boolean);
}

export const idsOf = (tasks: { id: string }[]) => tasks.map(({ id }) => id);

/** A planner and two builders on the owner's token, in a repository whose `files` are committed. */
export async function startTeam({ tasks, ...options }: SiteOptions & { tasks?: object[] } = {}) {
  const clock = new TestClock();
  const baton = await startBaton({ clock, ...options });
  commitAll(baton);
  const [planner, first, second] = await Promise.all(
    ["planner", "builder-1", "builder-2"].map((agent) => baton.connect({ agent })),
  );
  if (tasks) await planner.ok("update_plan", { tasks });
  const task = async (taskId: string) => (await planner.ok("resume", { taskId })).task;
  return { baton, clock, planner, first, second, task };
}
