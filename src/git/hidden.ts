import { count, listSome, showName } from "../base/wording.js";
import type { Workspace } from "../files/workspace/workspace.js";

/** Filters the names that git reports, and remembers those that the caller may not read. */
export class HiddenFiles {
  /** Secrets within the caller's paths. A reply may show their names, and never their content. */
  readonly secrets = new Set<string>();
  private readonly others = new Set<string>();
  private readonly isWithinLimits: (name: string) => boolean;

  constructor(private readonly workspace: Workspace) {
    const { paths } = workspace.principal;
    this.isWithinLimits = paths === undefined ? () => true : workspace.mounts.matcherFor(paths);
  }

  /** Whether the caller may read the file. If not, it is counted. */
  passes(name: string): boolean {
    if (this.workspace.allows(name, "read")) return true;
    const closure = this.workspace.protection.closureOf(name);
    if (closure === "secret" && this.isWithinLimits(name)) this.secrets.add(name);
    else if (closure !== "temporary") this.others.add(name);
    return false;
  }

  /** @param prefix Starts each note, such as `Not shown`. */
  notes(prefix: string): string[] {
    const secrets = listSome([...this.secrets].map(showName));
    const others = count(this.others.size, "changed file");
    return [
      ...(secrets === "" ? [] : [`${prefix}, as possible secrets: ${secrets}.`]),
      ...(this.others.size === 0 ? [] : [`${prefix}: ${others} that this credential may not read.`]),
    ];
  }
}
