import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:https";
import { type AddressInfo, connect, createServer } from "node:net";
import { vi } from "vitest";
import { cleanUp } from "./clean-up.js";
import { temporaryFolder } from "./folder.js";

/** A self-signed certificate for a name under .test. Needs openssl. */
export function certificateFor(host: string) {
  const folder = temporaryFolder();
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key.pem -out cert.pem -subj /CN=${host} -addext subjectAltName=DNS:${host}`;
  execFileSync("openssl", command.split(" "), { cwd: folder.root, stdio: "pipe" });
  return { folder, key: folder.read("key.pem"), cert: folder.read("cert.pem") };
}

export async function listenOnLoopback(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return (server.address() as AddressInfo).port;
}

async function freePort() {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), "close");
  return port;
}

/**
 * nginx with TLS at https://baton.test, as the least helpful proxy that users put in front: it buffers replies,
 * lets no event of a stream through, rewrites Host and does not say that the request came over TLS.
 */
export async function tlsProxy() {
  const { folder, cert } = certificateFor("baton.test");
  const port = await freePort();

  async function forwardTo(origin: string) {
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
    folder.write({
      "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
        http {
          access_log off; ${temporary.join(" ")}
          map $upstream_http_content_type $data_field { ~event-stream ':'; default 'data:'; }
          server {
            listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
            location / {
              proxy_pass ${origin}; proxy_buffering on; proxy_ignore_headers X-Accel-Buffering;
              sub_filter_types text/event-stream; sub_filter_once off; sub_filter 'data:' $data_field;
            }
          }
        }`,
    });
    const nginx = spawn("nginx", ["-p", folder.root, "-c", "nginx.conf", "-e", "stderr"], { stdio: ["ignore", 2, 2] });
    const ended = once(nginx, "close");
    cleanUp(() => (nginx.kill("SIGKILL"), ended));
    const knock = () => {
      const socket = connect(port, "127.0.0.1");
      return once(socket, "connect").finally(() => socket.destroy());
    };
    await vi.waitFor(knock, { timeout: 30_000 });
  }

  /** Trusts the proxy's certificate, and reaches nothing else. */
  async function fetchThrough(input: string | URL, init?: RequestInit) {
    const asked = new Request(input, init);
    const { host, pathname, search } = new URL(asked.url);
    if (host !== `baton.test:${port}`) throw new Error(`${asked.url} is not behind the proxy`);
    const body = Buffer.from(await asked.arrayBuffer());
    const headers = { ...Object.fromEntries(asked.headers), host };
    const target = { host: "127.0.0.1", port, servername: "baton.test", ca: cert, path: pathname + search };
    const [reply] = await once(request({ ...target, method: asked.method, headers }).end(body), "response");
    const content = Buffer.concat(await reply.toArray());
    return new Response(content.length > 0 ? content : null, { status: reply.statusCode, headers: reply.headers });
  }

  return { origin: `https://baton.test:${port}`, forwardTo, fetch: fetchThrough };
}
