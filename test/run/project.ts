import { execFileSync } from "node:child_process";
import { startBaton } from "../support/baton.js";

export const TOOLSETS = "files,git,handoff,run";

export function commitAll(site) {
  const git = (...args) => execFileSync("git", ["-C", site.root, ...args], { env: site.env });
  git("init", "-q");
  git("add", "-A");
  git("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-q", "--allow-empty", "-m", "Start");
}

/** A repository with these files committed, served with the toolset `run`, and a builder. */
export async function startProject({ files = {}, env = {}, ...options }: any = {}) {
  const baton = await startBaton({ files, env: { TOOLSETS, ...env }, ...options });
  commitAll(baton);
  return { baton, builder: await baton.connect({ role: "builder", agent: "ada" }) };
}

/** The end of a command or a test run, however slow the machine. */
export async function toTheEnd(client, tool, args) {
  let result = await client.call(tool, args);
  while (result.structuredContent.state === "running") {
    result = await client.call("process", { action: "wait", processId: result.structuredContent.processId });
  }
  return { ...result.structuredContent, text: result.text };
}

export const runTests = (client, args = {}) => toTheEnd(client, "run_tests", args);
