import { VERSION } from "../../base/installation.js";
import { listSome } from "../../base/wording.js";
import { CONNECTORS_MENU, ON_A_TEAM_PLAN } from "../connect/recipes.js";
import { columns, ownCommand } from "../terminal.js";
import { describeTunnel } from "../tunnel/state.js";
import type { Tunnel } from "../tunnel/tunnel.js";
import type { HttpServer } from "../wiring/http.js";
import type { Server } from "../wiring/server.js";
import { projectCheckWarnings } from "./project-check.js";

export interface BannerOptions {
  readonly noAuth: boolean;
  readonly tunnel: Tunnel | undefined;
  /** Beyond those of the working copy. */
  readonly warnings: readonly string[];
}

/** What a user needs in order to connect. */
export function banner(baton: Server, server: HttpServer, { noAuth, tunnel, warnings }: BannerOptions): string {
  const { settings } = baton;
  const { workspace } = baton.project.workingCopy;
  const { origin, local, outside } = server.address;
  const command = ownCommand();
  const projects = baton.list.all().map(({ name }) => name);
  const rows = [
    ["Address", `${origin}/mcp`],
    ["Token", noAuth ? "none needed (--no-auth): any program on this machine can connect" : tokenHint(baton, server)],
    ...(outside === undefined ? [] : [["On this machine", `${local}/mcp`]]),
    ...(tunnel?.state === undefined ? [] : [["Tunnel", describeTunnel(tunnel.state).summary]]),
    ...server.banner(),
    ...(projects.length > 1 ? [["Projects", listSome(projects, 20)]] : []),
    ["Tools", settings.toolsets.join(", ") + (settings.readOnly ? " (read-only)" : "")],
    ...(baton.project.projectCheck.command === undefined ? [] : [["Check", baton.project.projectCheck.command]]),
  ];
  const ways = [
    ...(outside === undefined
      ? [["claude.ai", "start Baton with --tunnel"]]
      : [
          ["claude.ai", `${CONNECTORS_MENU} > Add custom connector, then paste the address.`],
          ["", ON_A_TEAM_PLAN],
        ]),
    ["Claude Code", `${command} connect claude-code --install`],
    ["Other clients", `${command} connect`],
  ];
  return [
    `Baton ${VERSION} is serving ${workspace.root}`,
    columns(rows, "  "),
    `To connect:\n${columns(ways, "  ")}`,
    ...(tunnel?.notes ?? []),
    ...[...baton.project.workingCopy.warnings, ...projectCheckWarnings(baton), ...warnings].map(
      (warning) => `Warning: ${warning}`,
    ),
  ].join("\n\n");
}

/** A token is shown to a person at a terminal, and never written to what may be a log. */
function tokenHint({ settings }: Server, server: HttpServer): string {
  if (settings.ownerToken !== undefined) return "the value of AUTH_TOKEN";
  return process.stdout.isTTY ? server.tokens.ownerSecret() : `run \`${ownCommand()} token owner\` to see it`;
}
