import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../../../base/process/environment.js";
import { homeOf, versionOf } from "../../code/languages/java/installation.js";
import { isWithinReach, trustedPath } from "../../sandbox/environment.js";
import type { SandboxParts } from "../../sandbox/sandbox.js";

/**
 * The PATH for the debugger's `java` and `javac`. Maven and Gradle compile with JAVA_HOME, and an older JDK could neither
 * run those classes nor compile against them, so the newer of the two comes first.
 */
export async function jdkEnvironment(parts: SandboxParts): Promise<Environment> {
  const trusted = trustedPath(parts);
  const { JAVA_HOME = "" } = parts.settings.hostEnvironment;
  const programs = join(JAVA_HOME, "bin");
  if (!isAbsolute(programs) || isWithinReach(parts, programs)) return trusted;
  const onPath = await homeOf("java", trusted);
  const versionOnPath = onPath === undefined ? undefined : await versionOf(onPath);
  const isNewer = ((await versionOf(JAVA_HOME)) ?? 0) > (versionOnPath ?? 0);
  return isNewer ? { PATH: `${programs}${delimiter}${trusted.PATH}` } : trusted;
}
