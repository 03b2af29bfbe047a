import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { fingerprintOf } from "../../../../base/fingerprint.js";
import { LIMITS } from "../../../../base/limits.js";
import { childName, parentOf } from "../../../../base/paths.js";
import type { CodeProject } from "../code-project.js";
import { readJUnitXml, type TestCase } from "../junit-xml.js";

/** The workspace's names for the folders that a build may write into. */
export function modulesOf(project: CodeProject): string[] {
  const folders = project.files.flatMap((path) => {
    if (/(^|\/)(pom\.xml|build\.gradle(\.kts)?)$/.test(path)) return [parentOf(path)];
    const at = `/${path}`.search(/\/src\/(main|test)\//);
    return at === -1 ? [] : [path.slice(0, Math.max(0, at - 1)) || "."];
  });
  return [...new Set(folders)];
}

/** The fingerprint of each XML report in the folder `local` of each module, by its workspace name. */
async function listReports(project: CodeProject, local: string): Promise<Map<string, string>> {
  const fingerprints = new Map<string, string>();
  for (const module of modulesOf(project)) {
    const name = childName(module, local);
    const folder = await project.workspace.resolve(name, "read", { kind: "folder" }).catch(() => undefined);
    if (folder === undefined) continue;
    for (const file of await readdir(folder.real).catch(() => [])) {
      if (!/^TEST-.*\.xml$/.test(file)) continue;
      const stats = await lstat(join(folder.real, file)).catch(() => undefined);
      if (stats !== undefined) fingerprints.set(childName(name, file), fingerprintOf(stats));
    }
  }
  return fingerprints;
}

/** Call this before a build. The function that it returns reads the reports written since, and none of an earlier run. */
export async function watchReports(project: CodeProject, local: string): Promise<() => Promise<TestCase[]>> {
  const earlier = await listReports(project, local);
  return async () => {
    const reports: TestCase[][] = [];
    for (const [path, fingerprint] of await listReports(project, local)) {
      if (earlier.get(path) !== fingerprint)
        reports.push(await readJUnitXml(await project.read(path, LIMITS.testReportBytes)));
    }
    return reports.flat();
  };
}
