import { BatonError } from "../../../base/errors.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { CodeProject } from "./code-project.js";
import type { DependencyRules } from "./dependency-rules.js";

export interface ChosenTests {
  /** Undefined when all the tests have to run. */
  readonly files?: readonly string[];
  readonly explanation?: string;
}

/** Files that no test is taken to depend on: prose, pictures, and what builds leave behind. */
const INERT =
  /\.(md|markdown|rst|adoc|png|jpe?g|gif|svg|pyc|class)$|(^|\/)(LICEN[CS]E[^/]*|\.gitignore|\.gitattributes|\.editorconfig)$|(^|\/)(\.github|\.gradle|\.pytest_cache|node_modules)\//;
const BUILD_OUTPUT = /^(?!(.*\/)?src\/)(.*\/)?(target|build|coverage)\//;

const names = (paths: readonly string[]): string => listSome(paths.map(showName));

/**
 * The test files that changed, or that depend on a changed file through any chain of others.
 * @param outside Changed files beyond the project's folder. Links to those are not followed.
 */
export async function findAffected(
  project: CodeProject,
  language: DependencyRules,
  uncommitted: readonly string[],
  outside: readonly string[] = [],
): Promise<ChosenTests> {
  const unfollowed = outside.filter((path) => language.isSource(path));
  const gap =
    unfollowed.length > 0 ? ` Changes outside the project's folder were not followed: ${names(unfollowed)}.` : "";
  const changed = uncommitted.filter(
    (path) => language.isSource(path) || !(INERT.test(path) || BUILD_OUTPUT.test(path)),
  );
  const opaque = changed.filter((path) => !language.isSource(path) || language.isGlobal(path));
  if (opaque.length > 0) {
    return { explanation: `All tests, because the source does not show which of them depend on ${names(opaque)}.` };
  }

  const { provided, dependents } = await readLinks(project, language, changed);
  const reached = new Set(changed);
  for (const path of reached) {
    for (const key of provided.get(path) ?? []) dependents.get(key)?.forEach((dependent) => reached.add(dependent));
  }
  const global = [...reached].filter((path) => language.isGlobal(path));
  if (global.length > 0) return { explanation: `All tests, because the changes reach ${names(global)}.` };

  const files = [...reached].filter((path) => language.isTest(path) && project.holds(path)).toSorted();
  if (files.length === 0) {
    throw new BatonError(
      "NOT_FOUND",
      changed.length === 0
        ? `No tests ran, because no code ${gap && "in the project "}has uncommitted changes.${gap}`
        : `No tests ran, because none reaches ${names(changed)} by ${language.links}.${gap}`,
      "Leave out affected to run them all, or write a test.",
    );
  }
  return {
    files,
    explanation:
      `${count(files.length, "test file")} (${names(files)}), found by following ${language.links} back from the uncommitted ${names(changed)}. ` +
      `What is reached only at run time, as by reflection or injection, is not seen.${gap}`,
  };
}

async function readLinks(
  project: CodeProject,
  language: DependencyRules,
  changed: readonly string[],
): Promise<{ provided: Map<string, string[]>; dependents: Map<string, string[]> }> {
  const sources = [...new Set([...project.files.filter((path) => language.isSource(path)), ...changed])];
  const provided = new Map<string, string[]>();
  const dependents = new Map<string, string[]>();
  await project.eachSource(sources, (path, text) => {
    const keys = language.provides(path, text);
    provided.set(path, keys);
    for (const key of keys) dependents.set(key, []);
  });
  // A second pass, so that the many names which lead to nothing in the project are never held.
  await project.eachSource(sources, (path, text) => {
    for (const key of new Set(language.needs(path, text))) dependents.get(key)?.push(path);
  });
  return { provided, dependents };
}
