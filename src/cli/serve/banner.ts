import { VERSION } from "../../base/installation.js";
import { columns, ownCommand } from "../terminal.js";
import type { HttpServer } from "../wiring/http.js";
import type { Server } from "../wiring/server.js";

/** What a user needs in order to connect. */
export function banner(baton: Server, server: HttpServer, noAuth: boolean, notes: readonly string[] = []): string {
  const { settings } = baton;
  const { workspace } = baton.project.workingCopy;
  const { origin, local, outside } = server.address;
  const command = ownCommand();
  const rows = [
    ["Address", `${origin}/mcp`],
    ["Token", noAuth ? "none needed (--no-auth): any program on this machine can connect" : tokenHint(baton, server)],
    ...(outside === undefined ? [] : [["On this machine", `${local}/mcp`]]),
    ...server.banner(),
    ["Tools", settings.toolsets.join(", ") + (settings.readOnly ? " (read-only)" : "")],
  ];
  const ways = [
    outside === undefined
      ? ["claude.ai", "start Baton with --tunnel"]
      : ["claude.ai", "Settings > Connectors > Add custom connector, then paste the address"],
    // A quick tunnel's address will change, so a client that can do without it should.
    ["Claude Code", `claude mcp add --transport http baton ${settings.publicUrl ?? local}/mcp`],
    ["Other clients", `${command} connect`],
  ];
  return [
    `Baton ${VERSION} is serving ${workspace.root}`,
    columns(rows, "  "),
    `To connect:\n${columns(ways, "  ")}`,
    ...notes,
    ...baton.project.workingCopy.warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n\n");
}

/** A token is shown to a person at a terminal, and never written to what may be a log. */
function tokenHint({ settings }: Server, server: HttpServer): string {
  if (settings.ownerToken !== undefined) return "the value of AUTH_TOKEN";
  return process.stdout.isTTY ? server.tokens.ownerSecret() : `run \`${ownCommand()} token owner\` to see it`;
}
