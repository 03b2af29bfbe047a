import { stat } from "node:fs/promises";
import * as z from "zod";
import { invalid } from "../../base/errors.js";
import type { LanguageServers } from "../../execution/code/servers/servers.js";
import { flag, pathArgument } from "../arguments.js";
import type { ToolContext } from "../tool.js";

/** How every tool that is about one symbol names it. */
export const target = {
  symbol: z.string().optional().describe("As qualified as needed: total, Cart.total, shop.Cart.add(String, int)"),
  path: pathArgument.optional().describe("With line, in place of symbol. With symbol, narrows it"),
  line: z.int().min(1).optional(),
  column: z.int().min(1).optional(),
};

export const excludeTests = flag.describe("Leave out what lies in test files");

/** The files that a call is about: those at or below a path, or just the uncommitted ones among them. */
export async function filesMeant(
  servers: LanguageServers,
  { path = ".", changed }: { path?: string | undefined; changed: boolean },
  { workspace, search, git, call }: ToolContext,
): Promise<string[]> {
  const place = await workspace.resolve(path, "read");
  const { files } = await search.files({ workspace, path: place, signal: call.signal });
  const isBuildFile = servers.all.some(({ language }) => language.isBuildFile(place.realRelative));
  if (!isBuildFile && (await stat(place.real)).isFile()) servers.demandServerOf(place);
  if (!changed) return files;
  if ((await git.rootKind()) === "none") {
    throw invalid("There is no git repository to tell what changed.", "Give a path instead.");
  }
  const status = await (await git.open(call, { path: place })).status();
  const uncommitted = new Set(status.files.map((file) => file.path));
  return files.filter((file) => uncommitted.has(file));
}
