import { expect } from "vitest";
import type { ConnectOptions, Site } from "../../support/site.js";

/** A window of a client, which sends the server what `baton hook` would. */
export async function windowOf(site: Site, session: string, options: ConnectOptions = {}) {
  const authorization = `Bearer ${options.token ?? (await site.token({ name: "claude-code", ...options }))}`;
  const send = async (event: object) => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${site.origin}/hooks`, {
      method: "POST",
      headers,
      body: JSON.stringify({ session, ...event }),
    });
    const reply: any = await response.json();
    expect(reply.error).toBeUndefined();
    return reply;
  };
  const client = await site.connect({ name: "claude-code", ...options });
  let calls = 0;
  /** Gives the refusal, if any, and the way to end the call, which gives what the model is told. */
  const begin = async (event: object) => {
    const key = String(++calls);
    const { refusal } = await send({ ...event, key });
    return { refusal, end: async (more = {}) => (await send({ event: "done", key, ...more })).notes.join(" ") };
  };
  const beginEdit = (...paths: string[]) => begin({ event: "edit", paths });
  const beginCommand = (cwd = site.root) => begin({ event: "shell", cwd });
  return {
    send,
    beginEdit,
    beginCommand,
    call: async (tool: string, args: any = {}) =>
      client.ok(tool, { ...args, ...(await send({ event: "call", agent: args.agent })) }),
    /** Gives the refusal, or else writes the file. */
    async edit(path: string, content = "edited\n") {
      const { refusal, end } = await beginEdit(site.path(path));
      if (refusal !== undefined) return refusal;
      site.write({ [path]: content });
      await end();
    },
    async run(command: () => unknown) {
      const { end } = await beginCommand();
      await command();
      return end();
    },
  };
}

/** Who changed a path, the latest first. */
export async function authorsOf(client, path: string) {
  return (await client.ok("history", { path })).changes.map(({ agent, principal }) => agent ?? principal);
}
