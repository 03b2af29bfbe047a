import { existsSync, readdirSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { BatonError } from "../../../../base/errors.js";
import type { CodeProject } from "../code-project.js";
import type { JavaSettings } from "./build.js";
import type { JavaTest } from "./select.js";

const LAUNCHER = "junit-platform-console-standalone";
const SYSTEM_LAUNCHER = `/usr/share/java/${LAUNCHER}.jar`;

export interface JavaLaunch {
  /** Host paths. */
  readonly classpath: readonly string[];
  readonly mainClass: string;
  readonly args: readonly string[];
}

/** The jars that a project keeps in `lib` or `libs`, which git often ignores. */
export async function ownJars(project: CodeProject): Promise<string[]> {
  const jars = ["lib", "libs"].map(async (name) => {
    const { real } = await project.workspace.resolve(project.child(name), "read", { kind: "folder" });
    return readdirSync(real).flatMap((file) => (file.endsWith(".jar") ? [join(real, file)] : []));
  });
  return (await Promise.allSettled(jars)).flatMap((found) =>
    found.status === "fulfilled" ? found.value.toSorted() : [],
  );
}

/** The project's own launcher, else the operator's, else the system's. Empty when there is none. */
export async function launcherJars(project: CodeProject, settings: JavaSettings): Promise<readonly string[]> {
  const own = (await ownJars(project)).filter((jar) => basename(jar).startsWith(LAUNCHER));
  return own.length > 0 ? own : (settings.junit ?? [SYSTEM_LAUNCHER].filter((jar) => existsSync(jar)));
}

export async function demandLauncher(project: CodeProject, settings: JavaSettings): Promise<readonly string[]> {
  const jars = await launcherJars(project, settings);
  if (jars.length > 0) return jars;
  throw new BatonError(
    "UNAVAILABLE",
    "JUnit's console launcher is not installed.",
    `Put ${LAUNCHER}.jar in the project's lib folder, or ask the owner to run \`baton setup java\`.`,
  );
}

/** How to run JUnit 4 and 5 tests in one JVM, with no build tool around it. Undefined `tests` means all. */
export function testLaunch(
  launcher: readonly string[],
  classpath: readonly string[],
  tests: readonly JavaTest[] | undefined,
): JavaLaunch {
  // Its subcommands came with 1.10, and are required from 6 on.
  const hasSubcommands = launcher.some((jar) => /console.*-(1\.\d\d|[2-9])\./.test(basename(jar)));
  return {
    // The launcher goes first, since its engines work only with its own version of JUnit.
    classpath: [...new Set([...launcher, ...classpath])],
    mainClass: "org.junit.platform.console.ConsoleLauncher",
    args: [
      ...(hasSubcommands ? ["execute"] : []),
      "--disable-banner",
      "--disable-ansi-colors",
      "--include-classname=.*",
      ...(tests?.map(selector) ?? ["--scan-classpath"]),
    ],
  };
}

/** The launcher finds a method only by its exact class and parameter types. Where those are unknown its class runs. */
function selector({ className, method, nests, takesParameters }: JavaTest): string {
  const isExact = method !== undefined && !nests && !takesParameters;
  return isExact ? `--select-method=${className}#${method}` : `--select-class=${className}`;
}

export function javaArguments({ classpath, mainClass, args }: JavaLaunch): string[] {
  return ["-ea", "-cp", classpath.join(delimiter), mainClass, ...args];
}
