import type { BrowserContextOptions } from "playwright-core";
import { expect } from "vitest";
import { openPage } from "../../support/browser.js";
import { type RawOptions, send } from "../../support/raw-http.js";
import { OWNER_TOKEN, type Site } from "../../support/site.js";

type Headers = RawOptions["headers"];

/** Both send the owner's token in a header, unless `headers` says otherwise. */
export const view = (site: Site, path: string, headers?: Headers) =>
  send(`${site.origin}/dashboard/api/${path}`, undefined, { method: "GET", headers });
export const act = (site: Site, name: string, args: unknown, headers?: Headers) =>
  send(`${site.origin}/dashboard/api/actions/${name}`, args, { headers });

/** The answer, and the headers that a browser would send from then on. */
export async function signIn(site: Site, proof: object, extra?: Headers) {
  const url = `${site.origin}/dashboard/api/sign-in`;
  const answer = await send(url, proof, { headers: { authorization: undefined, ...extra } });
  const cookie = answer.headers["set-cookie"]?.[0].split(";")[0];
  return { ...answer, browser: { authorization: undefined, cookie, "x-baton-key": answer.json.key } };
}

/** Chromium, signed in through the form. */
export async function openDashboard(origin: string, place = "", options?: BrowserContextOptions) {
  const page = await openPage(options);
  await page.goto(`${origin}/dashboard#${place}`);
  await page.getByLabel("Owner's token").fill(OWNER_TOKEN);
  await page.keyboard.press("Enter");
  await page.getByRole("switch", { name: "Pause" }).waitFor();
  return page;
}

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });
