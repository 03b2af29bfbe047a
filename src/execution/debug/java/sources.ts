import { posix } from "node:path";
import { invalid } from "../../../base/errors.js";
import { baseOf } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { Search } from "../../../files/search/search.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import { packageOf } from "../../code/languages/java/package-name.js";
import { CodeProject } from "../../run/tests/code-project.js";
import { JAVA } from "../../run/tests/dependency-rules.js";
import { readSourceText } from "../source-text.js";

/** The sources at or below a path, as they are now. */
export async function findSources(
  { workspace, search }: { readonly workspace: Workspace; readonly search: Search },
  path: CheckedPath,
  signal: AbortSignal,
): Promise<CodeProject> {
  const { files } = await search.files({ workspace, path, signal });
  return new CodeProject(
    workspace,
    path,
    files.filter((file) => JAVA.isSource(file)),
  );
}

/**
 * Translates between the workspace's paths and the JVM's names for sources, such as `shop/Price.java`. It goes by the
 * package that a file declares, since its folders need not match that.
 */
export class SourceNames {
  private readonly paths = new Map<string, string | undefined>();

  constructor(private readonly project: CodeProject) {}

  /** From now on the name means this path, even where another file has the same one. */
  async nameOf(path: string): Promise<string> {
    if (!JAVA.isSource(path)) {
      throw invalid(`${showName(path)} is not a Java source.`, "Name a .java file.");
    }
    const name = nameFor(path, await readSourceText(this.project.workspace, path));
    this.paths.set(name, path);
    return name;
  }

  /** Undefined for the code of a library. */
  async pathOf(name: string): Promise<string | undefined> {
    if (!this.paths.has(name)) this.paths.set(name, await this.search(name));
    return this.paths.get(name);
  }

  private async search(name: string): Promise<string | undefined> {
    const ending = `/${baseOf(name)}`;
    for (const path of this.project.files.filter((file) => `/${file}`.endsWith(ending))) {
      if (nameFor(path, await this.project.source(path)) === name) return path;
    }
    return undefined;
  }
}

function nameFor(path: string, text: string): string {
  return posix.join(packageOf(text).replaceAll(".", "/"), baseOf(path));
}
