import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { segmentsBelow } from "../../../../files/workspace/locate.js";
import type { LspConnection } from "../../servers/connection.js";

const ENTRIES = "org.eclipse.jdt.ls.core.classpathEntries";
const JDK = "org.eclipse.jdt.ls.core.vm.location";
const OUTPUT = "org.eclipse.jdt.ls.core.outputPath";
export const [LIBRARY, SOURCE, CONTAINER] = [1, 3, 5];

interface ClasspathEntry {
  readonly kind: number;
  readonly path: string;
  readonly output?: string;
}

/** What its build gave a project, in host paths. */
export async function classpathOf(
  connection: LspConnection,
  folder: string,
): Promise<{ entries: ClasspathEntry[]; jdk: string; defaultOutput: string }> {
  const settings = await connection.execute<{ [ENTRIES]: ClasspathEntry[]; [JDK]: string; [OUTPUT]: string }>(
    "java.project.getSettings",
    [pathToFileURL(folder).href, [ENTRIES, JDK, OUTPUT]],
  );
  return { entries: settings[ENTRIES], jdk: settings[JDK], defaultOutput: settings[OUTPUT] };
}

/** Adds jars to the classpath that its build gave a project, and says whether it could. */
export async function addJars(connection: LspConnection, folder: string, jars: readonly string[]): Promise<boolean> {
  // The server would save the addition in the project's own file.
  if (existsSync(join(folder, ".classpath"))) return false;
  const { href } = pathToFileURL(folder);
  const classpath = await classpathOf(connection, folder);
  const missing = jars.filter((jar) => existsSync(jar) && !classpath.entries.some(({ path }) => path === jar));
  if (missing.length === 0) return true;
  const entries = classpath.entries.map((entry) => (entry.kind === SOURCE ? within(folder, entry) : entry));
  if (entries.includes(undefined)) return false;
  const classpathEntries = [
    // The list that the server gives lacks the JDK, and the one that it takes must have it.
    { kind: CONTAINER, path: `org.eclipse.jdt.launching.JRE_CONTAINER${classpath.jdk}` },
    ...entries,
    ...missing.map((path) => ({ kind: LIBRARY, path })),
  ];
  await connection.execute("java.project.updateClassPaths", [href, JSON.stringify({ classpathEntries })]);
  return true;
}

/** The server gives a source folder by its host path, and takes it back only relative to the project. */
function within(folder: string, entry: ClasspathEntry): ClasspathEntry | undefined {
  const relative = (path: string): string | undefined => segmentsBelow(folder, path)?.join("/");
  const [path, output] = [relative(entry.path), entry.output && relative(entry.output)];
  const isOutside = path === undefined || (entry.output !== undefined && output === undefined);
  return isOutside ? undefined : { ...entry, path: path || ".", output };
}
