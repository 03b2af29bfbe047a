// Each attempt fills a new folder, since conda's cannot be moved afterwards. One rename of the record then puts it in use.
import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BatonError } from "../../base/errors.js";
import { isLiving } from "../../base/process/start-program.js";
import { explainSystemError } from "../../base/system-errors.js";
import { installArchives } from "./archives.js";
import { readInstallRecord, type InstallRecord, type SetupLanguage, recordFile } from "./installed.js";
import { findConda, type InstallContext, installWithConda, installWithNpm } from "./programs.js";
import type { Toolchain } from "./toolchains.js";

export interface InstallRequest extends Omit<InstallContext, "folder"> {
  readonly setupFolder: string;
  readonly language: SetupLanguage;
  readonly toolchain: Toolchain;
  readonly mayUseConda: boolean;
}

/** Installs a toolchain unless it is there already. After a failure, all is as it was. */
export async function install(request: InstallRequest): Promise<{ folder: string; isNew: boolean }> {
  const { setupFolder, language, toolchain, signal } = request;
  const present = readInstallRecord(setupFolder, language);
  const isCurrent = present !== undefined && isDeepStrictEqual(present.packages, toolchain.packages);
  try {
    if (isCurrent && missingFrom(present.folder, toolchain) === undefined)
      return { folder: present.folder, isNew: false };
    const folder = join(setupFolder, `${language}-${process.pid}-${Date.now().toString(36)}`);
    await mkdir(setupFolder, { recursive: true });
    await fill(toolchain, request.mayUseConda, { ...request, folder });
    await putInUse(folder, request);
    return { folder, isNew: true };
  } catch (error) {
    if (signal.aborted) throw new BatonError("UNAVAILABLE", "Stopped.", "Nothing was installed.");
    throw explainSystemError(error, `install into ${setupFolder}`);
  } finally {
    // What cannot be removed now, as on Windows while a server runs from it, goes the next time.
    await removeUnused(setupFolder, language).catch(() => {});
  }
}

function missingFrom(folder: string, { paths }: Toolchain): string | undefined {
  return paths.find((path) => !existsSync(join(folder, path)));
}

async function fill({ packages, archives }: Toolchain, mayUseConda: boolean, context: InstallContext): Promise<void> {
  if (archives === undefined) return installWithNpm(packages, context);
  const conda = mayUseConda ? await findConda(context.environment) : undefined;
  return conda === undefined ? installArchives(archives, context) : installWithConda(conda, packages, context);
}

async function putInUse(folder: string, { setupFolder, language, toolchain }: InstallRequest): Promise<void> {
  const missing = missingFrom(folder, toolchain);
  if (missing !== undefined) {
    const suggestion = "Check the installer's own settings, or install by hand as docs/run.md says.";
    throw new BatonError("UNAVAILABLE", `The installation ended without ${missing}.`, suggestion);
  }
  const record: InstallRecord = { folder: basename(folder), packages: [...toolchain.packages] };
  const draft = recordFile(folder, language);
  await writeFile(draft, JSON.stringify(record));
  await rename(draft, recordFile(setupFolder, language));
}

/** Removes earlier versions and failed attempts, but not a folder that another process is still filling. */
async function removeUnused(setupFolder: string, language: SetupLanguage): Promise<void> {
  for (const name of await readdir(setupFolder)) {
    const pid = Number(new RegExp(`^${language}-(\\d+)-[a-z\\d]{8,}$`).exec(name)?.[1]);
    if (Number.isNaN(pid) || (pid !== process.pid && isLiving(pid))) continue;
    const folder = join(setupFolder, name);
    if (folder !== readInstallRecord(setupFolder, language)?.folder) await rm(folder, { recursive: true, force: true });
  }
}
