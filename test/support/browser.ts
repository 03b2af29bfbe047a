import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { onTestFinished, type TestContext } from "vitest";
import { findProgram } from "../../src/base/process/find-program.js";
import { atEndOfFile } from "./clean-up.js";

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const CHROMIUM = (await Promise.all(NAMES.map((name) => findProgram(name, process.env)))).find(Boolean);

export const PHONE: BrowserContextOptions = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

export function needsBrowser(context: Pick<TestContext, "skip">) {
  if (CHROMIUM === undefined) context.skip("Chromium is not installed");
}

let browser: Promise<Browser> | undefined;

function launch() {
  atEndOfFile(async () => {
    const launched = browser;
    browser = undefined;
    await (await launched)?.close();
  });
  return chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--no-proxy-server",
      "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
}

/**
 * A page with cookies of its own, closed when the test ends. One Chromium serves the whole test file. It can reach only
 * this machine: names under .test lead to loopback, and no other name resolves.
 *
 * `problems` collects script errors and what the content security policy blocked.
 */
export async function openPage(options: BrowserContextOptions = {}): Promise<Page & { problems: string[] }> {
  browser ??= launch();
  const context = await (await browser).newContext(options);
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) problems.push(message.text());
  });
  return Object.assign(page, { problems });
}
