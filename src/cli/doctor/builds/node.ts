import { listSome, showName } from "../../../base/wording.js";
import { manifestIn } from "../../../execution/run/tests/find-project.js";
import { installed } from "../../../execution/run/tests/runners/vitest.js";
import { type DoctorFinding, fail, note, ok } from "../finding.js";
import type { Build } from "./build.js";

const INSTALLERS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun" };

export async function checkNodePackages({ project }: Build): Promise<DoctorFinding[]> {
  // With Yarn's Plug'n'Play there is no node_modules to look in.
  if (project.holds(project.child(".pnp.cjs"))) return [];
  const { dependencies, devDependencies } = manifestIn(await project.source(project.child("package.json")));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  const isInstalled = (name: string): boolean => installed(project, `${name}/package.json`) !== undefined;
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length > 0) {
    const installer = Object.entries(INSTALLERS).find(([file]) => project.holds(project.child(file)))?.[1] ?? "npm";
    const fix = `Run \`${installer} install\` in ${project.folder.real}.`;
    return [fail("Node packages", `These are not installed: ${listSome(missing.map(showName))}.`, fix)];
  }
  const found = ok("Node packages", "all that package.json lists are installed");
  if (!names.includes("vitest") || ["v8", "istanbul"].some((one) => isInstalled(`@vitest/coverage-${one}`)))
    return [found];
  return [found, note("Vitest coverage", "It cannot be measured.", "Add @vitest/coverage-v8 to the project.")];
}
