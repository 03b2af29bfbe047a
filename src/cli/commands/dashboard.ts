import type { Command } from "commander";
import { OWNER } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { SignIns } from "../../server/dashboard/sign-ins.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { settingsOf, withBaton, withServerState } from "../open.js";
import { print, remark } from "../terminal.js";
import type { ServerCore } from "../wiring/core.js";
import { lastAddress } from "../wiring/last-address.js";
import type { Server } from "../wiring/server.js";

export function addDashboard(program: Command): void {
  const dashboard = program
    .command("dashboard")
    .description("print a link that signs one browser in to the dashboard")
    .option("--resume", "end a pause instead, where no dashboard is being served")
    .action(({ resume }: { resume?: boolean }) =>
      resume ? withBaton(dashboard, endPause) : withServerState(settingsOf(dashboard), printLink),
    );
}

function printLink(core: ServerCore): void {
  const address = lastAddress(core.store);
  if (address === undefined) {
    throw new BatonError("UNAVAILABLE", "This workspace has not been served over HTTP yet.", "Start Baton first.");
  }
  print(new SignIns(core).createLink(address.outside ?? address.local));
  remark(`Open it in a browser. It works once, for ${LIMITS.dashboardLinkMinutes} minutes.`);
}

async function endPause(baton: Server): Promise<void> {
  const { pauseAction } = await import("../../server/dashboard/actions.js");
  const entry = new CatalogueEntry(pauseAction);
  print((await baton.pipeline.invoke(entry, { paused: false }, { caller: { principal: OWNER } })).text);
}
