import { join } from "node:path";
import { isWithin } from "../../../../base/paths.js";
import { FROM_ANY_MIRROR } from "../../../sandbox/toolchains.js";
import type { CodeSettings } from "../../parts.js";
import { PUBLISHED_PROBLEMS } from "../../servers/capabilities.js";
import type { LaunchContext, ServerLanguage, ServerLaunch } from "../language.js";
import { JavaDialect } from "./dialect.js";
import { findJdtls, type Jdtls, jdkVersionOf } from "./installation.js";
import { buildMode, excludedFolders, sourceMode } from "./modes.js";

const PROJECT_FILE = /(^|\/)(pom\.xml|(build|settings)\.gradle(\.kts)?|\.classpath)$/;
const OTHER_BUILD_FILE =
  /(^|\/)(\.project|gradle\.properties|[^/]+\.versions\.toml)$|\.gradle(\.kts)?$|^libs?\/[^/]+\.jar$/;
/** A build file here is a test's data, or the copy that every import makes of one. */
const NO_PART_OF_BUILD = /(^|\/)(target|bin|src\/\w+\/resources)\//;
const KEYWORD =
  /^(_|abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double|else|enum|extends|false|final|finally|float|for|goto|if|implements|import|instanceof|int|interface|long|native|new|null|package|private|protected|public|return|short|static|strictfp|super|switch|synchronized|this|throw|throws|transient|true|try|void|volatile|while)$/;
const UNTRUSTED =
  "The Java build was not imported, which needs TRUST_WORKSPACE and a server that may write. The sources are read " +
  "as one project without the build's dependencies, so uses of those show as errors.";
const PAUSED =
  "The Java build is not imported while the workspace is paused, so uses of its dependencies show as errors.";

export function java(settings: CodeSettings): ServerLanguage {
  const config = settings.config.languageServers.java;
  const excluded = excludedFolders(settings);
  return {
    name: "java",
    extensions: { ".java": "java" },
    install: "baton setup java",
    isBuildFile: (path) => (PROJECT_FILE.test(path) || OTHER_BUILD_FILE.test(path)) && !NO_PART_OF_BUILD.test(path),
    isExcluded: (path) => excluded.some((folder) => isWithin(folder, path)),
    isReserved: (name) => KEYWORD.test(name) || name.startsWith("#"),
    async find() {
      const jdtls = await findJdtls(config, settings.hostEnvironment);
      return (
        jdtls && {
          location: jdtls.launcher,
          runtime: jdtls.jdk,
          launch: (context) => launch(jdtls, settings, context),
        }
      );
    },
  };
}

async function launch(jdtls: Jdtls, settings: CodeSettings, context: LaunchContext): Promise<ServerLaunch> {
  const { projectJdks, heapMegabytes } = settings.config.languageServers.java;
  const { dataFolder } = context;
  const hasBuild = context.files.some((file) => PROJECT_FILE.test(file));
  const mayImport = settings.trustWorkspace && !settings.readOnly;
  const awaitsResume = hasBuild && mayImport && context.isPaused;
  const imported = hasBuild && mayImport && !awaitsResume ? await buildMode(settings, context) : undefined;
  const mode = imported ?? (await sourceMode(settings, context));
  const preferences = {
    java: {
      autobuild: { enabled: false },
      ...mode.preferences,
      configuration: {
        ...mode.preferences.configuration,
        updateBuildConfiguration: "disabled",
        runtimes: await runtimes(projectJdks),
      },
      references: { includeAccessors: false, includeDecompiledSources: false },
      maven: { downloadSources: false },
    },
  };
  return {
    ...mode.launch,
    command: join(jdtls.jdk, "bin", "java"),
    args: [
      `-Xmx${heapMegabytes}m`,
      // The server mostly waits, so a quick start is worth more than the optimising compiler.
      "-XX:TieredStopAtLevel=1",
      "-XX:+UseSerialGC",
      // Its warnings would go to standard output, among the protocol's messages.
      "-Xlog:disable",
      "-Dfile.encoding=UTF-8",
      "-Declipse.application=org.eclipse.jdt.ls.core.id1",
      "-Declipse.product=org.eclipse.jdt.ls.core.product",
      "-Dosgi.bundles.defaultStartLevel=4",
      `-Dosgi.sharedConfiguration.area=${jdtls.configuration}`,
      "-Dosgi.sharedConfiguration.area.readOnly=true",
      "-Dosgi.configuration.cascaded=true",
      "-Djava.import.generatesMetadataFilesAtProjectRoot=false",
      ...(settings.codeOffline ? [FROM_ANY_MIRROR] : []),
      "--add-modules=ALL-SYSTEM",
      ...["java.util", "java.lang"].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
      "-jar",
      jdtls.launcher,
      "-configuration",
      join(dataFolder, "configuration"),
      "-data",
      join(dataFolder, "index"),
    ],
    // Without a UTF-8 locale, Java cannot open a file whose name is not ASCII.
    environment: process.platform === "linux" ? { LC_ALL: "C.UTF-8" } : {},
    readable: [jdtls.prefix, jdtls.jdk, ...projectJdks, ...mode.launch.readable],
    initializationOptions: {
      settings: preferences,
      projectConfigurations: mode.projectConfigurations,
      extendedClientCapabilities: { classFileContentsSupport: true },
    },
    settings: preferences,
    awaitsResume,
    notes: [
      ...(mode.launch.notes ?? []),
      ...(hasBuild && !mayImport ? [UNTRUSTED] : []),
      ...(awaitsResume ? [PAUSED] : []),
    ],
    capabilities: PUBLISHED_PROBLEMS,
    attach: (connection) =>
      new JavaDialect(connection, dataFolder, mode.layout, {
        java: { ...preferences.java, autobuild: { enabled: true } },
      }),
  };
}

function runtimes(jdks: readonly string[]): Promise<object[]> {
  return Promise.all(
    jdks.map(async (path, index) => {
      const version = await jdkVersionOf(path);
      if (version === undefined) throw new Error(`entry ${index + 1} of languageServers.java.projectJdks is not a JDK`);
      return { name: `JavaSE-${version <= 8 ? "1." : ""}${version}`, path, default: index === 0 };
    }),
  );
}
