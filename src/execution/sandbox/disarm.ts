import { lstat, readdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join, normalize, resolve } from "node:path";
import { shortId } from "../../base/ids.js";
import { unlessMissing } from "../../base/system-errors.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { openExactly, pathOfHandle, readGitFile } from "./open-exactly.js";

/** Each leads git to hooks, settings or commands that are kept elsewhere. */
const REDIRECTS = ["commondir", "modules", "worktrees", "rebase-merge"];
/** What `git init` and `git clone` write, by section. None of it names a program. */
const PLAIN_SETTINGS = new Map([
  ["core", /^(repositoryformatversion|filemode|bare|logallrefupdates|symlinks|ignorecase|precomposeunicode)$/],
  ["extensions", /^(objectformat|refstorage)$/],
  ["remote", /^(url|fetch|tagopt)$/],
  ["branch", /^(remote|merge)$/],
  ["user", /^(name|email)$/],
]);
const SECTION = /^\[(\w+)(?: "[^"\\]*")?\]$/;
/** A backslash could continue the line, and `::` in an address names a helper program. */
const SETTING = /^(\w+) = (?!.*::)[^\\]*$/;

/**
 * Renames whatever could make git run code in a repository, and gives the new paths. Nothing is deleted.
 * @param guarded The `.git` folders that no program could write. A worktree or submodule of one is harmless.
 */
export async function disarm(dotGit: string, guarded: readonly string[]): Promise<string[]> {
  const stats = await lstat(dotGit);
  if (stats.isDirectory()) return disarmFolder(dotGit);
  const target = /^gitdir: (.+)\n?$/.exec((await readGitFile(dotGit)) ?? "")?.[1];
  // A second hard link, or a detour through a folder that later becomes a link, could redirect the gitdir file.
  const isFixed = target !== undefined && normalize(target) === target && stats.nlink === 1;
  const homes = guarded.flatMap((folder) => [join(folder, "worktrees"), join(folder, "modules")]);
  if (isFixed && homes.some((home) => segmentsBelow(home, resolve(dirname(dotGit), target)))) return [];
  return inOpenFolder(dirname(dotGit), async (folder) => [await setAside(folder, basename(dotGit))]);
}

function disarmFolder(dotGit: string): Promise<string[]> {
  return inOpenFolder(dotGit, async (folder) => {
    const present = await readdir(folder);
    const armed = REDIRECTS.filter((name) => present.includes(name));
    if (await hasHooks(join(folder, "hooks"))) armed.push("hooks");

    const config = await readGitFile(join(dotGit, "config"));
    const plain = plainSettingsOf(config ?? "");
    const stats = await unlessMissing(lstat(join(folder, "config")));
    if (stats !== undefined && (plain !== config || stats.nlink > 1)) armed.push("config");

    const renamed = await Promise.all(armed.map((name) => setAside(folder, name)));
    if (armed.includes("config")) await writeFile(join(folder, "config"), plain, { flag: "wx" });
    return renamed;
  });
}

async function hasHooks(hooks: string): Promise<boolean> {
  const stats = await unlessMissing(lstat(hooks));
  if (stats === undefined) return false;
  const names = stats.isDirectory() ? await readdir(hooks).catch(() => undefined) : undefined;
  return !names?.every((name) => name.endsWith(".sample"));
}

function plainSettingsOf(config: string): string {
  let allowed: RegExp | undefined;
  const isPlain = (line: string): boolean => {
    if (!line.startsWith("["))
      return line === "" || allowed?.test(SETTING.exec(line)?.[1]?.toLowerCase() ?? "") === true;
    allowed = PLAIN_SETTINGS.get(SECTION.exec(line)?.[1] ?? "");
    return allowed !== undefined;
  };
  return config
    .split("\n")
    .filter((line) => isPlain(line.trim()))
    .join("\n");
}

/** The new name cannot be guessed, so no program can have taken it to make the rename fail. */
async function setAside(folder: string, name: string): Promise<string> {
  const aside = shortId(`${name}.disarmed`);
  await rename(join(folder, name), join(folder, aside));
  return aside;
}

/** Works in a folder by its descriptor, since a program that still runs could swap its name for a link. */
async function inOpenFolder(path: string, work: (folder: string) => Promise<string[]>): Promise<string[]> {
  const handle = await openExactly(path);
  if (handle === undefined) throw new Error(`${path} cannot be opened`);
  try {
    const { mode } = await handle.stat();
    if ((mode & 0o700) !== 0o700) await handle.chmod(mode | 0o700);
    return (await work(pathOfHandle(handle))).map((name) => join(path, name));
  } finally {
    await handle.close();
  }
}
