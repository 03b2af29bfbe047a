import { access, constants } from "node:fs/promises";
import type { RequestHandler } from "express";
import { isFull } from "../../base/disk-space.js";
import { BatonError, messageOf } from "../../base/errors.js";
import { VERSION } from "../../base/installation.js";
import type { Store } from "../../base/store/store.js";
import { systemCode } from "../../base/system-errors.js";
import { checkMount } from "../../files/workspace/presence.js";
import type { ProjectDirectory } from "../../base/project-rights.js";
import type { Project } from "../../project/project.js";

export interface HealthParts {
  /** The first project, on whose folders `/health` reports. */
  readonly project: Project;
  readonly projects: ProjectDirectory;
  readonly store: Store;
}

/**
 * 503 means that no call can be served. A server that can still read answers 200, since a failed probe would cut it
 * off or restart it, which frees no space. Anyone may ask, so the answer names no path.
 */
export function health(parts: HealthParts): RequestHandler {
  return async (_request, response) => {
    const noCalls = await whyNoCalls(parts);
    const servesOthers = noCalls !== undefined && parts.store.fate() === undefined && parts.projects.all().length > 1;
    const outage = servesOthers ? undefined : noCalls;
    const noWrites = noCalls ?? (await whyNoWrites(parts));
    const reason = noWrites ?? (await whichMountIsAway(parts));
    const status = outage !== undefined ? "unavailable" : reason !== undefined ? "degraded" : "ok";
    response.locals.refusalReason = outage;
    response.status(outage === undefined ? 200 : 503).set("Cache-Control", "no-store");
    response.json({
      status,
      version: VERSION,
      ...(reason !== undefined && { writable: noWrites === undefined, reason }),
    });
  };
}

async function whyNoCalls({ project, store }: HealthParts): Promise<string | undefined> {
  const { presence, workspace } = project.workingCopy;
  try {
    store.checkPresent();
    await presence.checkForWriting();
    await Promise.all([access(workspace.root, constants.R_OK), access(store.folder, constants.W_OK)]);
    return undefined;
  } catch (error) {
    return error instanceof BatonError ? error.message : "The root cannot be read, or the store cannot be used.";
  }
}

async function whyNoWrites({ project, store }: HealthParts): Promise<string | undefined> {
  if (await isFull(store.folder)) return "The disk that holds Baton's state is full.";
  const { root, others } = project.workingCopy.workspace.mounts;
  for (const { name, real } of [root, ...others].filter(({ readOnly }) => !readOnly)) {
    const disk = name === "" ? "The workspace's disk" : `The disk of the mount ${name}`;
    if (await isFull(real)) return `${disk} is full.`;
    if ((await access(real, constants.W_OK).catch(systemCode)) === "EROFS") return `${disk} is read-only.`;
  }
  return undefined;
}

async function whichMountIsAway({ project }: HealthParts): Promise<string | undefined> {
  return Promise.all(project.workingCopy.workspace.mounts.others.map(checkMount)).then(() => undefined, messageOf);
}
