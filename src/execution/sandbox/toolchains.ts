import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { exists } from "../../base/host-files.js";
import type { Environment } from "../../base/process/environment.js";
import { segmentsBelow } from "../../files/workspace/locate.js";

/** A folder that holds one of these is an installation of a toolchain, and not a place for personal files. */
const MARKS = [
  "include/node",
  "lib/jrt-fs.jar",
  "conda-meta",
  "pyvenv.cfg",
  "bin/python3-config",
  "libexec/pyenv",
  "libexec/rbenv",
  "pkg/tool",
  "bin/m2.conf",
  "init.d/readme.txt",
];

/** The installations that PATH and JAVA_HOME lead to, such as nvm's Node, a JDK or conda; and the Node that runs Baton. */
export async function findToolchains({ PATH = "", JAVA_HOME, HOME = homedir() }: Environment): Promise<string[]> {
  const prefixes = [...PATH.split(delimiter), dirname(process.execPath)]
    .filter((folder) => /^(bin|shims|condabin)$/.test(basename(folder)))
    .map((folder) => dirname(folder));
  const candidates = [...new Set([...prefixes, JAVA_HOME ?? ""])].filter((folder) => isAbsolute(folder));
  // People also unpack a toolchain straight into ~ or ~/.local, which hold personal files and must stay hidden.
  const personal = join(await realpath(HOME).catch(() => HOME), ".local");
  const found = await Promise.all(
    candidates.map(async (folder) => {
      const real = await realpath(folder).catch(() => undefined);
      if (real === undefined || segmentsBelow(real, personal) !== undefined) return [];
      const marks = await Promise.all(MARKS.map((mark) => exists(join(real, mark))));
      return marks.includes(true) ? [folder] : [];
    }),
  );
  return [...found.flat(), process.execPath];
}

/**
 * Maven notes which mirror each file came from, and offline refuses the file unless its settings name that mirror. The
 * sandbox hides the user's settings, which may hold passwords. With this option Maven finds no notes, and takes any file.
 */
export const FROM_ANY_MIRROR = "-Daether.enhancedLocalRepository.trackingFilename=_none";
