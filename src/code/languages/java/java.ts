import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, posix } from "node:path";
import { FileChangeType } from "vscode-languageserver-protocol";
import { isWithin } from "../../../workspace/checked-path.js";
import type { FileChange } from "../../servers/snapshot.js";
import type { CodeSettings } from "../../settings.js";
import type { Language, Launch, LaunchContext } from "../language.js";
import { JavaDialect } from "./dialect.js";
import { findJdtls, homeOf, type Jdtls, versionOf } from "./installation.js";
import { escapeXml, localJars, sourceRootsOf, writeSourceProject } from "./source-project.js";

const PROJECT_FILE = /(^|\/)(pom\.xml|(build|settings)\.gradle(\.kts)?|\.classpath)$/;
const OTHER_BUILD_FILE = /(^|\/)(\.project|gradle\.properties|[^/]+\.versions\.toml)$|\.gradle(\.kts)?$|^libs?\/[^/]+\.jar$/;
const NOT_IMPORTED = ["**/node_modules/**", "**/.metadata/**", "**/archetype-resources/**", "**/META-INF/maven/**"];
const UNTRUSTED =
  "The Java build was not imported, which needs TRUST_WORKSPACE and a server that may write. The sources are read " +
  "as one project without the build's dependencies, so uses of those show as errors.";

/** The part of a launch that depends on whether the build is imported. */
type Mode = Pick<Launch, "readable" | "writable" | "importsBuild" | "projectFolder" | "notes"> & {
  readonly import: object;
  readonly configuration?: object;
  isOutgrown(changes: readonly FileChange[], dialect: JavaDialect): Promise<boolean>;
};

export function java(settings: CodeSettings): Language {
  const config = settings.config.languageServers.java;
  const excluded = config.excludedModules.map((folder) => posix.join(folder.replaceAll("\\", "/"), "."));
  return {
    name: "java",
    extensions: { ".java": "java" },
    install: "conda install -c conda-forge jdtls (or: brew install jdtls). It needs Java 21 or later",
    isBuildFile: (path) => PROJECT_FILE.test(path) || OTHER_BUILD_FILE.test(path),
    isExcluded: (path) => excluded.some((folder) => isWithin(folder, path)),
    async find() {
      const jdtls = await findJdtls(config, settings.hostEnvironment);
      return jdtls && { location: jdtls.launcher, launch: (context) => launch(jdtls, settings, excluded, context) };
    },
  };
}

async function launch(jdtls: Jdtls, settings: CodeSettings, excluded: string[], context: LaunchContext): Promise<Launch> {
  const { projectJdks, heapMegabytes } = settings.config.languageServers.java;
  const { dataFolder } = context;
  const hasBuild = context.files.some((file) => PROJECT_FILE.test(file));
  const mayImport = settings.trustWorkspace && !settings.readOnly;
  const mode =
    hasBuild && mayImport && !context.withoutBuild
      ? await buildMode(settings, excluded, context)
      : await sourceMode(settings, excluded, context);
  const preferences = {
    java: {
      import: mode.import,
      configuration: { ...mode.configuration, updateBuildConfiguration: "disabled", runtimes: await runtimes(projectJdks) },
      references: { includeAccessors: false, includeDecompiledSources: false },
      maven: { downloadSources: false },
    },
  };
  return {
    ...mode,
    command: join(jdtls.jdk, "bin", "java"),
    args: [
      `-Xmx${heapMegabytes}m`,
      // The server mostly waits, so a quick start is worth more than the optimising compiler.
      ...["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable", "-Dfile.encoding=UTF-8"],
      "-Declipse.application=org.eclipse.jdt.ls.core.id1",
      "-Declipse.product=org.eclipse.jdt.ls.core.product",
      "-Dosgi.bundles.defaultStartLevel=4",
      `-Dosgi.sharedConfiguration.area=${jdtls.configuration}`,
      "-Dosgi.sharedConfiguration.area.readOnly=true",
      "-Dosgi.configuration.cascaded=true",
      "-Djava.import.generatesMetadataFilesAtProjectRoot=false",
      "--add-modules=ALL-SYSTEM",
      ...["java.util", "java.lang"].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
      ...["-jar", jdtls.launcher, "-configuration", join(dataFolder, "configuration"), "-data", join(dataFolder, "index")],
    ],
    // Without a UTF-8 locale, Java cannot open a file whose name is not ASCII.
    environment: process.platform === "linux" ? { LC_ALL: "C.UTF-8" } : {},
    readable: [jdtls.prefix, jdtls.jdk, ...projectJdks, ...mode.readable],
    initializationOptions: { settings: preferences, extendedClientCapabilities: { classFileContentsSupport: true } },
    settings: preferences,
    notes: hasBuild && !mayImport ? [UNTRUSTED] : [],
    publishes: true,
    attach(connection) {
      const dialect = new JavaDialect(connection, dataFolder);
      return Object.assign(dialect, { isOutgrown: (changes: readonly FileChange[]) => mode.isOutgrown(changes, dialect) });
    },
  };
}

