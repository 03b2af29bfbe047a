import type { Call } from "../../../base/caller.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { baseOf, childName, isWithin, lineage, parentOf } from "../../../base/paths.js";
import { listSome, showName } from "../../../base/wording.js";
import type { Search } from "../../../files/search/search.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import { BUILD_FILES, type BuildTool, inOrderOfChoice } from "../../code/languages/java/build-tools.js";
import { CodeProject } from "./code-project.js";
import { JAVA, JAVASCRIPT, NODE_JAVASCRIPT, PYTHON } from "./dependency-rules.js";
import type { RunnerName } from "./runner.js";

interface ProjectKind {
  readonly runners: readonly RunnerName[];
  /** The files that make a folder a project. With none, source files are enough. */
  readonly marks: readonly string[];
  /** Whether a marked folder within another is a module, which only the outer one can build. */
  readonly nests?: boolean;
  readonly isCode: (path: string) => boolean;
}

const isJava = (path: string): boolean => JAVA.isSource(path);
const isJavaScript = (path: string): boolean => NODE_JAVASCRIPT.isTest(path) || JAVASCRIPT.isTest(path);
const isPython = (path: string): boolean => PYTHON.isTest(path);

const KINDS: readonly ProjectKind[] = [
  { runners: ["maven"], marks: BUILD_FILES.maven, nests: true, isCode: isJava },
  { runners: ["gradle"], marks: BUILD_FILES.gradle, nests: true, isCode: isJava },
  { runners: ["node", "vitest"], marks: ["package.json"], isCode: isJavaScript },
  {
    runners: ["pytest"],
    marks: ["pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini"],
    isCode: isPython,
  },
  { runners: ["junit"], marks: [], isCode: isJava },
  { runners: ["node", "vitest"], marks: [], isCode: isJavaScript },
  { runners: ["pytest"], marks: [], isCode: isPython },
];

const OTHER_RUNNERS = ["jest", "mocha", "ava", "jasmine"];

export interface FoundProject {
  readonly project: CodeProject;
  readonly runner: RunnerName;
  /** The other build of a Java project that has two. */
  readonly fallback?: RunnerName;
}

/**
 * The project that holds a path, or else the only one that the path holds.
 * @param runners Only these may be chosen.
 */
export async function findCodeProject(
  {
    workspace,
    search,
    java,
  }: { readonly workspace: Workspace; readonly search: Search; readonly java: { readonly build?: BuildTool } },
  { signal }: Call,
  path: CheckedPath,
  runners: readonly RunnerName[],
): Promise<FoundProject> {
  const top = await workspace.resolve(path.mount.name || ".", "read");
  const listed = (await search.files({ workspace, path: top, signal })).files;
  const files = listed.filter((file) => workspace.mounts.mountOf(file) === path.mount);
  const all = new CodeProject(workspace, top, files);
  const kinds = KINDS.filter((kind) => kind.runners.some((runner) => runners.includes(runner)));
  const [folder, kind] = choose(all, path.realRelative, kinds);

  const within = files.filter((file) => isWithin(folder, file));
  const project = new CodeProject(workspace, await workspace.resolve(folder, "read"), within);
  const builds = inOrderOfChoice(java.build).filter(
    (tool) => runners.includes(tool) && BUILD_FILES[tool].some((name) => project.holds(project.child(name))),
  );
  if (kind.isCode === isJava && builds[0] !== undefined) return { project, runner: builds[0], fallback: builds[1] };
  const [only, another] = kind.runners.filter((runner) => runners.includes(runner));
  return { project, runner: only !== undefined && another === undefined ? only : await javaScriptRunner(all, folder) };
}

function choose(all: CodeProject, path: string, kinds: readonly ProjectKind[]): [folder: string, kind: ProjectKind] {
  const below = all.files.filter((file) => isWithin(path, file));
  const isMarked = (folder: string, { marks }: ProjectKind): boolean =>
    marks.some((mark) => all.holds(childName(folder, mark)));
  const outermost = (folder: string, kind: ProjectKind): string =>
    (kind.nests ? lineage(folder).findLast((one) => isMarked(one, kind)) : undefined) ?? folder;

  // A build file counts where it has code to run, since a package.json or pyproject.toml may only hold some tools.
  const present = kinds.filter((kind) => below.some(kind.isCode));
  for (const folder of lineage(path)) {
    const kind = (present.length > 0 ? present : kinds).find((one) => isMarked(folder, one));
    if (kind !== undefined) return [outermost(folder, kind), kind];
  }
  const inner = new Map<string, ProjectKind>();
  for (const folder of new Set(below.map((file) => parentOf(file)))) {
    const kind = present.find((one) => isMarked(folder, one));
    if (kind !== undefined) inner.set(outermost(folder, kind), kind);
  }
  const [only, another] = inner;
  if (another !== undefined) {
    const names = listSome([...inner.keys()].map(showName), 20);
    throw invalid(`There are several projects: ${names}.`, "Name one as path.");
  }
  if (only !== undefined) return only;
  const [bare] = present.filter(({ marks }) => marks.length === 0);
  // With no build file, a project starts above its src or test folder.
  const sources = lineage(path).findLast((folder) => /^(src|tests?)$/.test(baseOf(folder)));
  if (bare !== undefined) return [sources ? parentOf(sources) : all.holds(path) ? parentOf(path) : path, bare];
  throw new BatonError(
    "NOT_FOUND",
    `There are no tests for JUnit, vitest, node --test or pytest in ${showName(path)}.`,
    "Name another path, or use run_command for another runner.",
  );
}

async function javaScriptRunner(all: CodeProject, folder: string): Promise<RunnerName> {
  for (const one of lineage(folder)) {
    const { scripts, dependencies, devDependencies } = manifestIn(await all.source(childName(one, "package.json")));
    const packages = { ...dependencies, ...devDependencies };
    if (/\bnode .*--test\b/.test(scripts?.test ?? "")) return "node";
    if ("vitest" in packages) return "vitest";
    const other = OTHER_RUNNERS.find((name) => name in packages);
    if (other !== undefined) {
      throw new BatonError(
        "UNAVAILABLE",
        `This project uses ${other}, which run_tests does not know.`,
        "Use run_command.",
      );
    }
  }
  return "node";
}

export function manifestIn(text: string): Partial<Record<string, Record<string, string>>> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    // package.json is missing, or is broken, which the runner will report.
    return {};
  }
}
