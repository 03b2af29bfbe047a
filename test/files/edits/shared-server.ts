import { beforeAll, expect } from "vitest";
import { type LocalBaton, startBaton } from "../../support/baton.js";
import type { TestClient } from "../../support/client.js";

export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
export const latin1 = (text: string) => Buffer.from(text, "latin1");

/** One server for a file of tests, and ways to try a call on a new file of its own. */
export function sharedServer(env: Record<string, string> = {}) {
  let made = 0;
  const server = {
    baton: undefined as unknown as LocalBaton,
    client: undefined as unknown as TestClient,

    file(content: string | Uint8Array, name = "f.txt") {
      const path = `case${++made}/${name}`;
      server.baton.write({ [path]: content });
      return path;
    },

    /** The reply to a call on one file, with what the file then holds. */
    async change(content: string | Uint8Array, tool: string, args: (path: string) => object, name?: string) {
      const path = server.file(content, name);
      const reply = await server.client.ok(tool, args(path));
      return {
        ...reply,
        notes: reply.notes?.join("\n") ?? "",
        text: server.baton.read(path),
        bytes: server.baton.bytes(path),
      };
    },

    /** The error of a call, which must leave the file as it was. */
    async refusal(content: string | Uint8Array, tool: string, args: (path: string) => object, name?: string) {
      const path = server.file(content, name);
      const error = await server.client.fails(tool, args(path));
      expect(server.baton.bytes(path).equals(Buffer.from(content))).toBe(true);
      return error;
    },
  };
  beforeAll(async () => {
    server.baton = await startBaton({ env });
    server.client = await server.baton.connect();
  });
  return server;
}

export const withPath = (args: object) => (path: string) => ({ path, ...args });
export const editsOn =
  (...edits: object[]) =>
  (path: string) => ({ edits: edits.map((edit) => ({ path, ...edit })) });
