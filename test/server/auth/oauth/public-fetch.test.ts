import { createServer } from "node:https";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { fetchPublic, isPublicAddress } from "../../../../src/server/auth/oauth/public-fetch.js";
import { needs } from "../../../support/programs.js";
import { certificateFor, listenOnLoopback } from "../../../support/tls.js";

test("tells public addresses from all others", () => {
  const others = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.168.1.1
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:7f00:1 ::7f00:1 64:ff9b::a00:1 2002:a00:1::
    2001::1 2001:db8::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 ff02::1 localhost 1.2.3`;
  expect(others.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  const open = ["9.255.255.255", "100.128.0.1", "172.15.255.255", "172.32.0.1", "223.255.255.255", "2600::1"];
  expect(open.filter(isPublicAddress)).toEqual(open);
});

// Every name here resolves to this test's own server, so that even a broken guard reaches nothing else.
describe("a fetch", () => {
  const at = (...addresses: string[]) =>
    vi.fn(async () => addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 })));
  let port: number;
  let ca: string;
  let connections: number;
  beforeEach(async (context) => {
    needs(context, "openssl");
    const { key, cert } = certificateFor("client.test");
    const server = createServer({ key, cert }, ({ url }, reply) => {
      if (url === "/moved") reply.writeHead(302, { location: "/" }).end();
      else if (url !== "/silent") reply.end(url === "/large" ? "x".repeat(100_000) : "{}");
    });
    [ca, connections] = [cert, 0];
    port = await listenOnLoopback(server.on("connection", () => connections++));
  });
  const get = (path: string, network = {}, signal?: AbortSignal) =>
    fetchPublic(new URL(path, `https://client.test:${port}`), signal, {
      resolve: at("127.0.0.1"),
      mayReach: (address) => address === "127.0.0.1",
      ca,
      ...network,
    });

  test("connects to the address that it checked, with no second look-up", async () => {
    const resolve = at("127.0.0.1");
    expect(await (await get("/", { resolve })).json()).toEqual({});
    expect(resolve).toHaveBeenCalledOnce();
  });

  test.each(["client.test", "127.0.0.1", "127.1", "2130706433", "0x7f000001", "[::ffff:127.0.0.1]"])(
    "opens no connection to loopback written as %s",
    async (host) => {
      await expect(get(`https://${host}:${port}/`, { mayReach: isPublicAddress })).rejects.toThrow("not a public");
      expect(connections).toBe(0);
    },
  );

  test("is refused when just one of a name's addresses is private", async () => {
    await expect(get("/", { resolve: at("127.0.0.1", "::ffff:127.0.0.1") })).rejects.toThrow("not a public");
    expect(connections).toBe(0);
  });

  test("takes no redirect, plain HTTP, unknown certificate, large body or endless wait", async () => {
    await expect(get("/moved")).rejects.toThrow("status 302");
    await expect(get(`http://client.test:${port}/`)).rejects.toThrow("https");
    await expect(get("/", { ca: undefined })).rejects.toThrow("certificate");
    await expect(get("/large")).rejects.toThrow("more than");
    await expect(get("/silent", {}, AbortSignal.timeout(50))).rejects.toThrow("aborted");
  });
});
