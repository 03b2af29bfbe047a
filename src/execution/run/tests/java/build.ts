import type { Invocation } from "../../../../base/process/environment.js";
import type { BuildTool } from "../../../code/languages/java/build-tools.js";
import type { RawResults, RunContext, RunnerName } from "../runner.js";
import type { JavaTest } from "./select.js";

export interface JavaSettings {
  /** The jars of JUnit's console launcher, of JaCoCo, and of the libraries of a project with no build file. */
  readonly junit?: readonly string[];
  readonly jacoco?: readonly string[];
  readonly libraries?: readonly string[];
  readonly mavenRepository?: string;
  /** The build to prefer where a project has both. */
  readonly build?: BuildTool;
  /** Whether a build would find no network. */
  readonly offline: boolean;
}

/** One way to build a Java project: Maven, Gradle, or plain javac. */
export interface JavaBuild {
  readonly name: RunnerName;
  /**
   * Compiles the code and the tests with debug information, or throws `compileError`. Returns the class path of the
   * tests, with the project's own classes first.
   */
  compile(context: RunContext): Promise<string[]>;
  /**
   * Runs these tests, or all.
   * @param environment Must reach the JVM of the tests.
   */
  test(
    context: RunContext,
    tests: readonly JavaTest[] | undefined,
    environment: Invocation["environment"],
  ): Promise<RawResults & { readonly classFolders: readonly string[] }>;
}

/** The host paths that a Java program must be allowed to read. */
export function javaReadable({ junit = [], jacoco = [], libraries = [] }: JavaSettings): string[] {
  return [...junit, ...jacoco, ...libraries];
}

/** Quotes an argument for an @-file of javac or java, or in JAVA_TOOL_OPTIONS. */
export const quoted = (path: string): string => `"${path.replaceAll("\\", "/").replaceAll('"', '\\"')}"`;
