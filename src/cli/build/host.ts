import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exists } from "../../base/host-files.js";
import { homeOf } from "../../base/process/environment.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { searchPathOutside } from "../../files/workspace/search-path.js";
import { amongNeighbours } from "../projects/neighbours.js";
import { userStateFolder, worktreeFolderOf } from "../state/location.js";
import type { Server } from "../wiring/server.js";
import type { BuildHost } from "./client.js";

const OWN_SECRETS = /^(AUTH_TOKEN|TUNNEL_TOKEN|NOTIFY_URL)$/i;
/** Where programs keep their user's credentials. A run could copy one into its worktree, where a planner reads it. */
const CREDENTIALS_IN_HOME = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".kube",
  ".docker",
  ".netrc",
  ".git-credentials",
  ".config/gh",
  ".config/gcloud",
];

export async function hostOf(baton: Server): Promise<BuildHost> {
  const { list, project } = baton;
  const { workspace } = project.workingCopy;
  const { settings, neighbours } = amongNeighbours({ ...baton, workspace }, list);
  const { hostEnvironment, settingsFiles, runVariables } = settings;
  const { root, mounts, protection } = workspace;
  const kept = Object.entries(hostEnvironment).filter(([name]) => !OWN_SECRETS.test(name) && !/^PATH$/i.test(name));
  const inRoot = (await readdir(root)).filter((name) =>
    ["secret", "protected"].includes(protection.closureOf(name) ?? ""),
  );
  const secrets = inRoot.map((name) => join(root, name));
  for (const path of CREDENTIALS_IN_HOME.map((name) => join(homeOf(hostEnvironment), name)))
    if (await exists(path)) secrets.push(path);
  // A client cannot be denied a folder around one that it works in.
  const needed = [root, worktreeFolderOf(settings, root), tmpdir()];
  const foreign = neighbours().filter((path) => existsSync(path) && !needed.some((own) => segmentsBelow(path, own)));
  return {
    root,
    environment: { ...Object.fromEntries(kept), PATH: searchPathOutside(mounts, hostEnvironment) },
    passedVariables: runVariables,
    closedPaths: [
      ...new Set([project.store.folder, userStateFolder(hostEnvironment), ...settingsFiles, ...foreign, ...secrets]),
    ],
  };
}
