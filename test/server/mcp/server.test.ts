import { describe, expect, test } from "vitest";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { connectOverStdio, ERAS } from "../../support/client.js";
import { Site } from "../../support/site.js";

describe.each(ERAS)("a client of %i", (era) => {
  test("learns the workflow from instructions that fit in 2 KB", async () => {
    const client = await (await startBaton()).connect({ era, role: "builder" });
    expect(client.sdk.getInstructions()).toContain("requestId");
    expect(Buffer.byteLength(client.sdk.getInstructions())).toBeLessThan(2048);
  });

  test("is offered the same tools over HTTP and stdio", async () => {
    const overHttp = await (await spawnBaton()).connect({ era });
    const site = new Site();
    const server = { command: process.execPath, args: site.nodeArguments("--stdio"), env: site.env };
    const overStdio = await connectOverStdio(server, era);
    expect((await overStdio.sdk.listTools()).tools).toEqual((await overHttp.sdk.listTools()).tools);
  });
});
