import { startBaton } from "../../support/baton.js";
import type { TestClient } from "../../support/client.js";
import type { Files } from "../../support/folder.js";

export async function serve(files: Files = {}, env: Record<string, string> = {}) {
  const baton = await startBaton({ files, env });
  return { baton, client: await baton.connect() };
}

/** Every page of a call, by following `nextCursor`. */
export async function allPages(client: TestClient, tool: string, args: object) {
  const pages = [await client.ok(tool, args)];
  while (pages.at(-1).truncated) pages.push(await client.ok(tool, { ...args, cursor: pages.at(-1).nextCursor }));
  return pages;
}

export const pathsOf = (items: { path: string }[]) => items.map(({ path }) => path);

export const numberedLines = (amount: number, from = 1) =>
  Array.from({ length: amount }, (_, index) => `line ${from + index}\n`).join("");

export const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

/** One white pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
  "base64",
);
