import { access, constants } from "node:fs/promises";
import type { RequestHandler } from "express";
import { VERSION } from "../../base/installation.js";
import type { Store } from "../../base/store/store.js";
import type { Workspace } from "../../files/workspace/workspace.js";

/** Anyone may ask, so the answer names no path. */
export function health({ workspace, store }: { workspace: Workspace; store: Store }): RequestHandler {
  const canServe = async (): Promise<boolean> => {
    try {
      await Promise.all([access(workspace.root, constants.R_OK), access(store.folder, constants.W_OK)]);
      return store.metadata("root") !== undefined;
    } catch {
      return false;
    }
  };
  return async (_request, response) => {
    const isUp = await canServe();
    response.status(isUp ? 200 : 503).set("Cache-Control", "no-store");
    response.json({ status: isUp ? "ok" : "unavailable", version: VERSION });
  };
}
