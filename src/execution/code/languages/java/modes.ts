import { writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { baseOf, isWithin, parentOf } from "../../../../base/paths.js";
import { homeOf } from "../../../../base/process/environment.js";
import type { CodeSettings } from "../../parts.js";
import type { LaunchContext, ServerLaunch } from "../language.js";
import type { SourceLayout } from "./dialect.js";
import { BUILD_FILES, duplicateBuildFiles, inOrderOfChoice } from "./build-tools.js";
import { LIFECYCLE_MAPPINGS } from "./output-folders.js";
import { findGradle } from "./installation.js";
import { escapeXml, localJars, sourceRootsOf, writeSourceProject } from "./source-project.js";

const IMPORTED = new Set([...BUILD_FILES.maven, ...BUILD_FILES.gradle, ".project"]);
const NOT_IMPORTED = ["**/node_modules/**", "**/.metadata/**", "**/archetype-resources/**", "**/META-INF/maven/**"];

/** The part of a launch that depends on whether the build is imported. */
export interface ImportMode {
  readonly launch: Pick<ServerLaunch, "readable" | "writable" | "importsBuild" | "projectFolder" | "notes">;
  /** The server's settings below `java`. */
  readonly preferences: { readonly import: object; readonly configuration?: object; readonly project?: object };
  /** The addresses of the build files to import, when that is not all. */
  readonly projectConfigurations?: readonly string[];
  readonly layout: SourceLayout;
}

/** The workspace's names for the modules that the operator excluded. */
export function excludedFolders({ config }: CodeSettings): string[] {
  return config.languageServers.java.excludedModules.map((folder) => posix.join(folder.replaceAll("\\", "/"), "."));
}

/** Undefined once every build that the project has has failed to import. */
export async function buildMode(settings: CodeSettings, context: LaunchContext): Promise<ImportMode | undefined> {
  const { codeOffline: offline, hostEnvironment, config } = settings;
  const { root, files, dataFolder, setupFolder, importFailures } = context;
  const [chosen, fallback] = inOrderOfChoice(config.java.build);
  const [failure] = importFailures;
  const passedOver = duplicateBuildFiles(files, failure === undefined ? fallback : chosen);
  if (importFailures.length > (passedOver.length > 0 ? 1 : 0)) return undefined;
  const { classpath, mavenSettings, gradleUserHome = join(dataFolder, "gradle") } = config.languageServers.java;
  const gradleHome = config.languageServers.java.gradleHome ?? (await findGradle(hostEnvironment));
  const repository = config.java.mavenRepository ?? join(homeOf(hostEnvironment), ".m2", "repository");
  const globalSettings = join(setupFolder, "maven.xml");
  await writeFile(globalSettings, `<settings><localRepository>${escapeXml(repository)}</localRepository></settings>`);
  const lifecycleMappings = join(setupFolder, "lifecycle-mappings.xml");
  await writeFile(lifecycleMappings, LIFECYCLE_MAPPINGS);
  const excluded = excludedFolders(settings);
  const exclusions = [
    ...NOT_IMPORTED,
    ...excluded.map((folder) => join(root, folder).replaceAll(/[\\*?[\]{}]/g, "\\$&")),
  ];
  return {
    launch: {
      importsBuild: true,
      notes:
        failure === undefined
          ? []
          : [`The ${fallback} build is used, because importing the ${chosen} build failed: ${failure}`],
      readable: [repository, mavenSettings, gradleHome, ...classpath].filter((path) => path !== undefined),
      writable: [gradleUserHome, ...(offline ? [] : [repository])],
    },
    preferences: {
      import: {
        exclusions,
        maven: { enabled: true, offline: { enabled: offline } },
        gradle: {
          enabled: true,
          offline: { enabled: offline },
          // The wrapper downloads its Gradle.
          wrapper: { enabled: !offline || gradleHome === undefined },
          home: gradleHome,
          arguments: excluded.length === 0 ? [] : ["--init-script", await gradleScriptWithout(excluded, context)],
          user: { home: gradleUserHome },
        },
      },
      configuration: { maven: { globalSettings, userSettings: mavenSettings, lifecycleMappings } },
      // The server would write its default filters into the project's own .project files.
      project: { resourceFilters: [] },
    },
    projectConfigurations: buildFilesWithout([...passedOver, ...(await pomsAbove(excluded, context))], context),
    layout: {
      extraJars: classpath,
      // A source folder that did not exist at the import, such as a first src/test/java, may be on no classpath.
      lacksFolderFor: async (created, dialect) =>
        created.some((path) => /(^|\/)src\/(main|test)\/java\//.test(path) && !dialect.compiles(join(root, path))),
    },
  };
}

/** Maven's importer takes every module that a pom lists, excluded or not. So it is given the modules, and no such pom. */
async function pomsAbove(excluded: readonly string[], { files, read }: LaunchContext): Promise<string[]> {
  const poms: string[] = [];
  for (const pom of files.filter((file) => baseOf(file) === "pom.xml")) {
    const isAbove = excluded.some((folder) => isWithin(parentOf(pom), folder));
    if (isAbove && (await read(pom))?.text.includes("<module>")) poms.push(pom);
  }
  return poms;
}

function buildFilesWithout(leftOut: readonly string[], { root, files }: LaunchContext): string[] | undefined {
  const kept = files.filter((file) => IMPORTED.has(baseOf(file)) && !leftOut.includes(file));
  return leftOut.length > 0 && kept.length > 0 ? kept.map((file) => pathToFileURL(join(root, file)).href) : undefined;
}

/** Gradle takes every project that its settings include. An excluded one is left with no build file and no sources. */
async function gradleScriptWithout(excluded: readonly string[], { root, setupFolder }: LaunchContext): Promise<string> {
  const folders = excluded.map((folder) => `'${join(root, folder).replaceAll(/[\\']/g, "\\$&")}'`);
  const script = join(setupFolder, "exclusions.gradle");
  await writeFile(
    script,
    `def isExcluded = { project -> [${folders.join(", ")}].any { project.projectDir.toPath().startsWith(it) } }
def visit
visit = { project ->
  if (isExcluded(project)) project.buildFileName = 'excluded-from-import.gradle'
  project.children.each(visit)
}
settingsEvaluated { settings -> visit(settings.rootProject) }
afterProject { project ->
  if (isExcluded(project)) project.extensions.findByName('sourceSets')?.each { it.java.srcDirs = [] }
}
`,
  );
  return script;
}

export async function sourceMode(settings: CodeSettings, context: LaunchContext): Promise<ImportMode> {
  const { config } = settings;
  const { root, files, read, dataFolder } = context;
  const projectFolder = join(dataFolder, "sources");
  const sourceRoots = await sourceRootsOf(files, read);
  const { libraries = [], junit = [] } = config.java;
  const given = [...config.languageServers.java.classpath, ...libraries, ...junit];
  await writeSourceProject(projectFolder, {
    root,
    sourceRoots,
    excluded: excludedFolders(settings),
    jars: [...given, ...(await localJars(root))],
  });
  return {
    launch: { projectFolder, readable: given },
    preferences: { import: { maven: { enabled: false }, gradle: { enabled: false } } },
    layout: {
      sourceFolders: sourceRoots.map((folder) => join(root, folder)),
      lacksFolderFor: async (created) =>
        (await sourceRootsOf(created, read)).some((folder) => !sourceRoots.includes(folder)),
    },
  };
}
