// JDT LS compiles into the build's own output folders, and writes a class even for a source with errors. Maven would
// take that class for up to date. No setting moves those folders, but an Eclipse project can link one elsewhere.
import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { FileChangeType } from "vscode-languageserver-protocol";
import { segmentsBelow } from "../../../../files/workspace/locate.js";
import { openExactly } from "../../../sandbox/open-exactly.js";
import type { LspConnection } from "../../servers/connection.js";
import { classpathOf, SOURCE } from "./classpath.js";
import { escapeXml } from "./source-project.js";

/** Where the server keeps the `.project` file of a project that has none of its own. */
const DESCRIPTIONS = "index/.metadata/.plugins/org.eclipse.core.resources/.projects";

/** Keeps the server's Maven from copying resources, which it would do past the links. */
export const LIFECYCLE_MAPPINGS = `<lifecycleMappingMetadata><pluginExecutions><pluginExecution>
  <pluginExecutionFilter>
    <groupId>org.apache.maven.plugins</groupId>
    <artifactId>maven-resources-plugin</artifactId>
    <versionRange>[0,)</versionRange>
    <goals><goal>resources</goal><goal>testResources</goal><goal>copy-resources</goal></goals>
  </pluginExecutionFilter>
  <action><ignore/></action>
</pluginExecution></pluginExecutions></lifecycleMappingMetadata>`;

export interface EclipseProject {
  readonly name: string;
  readonly folder: string;
}

/** The folders directly in a project, such as `target`, below which the server would write classes. */
export async function outputFoldersIn(connection: LspConnection, folder: string): Promise<string[]> {
  const { entries, defaultOutput } = await classpathOf(connection, folder);
  const outputs = [defaultOutput, ...entries.map(({ output }) => output)];
  return [...new Set(outputs.flatMap((output) => (output && segmentsBelow(folder, output)?.[0]) || []))];
}

/** Links a project's output folders into the data folder, unless the project has a `.project` file of its own. */
export async function linkOutputFolders(
  connection: LspConnection,
  { name, folder }: EclipseProject,
  dataFolder: string,
): Promise<void> {
  // The whole of `target` is linked, since a link within it would be dropped when `mvn clean` deletes it.
  const outputs = await outputFoldersIn(connection, folder);
  if (outputs.length === 0) return;
  const data = await realpath(dataFolder);
  const links = new Map(outputs.map((output) => [output, join(data, "output", name, output)]));
  // Generated sources stay where the build puts them.
  for (const { kind, path } of (await classpathOf(connection, folder)).entries) {
    const segments = (kind === SOURCE && segmentsBelow(folder, path)) || [];
    if (outputs.includes(segments[0] ?? "")) links.set(segments.join("/"), path);
  }
  if (!(await addLinks(join(data, DESCRIPTIONS, name, ".project"), links))) return;
  const { href: uri } = pathToFileURL(join(folder, ".project"));
  connection.notify("workspace/didChangeWatchedFiles", { changes: [{ uri, type: FileChangeType.Changed }] });
}

async function addLinks(description: string, links: ReadonlyMap<string, string>): Promise<boolean> {
  // The project's build has run by now, and may have left symbolic links that lead out of its sandbox.
  const handle = await (process.platform === "linux"
    ? openExactly(description, constants.O_RDWR)
    : open(description, "r+").catch(() => undefined));
  try {
    if (!(await handle?.stat())?.isFile() || handle === undefined) return false;
    const added = [...links].map(
      ([name, path]) =>
        `<link><name>${escapeXml(name)}</name><type>2</type><location>${escapeXml(path)}</location></link>`,
    );
    const text = await handle.readFile("utf8");
    const withList = text.includes("</linkedResources>")
      ? text
      : text.replace("</projectDescription>", "<linkedResources></linkedResources>$&");
    await handle.write(
      withList.replace("</linkedResources>", (end) => added.join("") + end),
      0,
    );
    return true;
  } finally {
    await handle?.close();
  }
}
