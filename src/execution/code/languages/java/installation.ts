import { readdir, readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Environment } from "../../../../base/process/environment.js";
import { findProgram } from "../../../../base/process/find-program.js";
import type { JavaConfig } from "../../parts.js";

const LEAST_TOOLING_VERSION = 21;
/** Where the server lies below the folder that holds its `bin`: as Eclipse, conda-forge and Homebrew lay it out. */
const LAYOUTS = [".", "libexec/jdtls", "libexec"];

export interface Jdtls {
  /** The installation prefix. A JDK within it may need the prefix's shared libraries. */
  readonly prefix: string;
  readonly launcher: string;
  readonly configuration: string;
  readonly jdk: string;
}

/** The feature version of a JDK, such as 8 or 21. */
export async function jdkVersionOf(jdk: string): Promise<number | undefined> {
  const release = await readFile(join(jdk, "release"), "utf8").catch(() => "");
  const version = /^JAVA_VERSION="(?:1\.)?(\d+)/m.exec(release)?.[1];
  return version === undefined ? undefined : Number(version);
}

/** The folder above the `bin` of a program on PATH. */
export async function programHomeOf(name: string, environment: Environment): Promise<string | undefined> {
  const program = await findProgram(name, environment);
  return program && dirname(dirname(await realpath(program)));
}

/** The sandbox shows this folder, so it must be a Gradle installation. Above a script in ~/bin lies the home folder. */
export async function findGradle(environment: Environment): Promise<string | undefined> {
  const home = await programHomeOf("gradle", environment);
  const libraries = home === undefined ? [] : await readdir(join(home, "lib")).catch(() => []);
  return libraries.some((name) => /^gradle-launcher-.*\.jar$/.test(name)) ? home : undefined;
}

/** JDT LS's own start script needs Python and takes any `java`, so Baton starts the launcher itself. */
export async function findJdtls(config: JavaConfig, environment: Environment): Promise<Jdtls | undefined> {
  const prefix = config.home ?? (await programHomeOf("jdtls", environment));
  if (prefix === undefined) return undefined;
  for (const folder of LAYOUTS.map((layout) => join(prefix, layout))) {
    const plugins = await readdir(join(folder, "plugins")).catch(() => []);
    const launcher = plugins.find((name) => /^org\.eclipse\.equinox\.launcher_.*\.jar$/.test(name));
    const jdk = launcher && (await findToolingJdk(prefix, config, environment));
    if (!launcher || !jdk) continue;
    const system = process.platform === "win32" ? "win" : process.platform === "darwin" ? "mac" : "linux";
    return {
      prefix,
      jdk,
      launcher: join(folder, "plugins", launcher),
      configuration: join(folder, `config_${system}`),
    };
  }
  return undefined;
}

async function findToolingJdk(prefix: string, config: JavaConfig, host: Environment): Promise<string | undefined> {
  const candidates = config.toolingJdk
    ? [config.toolingJdk]
    : [join(prefix, "lib/jvm"), host.JAVA_HOME, await programHomeOf("java", host)];
  for (const jdk of candidates) {
    if (jdk !== undefined && ((await jdkVersionOf(jdk)) ?? 0) >= LEAST_TOOLING_VERSION) return jdk;
  }
  return undefined;
}
