import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { isWithin, parentOf } from "../../../../base/paths.js";
import type { LaunchContext } from "../language.js";
import { packageOf } from "./package-name.js";

const LINK = "root";

export const escapeXml = (text: string): string => text.replaceAll(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The folders at which package names start, judged by one file in each folder. */
export async function sourceRootsOf(files: readonly string[], read: LaunchContext["read"]): Promise<string[]> {
  const sources = files.filter((file) => file.endsWith(".java") && !file.endsWith("module-info.java"));
  const roots = new Set<string>();
  for (const [folder, file] of new Map(sources.map((source) => [parentOf(source), source]))) {
    const packagePath = packageOf((await read(file))?.text ?? "").replaceAll(".", "/");
    const fits = packagePath !== "" && `/${folder}`.endsWith(`/${packagePath}`);
    roots.add(fits ? folder.slice(0, -packagePath.length).replace(/\/$/, "") || "." : folder);
  }
  return [...roots].sort();
}

/** The jars in the root's `lib`, where a project with no build keeps them. Links are passed over. */
export async function localJars(root: string): Promise<string[]> {
  const folders = (await readdir(root, { withFileTypes: true })).filter(
    (entry) => entry.isDirectory() && /^libs?$/.test(entry.name),
  );
  const jars = folders.map(async ({ name: folder }) => {
    const entries = await readdir(join(root, folder), { withFileTypes: true });
    return entries
      .filter((entry) => entry.isFile() && entry.name.endsWith(".jar"))
      .map(({ name }) => join(root, folder, name));
  });
  return (await Promise.all(jars)).flat();
}

export interface SourceProject {
  readonly root: string;
  readonly sourceRoots: readonly string[];
  readonly excluded: readonly string[];
  readonly jars: readonly string[];
}

/**
 * Writes an Eclipse project that only links to the workspace. Given that project in place of the root, the server meets
 * none of the project's build files, builders or annotation processors, and puts its classes here.
 */
export async function writeSourceProject(folder: string, project: SourceProject): Promise<void> {
  const { root, sourceRoots, excluded, jars } = project;
  const sources = sourceRoots.map((source) => {
    const nested = [...sourceRoots, ...excluded].filter((other) => other !== source && isWithin(source, other));
    const excluding = ["**/module-info.java", ...nested.map((other) => `${posix.relative(source, other)}/`)].join("|");
    const path = escapeXml(posix.join(LINK, source));
    return `<classpathentry kind="src" path="${path}" including="**/*.java" excluding="${escapeXml(excluding)}"/>`;
  });
  const classpath = `<classpath>
  ${sources.join("\n  ")}
  <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>
  ${[...new Set(jars)].map((jar) => `<classpathentry kind="lib" path="${escapeXml(jar)}"/>`).join("\n  ")}
  <classpathentry kind="output" path="classes"/>
</classpath>`;
  const description = `<projectDescription>
  <name>sources</name>
  <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
  <natures><nature>org.eclipse.jdt.core.javanature</nature></natures>
  <linkedResources>
    <link><name>${LINK}</name><type>2</type><location>${escapeXml(root)}</location></link>
  </linkedResources>
</projectDescription>`;
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, ".classpath"), classpath);
  await writeFile(join(folder, ".project"), description);
}
