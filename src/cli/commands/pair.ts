import type { Command } from "commander";
import { LIMITS } from "../../base/limits.js";
import { PairingCodes } from "../../server/auth/oauth/pairing-codes.js";
import { settingsOf, withServerState } from "../open.js";
import { print, remark } from "../terminal.js";

export function addPair(program: Command): void {
  program
    .command("pair")
    .description("print a fresh pairing code for the approval page")
    .action(() =>
      withServerState(settingsOf(program), ({ store, clock }) => {
        print(new PairingCodes(store, clock).create());
        remark(`Type it on the approval page. It works once, for ${LIMITS.approvalMinutes} minutes.`);
      }),
    );
}
