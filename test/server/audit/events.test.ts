import { expect, test } from "vitest";
import { PairingCodes } from "../../../src/server/auth/oauth/pairing-codes.js";
import { SignIns } from "../../../src/server/dashboard/sign-ins.js";
import { startBaton } from "../../support/baton.js";
import { CALLBACK, SignIn } from "../../support/sign-in.js";
import { OWNER_TOKEN } from "../../support/site.js";
import { act, signIn } from "../dashboard/owner.js";
import { auditLines } from "./lines.js";

/** Whole lines are compared, so that a field with a secret in it would show. */
const timed = (events: object[]) => events.map((event) => ({ time: expect.stringMatching(/^\d{4}-.*Z$/), ...event }));

test("commands that change who gets in, or what is kept, are recorded", async () => {
  const baton = await startBaton({ env: { AUTH_TOKEN: undefined } });
  await (await baton.connect()).ok("write_file", { path: "a.txt", content: "a" });
  const folder = baton.outside.path("backup");
  await baton.command("token", "create", " ci ", "--role", "builder", "--paths", "./src", "--expires", "1d");
  await baton.command("token", "revoke", "ci");
  await baton.command("token", "revoke", "ci");
  await baton.command("token", "owner", "--rotate");
  await baton.command("history", "purge", "a.txt", "--all");
  await baton.command("backup", folder);
  expect(auditLines(baton.stateFolder, "events")).toEqual(
    timed([
      { event: "token_created", name: "ci", role: "builder", paths: ["src"], expires: expect.stringMatching(/Z$/) },
      { event: "revoked", name: "ci", ended: 1, by: "owner" },
      { event: "owner_token_replaced", ended: 0 },
      { event: "history_purged", path: "a.txt", changes: 1, by: "owner" },
      { event: "backup_made", folder },
    ]),
  );
});

test("approvals, the end of a grant and sign-ins to the dashboard are recorded", async () => {
  const baton = await startBaton();
  const flow = new SignIn(baton);
  const issued = await flow.complete({}, { secret: new PairingCodes(baton.inside.store, baton.clock).create() });
  await flow.post("/oauth/revoke", { token: issued.refresh_token });
  await flow.open();
  const code = await flow.approve({ secret: await baton.token({ name: "mate", role: "reader", paths: ["docs"] }) });
  await flow.redeem(code);
  await flow.redeem(code);
  await signIn(baton, { token: OWNER_TOKEN });
  await signIn(baton, { code: new SignIns(baton.inside).createLink("").split("#code=")[1] });
  const { browser } = await signIn(baton, { token: await baton.token({ name: "laptop", role: "owner" }) });
  await act(baton, "revoke", { name: "mate" }, browser);
  await baton.stop();

  const [address, client] = ["127.0.0.1", "Test client"];
  const approved = { event: "client_approved", client, redirect: CALLBACK, address };
  expect(auditLines(baton.stateFolder, "events")).toEqual(
    timed([
      { ...approved, name: "claude", role: "builder", by: "owner", proof: "pairing code" },
      { event: "grant_ended", name: "claude", client, reason: "signed out" },
      { ...approved, name: "mate", role: "reader", paths: ["docs"], by: "mate", proof: "token" },
      { event: "grant_ended", name: "mate", client, reason: "replayed" },
      { event: "dashboard_sign_in", by: "owner", proof: "token", address },
      { event: "dashboard_sign_in", by: "owner", proof: "link", address },
      { event: "dashboard_sign_in", by: "laptop", proof: "token", address },
      { event: "revoked", name: "mate", ended: 1, by: "laptop" },
    ]),
  );
});
