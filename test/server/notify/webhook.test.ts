import { expect, test, vi } from "vitest";
import { deliver, type Notification, type Webhook } from "../../../src/server/notify/webhook.js";
import { cleanUp } from "../../support/clean-up.js";
import { findings } from "../../support/doctor.js";
import { Site } from "../../support/site.js";
import { startReceiver } from "./receiver.js";

const link = "https://baton.test/dashboard";
const MARKUP = "<!channel> *now* & <https://other.test|the dashboard>";
const SAMPLE = { title: "Baton: shop", lines: [`${MARKUP}\r\nT9 is\u202e done.\u001b`, "日本語 🙂"], link };
const TEXT = `${MARKUP} T9 is done. \n日本語 🙂`;

async function posted(format: Webhook["format"], notification: Notification, credentials = "") {
  const { url, requests } = await startReceiver();
  expect(await deliver({ url: url.replace("//", `//${credentials}`), format }, notification)).toBeUndefined();
  return requests[0]!;
}

test("ntfy gets the lines as plain text, and a title that fits in a header", async () => {
  expect(await posted("ntfy", SAMPLE)).toMatchObject({
    url: "/SECRET-topic",
    headers: { title: "Baton: shop", click: link, "content-type": "text/plain; charset=utf-8" },
    body: TEXT,
  });
  const { headers } = await posted("ntfy", { title: "café", lines: ["a"] });
  expect([headers.title, headers.click]).toEqual(["=?UTF-8?B?Y2Fmw6k=?=", undefined]);
});

test("Slack gets no mention, labelled link, formatting or preview", async () => {
  expect(JSON.parse((await posted("slack", SAMPLE)).body)).toEqual({
    text: `Baton: shop\n&lt;!channel&gt; *now* &amp; &lt;https://other.test|the dashboard&gt; T9 is done. \n日本語 🙂\n${link}`,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  });
});

test("json has the title, the text and the link", async () => {
  const { headers, body } = await posted("json", SAMPLE);
  expect(headers["content-type"]).toBe("application/json");
  expect(JSON.parse(body)).toEqual({ title: "Baton: shop", text: TEXT, link });
});

test.each(["a", "語", "🙂"])("many long lines of %s are cut and counted, within ntfy's limit", async (letter) => {
  const { body } = await posted("ntfy", { title: "Baton", lines: Array(500).fill(`.${letter.repeat(5_000)}`) });
  expect(Buffer.byteLength(body)).toBeLessThan(4_096);
  const shown = body.split("\n");
  expect(shown.pop()).toBe(`And ${500 - shown.length} more.`);
  expect(shown[0]).toMatch(new RegExp(`^\\.${letter}+…$`, "u"));
});

test.each([
  ["me:p%40ss@", "me:p@ss"],
  [":tk_token@", ":tk_token"],
])("%s in the address is sent as Basic credentials", async (given, meant) => {
  expect((await posted("ntfy", SAMPLE, given)).headers.authorization).toBe(`Basic ${btoa(meant)}`);
});

test("a try ends when no answer comes", async () => {
  const { url } = await startReceiver("hang");
  cleanUp(() => vi.useRealTimers());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const delivery = deliver({ url, format: "ntfy" }, SAMPLE);
  vi.advanceTimersByTime(10_000);
  expect(await delivery).toEqual({ reason: "no answer came in 10 s", retryable: true });
});

test.each([
  [200, "ok", "Sent a test message"],
  [307, "fail", "a redirect (307), which is not followed"],
  [403, "fail", "the answer was 403"],
  ["reset", "fail", "ECONNRESET"],
] as const)("doctor sends one test message, and reports the answer %s", async (answer, status, detail) => {
  const { url, bodies } = await startReceiver(answer);
  const found = await findings(new Site(), { NOTIFY_URL: url });
  expect(found.Notifications).toMatchObject({ status, detail: expect.stringContaining(detail) });
  expect(bodies()).toEqual(["This is a test from baton doctor."]);
  expect(JSON.stringify(found)).not.toContain("SECRET");
});
