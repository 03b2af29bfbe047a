import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { isLiving } from "../../base/process/start-program.js";
import { systemCode } from "../../base/system-errors.js";

const MARKER = /^baton-(\d+)-\w+$/;

/**
 * Keeps a `.git` in a root that has none for as long as a program runs, so that the sandbox has something to make
 * read-only. Without it a program could plant a repository, hooks and all. Git ignores a `.git` with no HEAD.
 *
 * Removing the folder would lift that guard in every sandbox, including those of another toolset or Baton process. So
 * each holder keeps a marker file in the folder, and only the last removes the folder. Returns the release function.
 */
export function reserveGitFolder(root: string): () => void {
  const folder = join(root, ".git");
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) {
    throw new BatonError(
      "UNAVAILABLE",
      "The root's .git is a link, which the sandbox cannot make read-only.",
      "Ask the owner to replace it by a file that holds `gitdir: ` and the link's target.",
    );
  }
  if (stats !== undefined && !(stats.isDirectory() && isStandIn(folder))) return () => {};
  const marker = join(folder, shortId(`baton-${process.pid}`));
  writeMarker(folder, marker);
  return () => release(folder, marker);
}

function isStandIn(folder: string): boolean {
  try {
    return readdirSync(folder).every((name) => MARKER.test(name));
  } catch (error) {
    return systemCode(error) === "ENOENT";
  }
}

function writeMarker(folder: string, marker: string): void {
  mkdirSync(folder, { recursive: true });
  try {
    writeFileSync(marker, "");
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
    // Another process removed the folder in between.
    writeMarker(folder, marker);
  }
}

function release(folder: string, marker: string): void {
  try {
    rmSync(marker, { force: true });
    for (const name of readdirSync(folder)) {
      const pid = MARKER.exec(name)?.[1];
      if (pid !== undefined && !isLiving(Number(pid))) rmSync(join(folder, name), { force: true });
    }
    rmdirSync(folder);
  } catch {
    // Another holder needs the folder, or it has become a real repository.
  }
}
