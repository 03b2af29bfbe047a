// The versions that `baton setup` installs, and where they come from.
import { IS_WINDOWS } from "../../base/process/windows.js";
import type { Download } from "./archives.js";
import { JAVA_LAYOUT, type SetupLanguage } from "./installed.js";

export interface Toolchain {
  /** As npm or conda names them, with their versions. */
  readonly packages: readonly string[];
  /** An installation that lacks one of these paths is not whole. */
  readonly paths: readonly string[];
  /** The same tools from their makers, for a toolchain of conda's. One without them is npm's. */
  readonly archives?: readonly Download[];
}

const JDK = "25.0.2";
const JDK_BUILD = "10";
const JDTLS = "1.57.0";
const MAVEN = "3.9.16";
const JACOCO = "0.8.14";
/** JUnit 6 needs Java 17, and projects run this jar on their own JDK. Its platform has the version 1.x for 5.x. */
const JUNIT = "10.3";

function temurin(): Download {
  const isMac = process.platform === "darwin";
  const system = IS_WINDOWS ? "windows" : isMac ? "mac" : process.platform;
  const processor = process.arch === "arm64" ? "aarch64" : process.arch;
  const [feature] = JDK.split(".");
  const release = `jdk-${JDK}+${JDK_BUILD}`;
  const file = `OpenJDK${feature}U-jdk_${processor}_${system}_hotspot_${JDK}_${JDK_BUILD}.${IS_WINDOWS ? "zip" : "tar.gz"}`;
  return {
    url: `https://github.com/adoptium/temurin${feature}-binaries/releases/download/${encodeURIComponent(release)}/${file}`,
    checksum: { algorithm: "sha256", suffix: ".sha256.txt" },
    unpack: isMac ? `${release}/Contents/Home` : release,
    target: JAVA_LAYOUT.jdk,
  };
}

function mavenCentral(group: string, artifact: string, version: string, ending: string): string {
  return `https://repo.maven.apache.org/maven2/${group}/${artifact}/${version}/${artifact}-${version}${ending}`;
}

/** The one checksum that Maven Central has for every file. */
const SHA_1 = { algorithm: "sha1", suffix: ".sha1" } as const;

const JAVA_ARCHIVES: readonly Download[] = [
  temurin(),
  {
    url: `https://download.eclipse.org/jdtls/milestones/${JDTLS}/jdt-language-server-${JDTLS}-202602261110.tar.gz`,
    // As in Arch Linux's PKGBUILD of jdtls 1.57.0-1.
    checksum: { algorithm: "sha256", pinned: "f7ffa93fe1bbbea95dac13dd97cdcd25c582d6e56db67258da0dcceb2302601e" },
    unpack: ".",
    target: JAVA_LAYOUT.jdtls,
  },
  {
    url: mavenCentral("org/apache/maven", "apache-maven", MAVEN, "-bin.tar.gz"),
    checksum: { algorithm: "sha512", suffix: ".sha512" },
    unpack: `apache-maven-${MAVEN}`,
    target: JAVA_LAYOUT.maven,
  },
  {
    url: mavenCentral("org/junit/platform", "junit-platform-console-standalone", `1.${JUNIT}`, ".jar"),
    checksum: SHA_1,
    target: JAVA_LAYOUT.junit,
  },
  {
    url: mavenCentral("org/jacoco", "org.jacoco.agent", JACOCO, "-runtime.jar"),
    checksum: SHA_1,
    target: JAVA_LAYOUT.jacocoAgent,
  },
  {
    url: mavenCentral("org/jacoco", "org.jacoco.ant", JACOCO, "-nodeps.jar"),
    checksum: SHA_1,
    target: JAVA_LAYOUT.jacocoAnalyser,
  },
];

export const TOOLCHAINS: Readonly<Record<SetupLanguage, Toolchain>> = {
  java: {
    packages: [`openjdk=${JDK}`, `jdtls=${JDTLS}`, `maven=${MAVEN}`, `junit5=5.${JUNIT}`, `jacoco=${JACOCO}`],
    paths: Object.values(JAVA_LAYOUT),
    archives: JAVA_ARCHIVES,
  },
  typescript: {
    // The language server does not work with TypeScript 7.
    packages: ["typescript-language-server@5.3.0", "typescript@6.0.3"],
    paths: ["node_modules/typescript-language-server/lib/cli.mjs", "node_modules/typescript/lib/tsserver.js"],
  },
  python: { packages: ["pyright@1.1.414"], paths: ["node_modules/pyright/langserver.index.js"] },
};