function runtimes(jdks: readonly string[]): Promise<object[]> {
  return Promise.all(
    jdks.map(async (path, index) => {
      const version = await versionOf(path);
      if (version === undefined) throw new Error(`entry ${index + 1} of languageServers.java.projectJdks is not a JDK`);
      return { name: `JavaSE-${version <= 8 ? "1." : ""}${version}`, path, default: index === 0 };
    }),
  );
}

const createdIn = (changes: readonly FileChange[]): string[] =>
  changes.filter(({ type }) => type === FileChangeType.Created).map(({ path }) => path);

async function buildMode(settings: CodeSettings, excluded: string[], context: LaunchContext): Promise<Mode> {
  const { codeOffline: offline, hostEnvironment, config } = settings;
  const { root, dataFolder, setupFolder } = context;
  const { mavenSettings, gradleUserHome = join(dataFolder, "gradle") } = config.languageServers.java;
  const gradleHome = config.languageServers.java.gradleHome ?? (await homeOf("gradle", hostEnvironment));
  const repository = config.java.mavenRepository ?? join(hostEnvironment.HOME ?? homedir(), ".m2", "repository");
  const globalSettings = join(setupFolder, "maven.xml");
  await writeFile(globalSettings, `<settings><localRepository>${escapeXml(repository)}</localRepository></settings>`);
  if (!offline) await mkdir(repository, { recursive: true });
  return {
    importsBuild: true,
    readable: [repository, mavenSettings, gradleHome].filter((path) => path !== undefined),
    writable: [gradleUserHome, ...(offline ? [] : [repository])],
    import: {
      exclusions: [...NOT_IMPORTED, ...excluded.flatMap((folder) => [join(root, folder), join(root, folder, "**")])],
      maven: { enabled: true, offline: { enabled: offline } },
      gradle: {
        enabled: true,
        offline: { enabled: offline },
        // The wrapper downloads its Gradle.
        wrapper: { enabled: !offline || gradleHome === undefined },
        home: gradleHome,
        user: { home: gradleUserHome },
      },
    },
    configuration: { maven: { globalSettings, userSettings: mavenSettings } },
    // A source folder that did not exist at the import, such as a first src/test/java, is on no classpath.
    isOutgrown: async (changes, dialect) =>
      createdIn(changes).some((path) => /(^|\/)src\/\w+\/java\//.test(path) && !dialect.compiles(join(root, path))),
  };
}

async function sourceMode({ config }: CodeSettings, excluded: string[], context: LaunchContext): Promise<Mode> {
  const { root, files, read, dataFolder } = context;
  const projectFolder = join(dataFolder, "sources");
  const sourceRoots = await sourceRootsOf(files, read);
  const given = [...config.languageServers.java.classpath, ...(config.java.libraries ?? []), ...(config.java.junit ?? [])];
  await writeSourceProject(projectFolder, { root, sourceRoots, excluded, jars: [...given, ...(await localJars(root))] });
  return {
    projectFolder,
    readable: given,
    import: { maven: { enabled: false }, gradle: { enabled: false } },
    isOutgrown: async (changes) =>
      (await sourceRootsOf(createdIn(changes), read)).some((folder) => !sourceRoots.includes(folder)),
  };
}
