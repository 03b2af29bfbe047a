import { join } from "node:path";
import { startBaton } from "../../support/baton.js";
import { Folder } from "../../support/folder.js";
import { MAVEN_REPOSITORY, needsJavaLibraries, pom, QUICK_JVMS } from "../../support/java.js";
import { needsSandbox } from "../../support/sandbox.js";

const { TEST_JDTLS_HOME, TEST_GRADLE_HOME, TEST_NODE_SERVERS } = process.env;

/** The sandbox also keeps JDT LS, which looks for Gradle's releases at every start, off the network. */
export function needsServers(context, language) {
  needsSandbox(context);
  if (language === "java") needsJavaLibraries(context);
  const home = language === "java" ? TEST_JDTLS_HOME : TEST_NODE_SERVERS;
  if (home === undefined) context.skip(`the ${language} language server is missing: see .ci/install/code.sh`);
}

/** For a hook, which cannot skip. */
export function hasServers(language) {
  let isMissing = false;
  needsServers({ skip: () => (isMissing = true) }, language);
  return !isMissing;
}

export const sample = (name) => new Folder(join(import.meta.dirname, "samples", name)).tree();

export const POMS = {
  "pom.xml": pom("shop", { modules: ["core", "app"] }),
  "core/pom.xml": pom("core"),
  "app/pom.xml": pom("app", { uses: ["core"] }),
};

export const options = (files, { env = {}, java = {}, others = {} } = {}) => ({
  files,
  env: { TOOLSETS: "files,git,code", CODE_WAIT_SECONDS: "40", CODE_CHECK_SECONDS: "30", ...QUICK_JVMS, ...env },
  config: {
    java: { mavenRepository: MAVEN_REPOSITORY },
    languageServers: {
      java: { home: TEST_JDTLS_HOME, gradleHome: TEST_GRADLE_HOME, ...java },
      typescript: { home: TEST_NODE_SERVERS },
      python: { home: TEST_NODE_SERVERS },
      others,
    },
  },
});

export async function serve(files, settings = {}) {
  const baton = await startBaton(options(files, settings));
  return { baton, client: await baton.connect() };
}

/** Calls again for as long as the answer is that the server is indexing, as an agent is told to. */
export async function whenIndexed(client, tool, args) {
  for (;;) {
    const result = await client.call(tool, args);
    if (!result.isError) return result.structuredContent;
    if (result.structuredContent.error.details?.state !== "indexing") throw new Error(result.text);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

export const places = (items) => items.map(({ path, line }) => `${path.split("/").at(-1)}:${line}`);
export const names = (items) => items.map(({ name }) => name);
