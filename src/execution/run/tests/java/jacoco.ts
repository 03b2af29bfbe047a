import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { openPromise as openZip } from "yauzl";
import { builtFile } from "../../../../base/installation.js";
import type { Environment } from "../../../../base/process/environment.js";
import { packageOf } from "../../../code/languages/java/package-name.js";
import { jvmSources } from "../frames.js";
import { classNameOf, JAVA } from "../dependency-rules.js";
import { type RawResults, readScratch, type RunContext } from "../runner.js";
import { type JavaSettings, quoted } from "./build.js";
import { QUICK_START } from "./javac.js";

const SYSTEM_JARS = ["org.jacoco.agent", "org.jacoco.core", "asm-all"].map((name) => `/usr/share/java/${name}.jar`);
const AGENT = "jacocoagent.jar";
const CONVERTER = builtFile("execution/run/tests/java/JacocoToLcov.java");

export interface JacocoRun {
  /** Puts the agent into every JVM that starts, which unlike an option no build file can override. */
  readonly environment: Environment;
  report(classFolders: readonly string[]): Promise<Pick<RawResults, "lcov" | "noCoverage">>;
}

export const jacocoJars = ({ jacoco }: JavaSettings): readonly string[] => jacoco ?? SYSTEM_JARS;

/** Gets JaCoCo ready for one run of tests. Where JaCoCo is missing, the result is the reason. */
export async function prepareJacoco(context: RunContext, settings: JavaSettings): Promise<JacocoRun | string> {
  const { scratch } = context;
  const jars = jacocoJars(settings);
  const agent = jars.every((jar) => existsSync(jar)) ? await findAgent(context, jars) : undefined;
  if (agent === undefined) return "JaCoCo is not installed, which the owner does with `baton setup java`";
  const data = join(scratch, "jacoco.exec");
  const option = `-javaagent:${agent}=destfile=${data},includes=${(await ownClasses(context)).join(":")}`;
  return {
    environment: { JAVA_TOOL_OPTIONS: quoted(option) },
    async report(classFolders) {
      const args = [
        QUICK_START,
        "-cp",
        jars.join(delimiter),
        CONVERTER,
        data,
        join(scratch, "lcov.info"),
        ...classFolders,
      ];
      const step = await context.execute({ program: "java", args }, { readable: [CONVERTER] });
      if (step.exitCode !== 0) {
        const isTooOld = step.output().includes("Unsupported class file major version");
        return {
          noCoverage: isTooOld
            ? "this JaCoCo is too old for these classes"
            : "JaCoCo failed, as the runner's output shows",
        };
      }
      const sourceOf = jvmSources(context.project);
      const lcov = (await readScratch(context, "lcov.info")).replaceAll(/(?<=^SF:).+/gm, (name) => {
        const path = sourceOf(name);
        return path === undefined ? name : context.project.local(path);
      });
      return { lcov };
    },
  };
}

/** JaCoCo ships its agent as a jar of its own, or packed inside org.jacoco.agent. */
async function findAgent({ scratch }: RunContext, jars: readonly string[]): Promise<string | undefined> {
  const ready = jars.find((jar) => /(jacocoagent|agent.*-runtime)\.jar$/.test(jar));
  const packed = jars.find((jar) => /org\.jacoco\.agent[^/\\]*\.jar$/.test(jar));
  if (ready !== undefined || packed === undefined) return ready;
  const archive = await openZip(packed, { autoClose: false });
  try {
    for await (const entry of archive.eachEntry()) {
      if (entry.fileName !== AGENT) continue;
      await writeFile(join(scratch, AGENT), await archive.openReadStreamPromise(entry), { flag: "wx" });
      return join(scratch, AGENT);
    }
    return undefined;
  } finally {
    archive.close();
  }
}

/** Patterns for the project's classes, so that the agent leaves the build tool's and the libraries' alone. */
async function ownClasses({ project }: RunContext): Promise<string[]> {
  const patterns = new Set<string>();
  await project.eachSource(
    project.files.filter((path) => JAVA.isSource(path)),
    (path, text) => {
      const top = packageOf(text).split(".").slice(0, 3).join(".");
      patterns.add(top === "" ? `${classNameOf(path, text).replaceAll(/[^\w$]/g, "?")}*` : `${top}.*`);
    },
  );
  return [...patterns];
}
