import { BatonError, invalid } from "../../../base/errors.js";
import { nearest } from "../../../base/nearest.js";
import { listSome, showName } from "../../../base/wording.js";
import type { CodeProject } from "../../run/tests/code-project.js";
import { TEST_ANNOTATION } from "../../run/tests/java/select.js";
import { classNameOf } from "../../run/tests/dependency-rules.js";
import type { LaunchTarget } from "../debugger.js";

const MAIN_METHOD = /\bvoid\s{1,20}main\s{0,20}\(/;

export async function findTargets(sources: CodeProject): Promise<LaunchTarget[]> {
  const targets: LaunchTarget[] = [];
  await sources.eachSource(sources.files, (path, text) => {
    const name = classNameOf(path, text);
    if (MAIN_METHOD.test(text)) targets.push({ kind: "main", name, path });
    if (TEST_ANNOTATION.test(text)) targets.push({ kind: "test", name, path });
  });
  return targets.toSorted((a, b) => a.kind.localeCompare(b.kind) || a.path.localeCompare(b.path));
}

/** The main class that a name means, with or without its package. With no name, the only one. */
export function chooseMain(targets: readonly LaunchTarget[], wanted: string | undefined): LaunchTarget {
  const mains = targets.filter(({ kind }) => kind === "main");
  const exact = mains.filter(({ name }) => name === wanted);
  const meant = exact.length > 0 ? exact : mains.filter(({ name }) => !wanted || name.endsWith(`.${wanted}`));
  const [only, another] = meant;
  if (another !== undefined) {
    const names = meant.map(({ name, path }) => `${name} (${showName(path)})`);
    throw invalid(
      `There are several main classes: ${listSome(names, 20)}.`,
      "Name one in full as main, or its project as path.",
    );
  }
  if (only !== undefined) return only;
  const simple = (name: string): string => name.slice(name.lastIndexOf(".") + 1);
  const near = nearest(
    simple(wanted ?? ""),
    mains.map(({ name }) => simple(name)),
  );
  throw new BatonError(
    "NOT_FOUND",
    wanted ? `No class with a main method is called ${showName(wanted)}.` : "No class here has a main method.",
    near === undefined ? 'See what can be launched with action "list", or name a test.' : `Did you mean ${near}?`,
  );
}
