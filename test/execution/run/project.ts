import { startInRepository } from "../../support/git.js";

export const TOOLSETS = "files,git,handoff,run";

/** A repository with these files committed, served with the toolset `run`, and a builder. */
export async function startProject({ files = {}, env = {}, ...options }: any = {}) {
  const { baton } = await startInRepository({ files, env: { TOOLSETS, ...env }, ...options });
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
