import * as z from "zod";
import { count, listSome, showName } from "../../base/wording.js";
import { type ServerStatus, statusOf } from "../../execution/code/status.js";
import { defineTool, READS } from "../tool.js";

const SHOWN_PROJECTS = 100;

function show({ language, state, files, projects, progress = [], problems, install, crashes }: ServerStatus): string {
  const details = [
    projects && `Projects: ${listSome(projects.map(showName), SHOWN_PROJECTS)}`,
    ...progress,
    ...problems,
    install && `To install it: ${install}`,
    crashes > 0 && `Started again after ${count(crashes, "crash", "crashes")}`,
  ];
  return [`${language}: ${state}, ${count(files, "source file")}`, ...details].filter(Boolean).join("\n  ");
}

export const codeStatus = defineTool({
  name: "code_status",
  title: "Language servers",
  description: "Each language server's state, projects and indexing progress. A stopped one starts on first use.",
  returns:
    "`trusted`, `offline`, `sandboxed`, and `servers`, each `{language, state, files, projects?, progress?, " +
    "problems, install?, crashes}`. `state` is `missing`, `stopped`, `indexing`, `ready`, `crashed` or `failed`.",
  needs: "reader",
  hints: READS,
  input: z.object({}),
  async run(_args, { call, service }) {
    const servers = service("languageServers");
    const { settings, sandbox } = servers.parts;
    const modes = { trusted: settings.trustWorkspace, offline: settings.codeOffline, sandboxed: sandbox.confines };
    const statuses = await statusOf(servers, call.signal);
    const summary = [
      `The workspace is ${modes.trusted ? "" : "not "}trusted.`,
      `Servers run ${modes.sandboxed ? "in the" : "with no"} sandbox, ${modes.offline ? "offline" : "and builds may use the network"}.`,
    ];
    return {
      data: { ...modes, servers: statuses },
      text: [...statuses.map(show), summary.join(" ")].join("\n"),
    };
  },
});
