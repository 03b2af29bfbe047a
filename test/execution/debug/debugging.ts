import { needsJavaLibraries, QUICK_JVMS } from "../../support/java.js";
import { needs } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import { startProject } from "../run/project.js";

export function needsDebugger(context) {
  needsSandbox(context);
  needs(context, "javac");
  needsJavaLibraries(context);
}

export function startDebugging({ env, ...options }: any = {}) {
  return startProject({ env: { TOOLSETS: "files,debug", ...QUICK_JVMS, ...env }, ...options });
}

/** The next stop or the end, however slow the machine. */
export async function untilStop(client, tool, args) {
  let reply = await client.call(tool, args);
  while (["starting", "running"].includes(reply.structuredContent.state)) {
    reply = await client.call("debug_step", { action: "wait", sessionId: reply.structuredContent.sessionId });
  }
  return { ...reply.structuredContent, text: reply.text };
}

export const launch = (client, args) => untilStop(client, "debug_session", { action: "launch", ...args });
export const step = (client, action) => untilStop(client, "debug_step", { action });

export const valuesOf = ({ variables }) => Object.fromEntries(variables.map(({ name, value }) => [name, value]));

/** The number of the line that holds a text. */
export const lineOf = (source, text) => source.split("\n").findIndex((line) => line.includes(text)) + 1;
