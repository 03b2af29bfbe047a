// What `baton setup` has installed, and how the settings come to name it.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import * as z from "zod";
import { invalid } from "../../base/errors.js";
import { homeOf } from "../../base/process/environment.js";
import { searchFolders } from "../../base/process/find-program.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import type { Settings } from "../settings/settings.js";
import { setupFolderOf } from "../state/location.js";

export const LANGUAGES = ["java", "typescript", "python"] as const;
export type SetupLanguage = (typeof LANGUAGES)[number];

/** Where conda-forge puts the Java tools. The makers' archives are unpacked to the same places. */
export const JAVA_LAYOUT = {
  jdk: "lib/jvm",
  jdtls: "libexec/jdtls",
  maven: "opt/maven",
  junit: "libexec/junit5/junit-platform-console-standalone.jar",
  jacocoAgent: "libexec/jacoco/jacocoagent.jar",
  /** Of JaCoCo's jars, the one for Ant holds the analyser together with all that it needs. */
  jacocoAnalyser: "libexec/jacoco/jacocoant.jar",
} as const;

const RECORD = z.object({ folder: z.string().regex(/^\w[\w-]*$/), packages: z.array(z.string()) });
export type InstallRecord = z.output<typeof RECORD>;

/** The file that names a language's folder. It is written last, so a folder that none names is never used. */
export function recordFile(setupFolder: string, language: SetupLanguage): string {
  return join(setupFolder, `${language}.json`);
}

export function readInstallRecord(setupFolder: string, language: SetupLanguage): InstallRecord | undefined {
  try {
    const { folder, packages } = RECORD.parse(JSON.parse(readFileSync(recordFile(setupFolder, language), "utf8")));
    return existsSync(join(setupFolder, folder)) ? { folder: join(setupFolder, folder), packages } : undefined;
  } catch {
    // Nothing was installed, or the record is damaged. Either way `baton setup` is the cure.
    return undefined;
  }
}

/** The settings, with the installed tools wherever the operator has named none. */
export function withInstalledTools(settings: Settings): Settings {
  const languageServers = { ...settings.config.languageServers };
  for (const language of LANGUAGES) {
    const home = languageServers[language].home ?? folderOf(settings, language);
    if (home !== undefined) Object.assign(languageServers, { [language]: { ...languageServers[language], home } });
  }
  const withServers = { ...settings, config: { ...settings.config, languageServers } };
  const java = folderOf(settings, "java");
  return java === undefined ? withServers : withJava(withServers, java);
}

function folderOf(settings: Settings, language: SetupLanguage): string | undefined {
  const folder = readInstallRecord(setupFolderOf(settings), language)?.folder;
  if (folder === undefined || !isWritable(settings, folder)) return folder;
  throw invalid(
    `RUN_WRITABLE would let commands replace the tools in ${folder}.`,
    "List narrower folders, or set SETUP_DIR to another place and run `baton setup` again.",
  );
}

function withJava(settings: Settings, folder: string): Settings {
  const { config, hostEnvironment, runReadable } = settings;
  const { jdk, maven, junit, jacocoAgent, jacocoAnalyser } = JAVA_LAYOUT;
  const java = {
    junit: [join(folder, junit)],
    jacoco: [join(folder, jacocoAgent), join(folder, jacocoAnalyser)],
    mavenRepository: repositoryToShow(settings),
    ...config.java,
  };
  // They come last, so that a project is still built with the user's own JDK and Maven.
  const programs = [jdk, maven].map((home) => join(folder, home, "bin"));
  const PATH = [...new Set([...searchFolders(hostEnvironment), ...programs])].join(delimiter);
  return {
    ...settings,
    config: { ...config, java },
    hostEnvironment: { ...hostEnvironment, PATH },
    runReadable: [...new Set([...runReadable, folder])],
  };
}

/** An offline build needs the user's Maven repository. It is shown read-only, which would stop a build that downloads. */
function repositoryToShow(settings: Settings): string | undefined {
  const repository = join(homeOf(settings.hostEnvironment), ".m2", "repository");
  const isOffline = settings.runSandbox === "on" && !settings.runNetwork;
  return isOffline && !isWritable(settings, repository) ? repository : undefined;
}

/** Whether RUN_WRITABLE lets commands write there. */
export function isWritable({ runWritable }: Settings, path: string): boolean {
  return runWritable.some((folder) => segmentsBelow(folder, path) !== undefined);
}
