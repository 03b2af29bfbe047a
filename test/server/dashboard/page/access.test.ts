import { beforeEach, expect, test } from "vitest";
import { startBaton } from "../../../support/baton.js";
import { needsBrowser } from "../../../support/browser.js";
import { SignIn, statusWith } from "../../../support/sign-in.js";
import { openDashboard } from "../owner.js";

beforeEach(needsBrowser);

test("revoking a grant ends its access token and its refresh token, and no other grant", async () => {
  const baton = await startBaton();
  const client = new SignIn(baton);
  const revoked = await client.complete({}, { name: "claude" });
  const kept = await new SignIn(baton).complete({}, { name: "other" });
  expect(await statusWith(baton, revoked.access_token)).toBe(200);
  const page = await openDashboard(baton.origin, "access");

  await page.getByRole("button", { name: "Revoke claude" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke claude" }).waitFor({ state: "detached" });
  expect(await statusWith(baton, revoked.access_token)).toBe(401);
  expect((await client.refresh(revoked.refresh_token)).json.error).toBe("invalid_grant");
  expect(await statusWith(baton, kept.access_token)).toBe(200);
});
