import { BatonError } from "../../../../base/errors.js";
import { nearest } from "../../../../base/nearest.js";
import { showName } from "../../../../base/wording.js";
import type { CodeProject } from "../code-project.js";
import { captured, classNameOf, JAVA } from "../dependency-rules.js";
import type { TestFilter } from "../runner.js";

export interface JavaTest {
  /** With its package. */
  readonly className: string;
  readonly method?: string;
  /** Whether its file holds `@Nested` classes, in which the method may lie. */
  readonly nests: boolean;
  readonly takesParameters: boolean;
}

/** The patterns by which Maven and Gradle know these tests. The two differ in the separator before a method. */
export function patternsFor(tests: readonly JavaTest[], separator: string): string {
  const patterns = tests.flatMap(({ className, method, nests }) =>
    [className, ...(nests ? [`${className}$*`] : [])].map((name) => (method ? name + separator + method : name)),
  );
  return patterns.join(",");
}

export const TEST_ANNOTATION = /@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b/;
const METHOD = /(?:\bvoid|\bfun|>)\s{1,20}([\p{L}\p{N}_$]+)[ \t]*\(/gu;

/**
 * The classes and methods that a selection means, or undefined for all. A name is `Class`, `method`, `Class#method` or
 * `Class.method`, with or without the package.
 */
export async function selectJavaTests(
  project: CodeProject,
  { files, name }: TestFilter,
): Promise<JavaTest[] | undefined> {
  if (files === undefined && name === undefined) return undefined;
  const wanted = name?.replace(/\(.*$/s, "").replace("#", ".").trim();
  const chosen: JavaTest[] = [];
  const offered: string[] = [];
  await project.eachSource(files ?? project.files.filter((path) => JAVA.isSource(path)), (path, text) => {
    if (files === undefined && !JAVA.isTest(path) && !TEST_ANNOTATION.test(text)) return;
    const className = classNameOf(path, text);
    const isMeant = (full: string): boolean => `.${full}`.endsWith(`.${wanted}`);
    const methods = captured(text, METHOD);
    const method = methods.find((one) => isMeant(`${className}.${one}`));
    const nests = /@(\w+\.)*Nested\b/.test(text);
    const takesParameters = method !== undefined && !text.includes(` ${method}()`);
    if (wanted === undefined || isMeant(className)) chosen.push({ className, nests, takesParameters });
    else if (method !== undefined) chosen.push({ className, method, nests, takesParameters });
    else offered.push(className.replace(/.*\./, ""), ...methods);
  });
  if (chosen.length > 0) return chosen.toSorted((a, b) => a.className.localeCompare(b.className));
  const near = nearest(wanted?.replace(/.*\./, "") ?? "", offered);
  throw new BatonError(
    "NOT_FOUND",
    `No test class or method is called ${showName(name ?? "")}.`,
    near === undefined ? "Name it as Class, method or Class#method." : `Did you mean ${near}?`,
  );
}
