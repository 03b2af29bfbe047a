import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { exists } from "../../base/host-files.js";
import { searchPathOutside } from "../../files/workspace/search-path.js";
import { homeOf } from "../connect/setups.js";
import { neighboursOf } from "../projects/neighbours.js";
import { userStateFolder } from "../state/location.js";
import type { Server } from "../wiring/server.js";
import type { BuildSite } from "./client.js";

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

export async function siteOf({ settings, list, project }: Server): Promise<BuildSite> {
  const { hostEnvironment, settingsFiles, runVariables } = settings;
  const { root, mounts, protection } = project.workingCopy.workspace;
  const kept = Object.entries(hostEnvironment).filter(([name]) => !OWN_SECRETS.test(name) && !/^PATH$/i.test(name));
  const inRoot = (await readdir(root)).filter((name) =>
    ["secret", "protected"].includes(protection.closureOf(name) ?? ""),
  );
  const secrets = inRoot.map((name) => join(root, name));
  for (const path of CREDENTIALS_IN_HOME.map((name) => join(homeOf(hostEnvironment), name)))
    if (await exists(path)) secrets.push(path);
  return {
    root,
    environment: { ...Object.fromEntries(kept), PATH: searchPathOutside(mounts, hostEnvironment) },
    passedVariables: runVariables,
    closedPaths: [
      ...new Set([
        project.store.folder,
        userStateFolder(hostEnvironment),
        ...settingsFiles,
        ...neighboursOf(list, root),
        ...secrets,
      ]),
    ],
  };
}
