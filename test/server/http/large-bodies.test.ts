import { request } from "node:http";
import { afterEach, expect, test, vi } from "vitest";
import * as z from "zod";
import { LIMITS } from "../../../src/base/limits.js";
import { heldTool, serveTools } from "../../support/own-tools.js";
import { rpc, send } from "../../support/raw-http.js";
import { OWNER_TOKEN } from "../../support/site.js";

const LARGE = rpc("tools/call", { name: "hold", arguments: { text: "x".repeat(0.6 * LIMITS.requestBytes) } });

async function serveHolding() {
  const { tool, calls } = heldTool("hold", { input: z.object({ text: z.string() }) });
  const { url } = await serveTools([tool]);
  const started = (amount: number) => expect.poll(() => calls.length, { timeout: 20_000 }).toBe(amount);
  return { url, calls, started };
}

afterEach(() => void vi.restoreAllMocks());

test("a large request waits for the one before it, and small ones do not", async () => {
  const { url, calls, started } = await serveHolding();
  const answers = [send(url, LARGE), send(url, LARGE)];
  await started(1);
  for (let small = 0; small < 50; small++) expect((await send(url, rpc("ping"))).status).toBe(200);
  expect(calls).toHaveLength(1);
  calls[0].finish("first");
  await started(2);
  calls[1].finish("second");
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 200]);
});

test("a request that only announces a large body does not join the queue", async () => {
  const { url, calls, started } = await serveHolding();
  const headers = {
    authorization: `Bearer ${OWNER_TOKEN}`,
    "content-type": "application/json",
    "content-length": LIMITS.requestBytes,
  };
  const halfSent = request(url, { method: "POST", headers }).on("error", () => {});
  await new Promise((resolve) => halfSent.write("{", resolve));
  const answer = send(url, LARGE);
  await started(1);
  calls[0].finish("done");
  expect((await answer).status).toBe(200);
  halfSent.destroy();
});

test("one that waits too long gets 429, and a client that leaves frees its place", async () => {
  const { url, calls, started } = await serveHolding();
  const leaving = new AbortController();
  const first = send(url, LARGE, { signal: leaving.signal }).catch(() => "left");
  await started(1);
  vi.spyOn(LIMITS, "largeRequestWaitSeconds", "get").mockReturnValueOnce(0.01 as never);
  expect(await send(url, LARGE)).toMatchObject({ status: 429, headers: { "retry-after": "5" } });

  leaving.abort();
  expect(await first).toBe("left");
  const last = send(url, LARGE);
  await started(2);
  calls[1].finish("done");
  expect((await last).status).toBe(200);
});
