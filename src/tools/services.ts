import type { Changes } from "../files/changes/changes.js";
import type { Edits } from "../files/edits/edits.js";
import type { Reader } from "../files/reading/reader.js";
import type { Search } from "../files/search/search.js";
import type { Workspace } from "../files/workspace/workspace.js";
import type { Git } from "../git/git.js";
import type { Handoff } from "../project/handoff.js";

/** The lower layers that every tool can reach. An opt-in tool is given its own service when it is made. */
export interface Services {
  readonly workspace: Workspace;
  readonly reader: Reader;
  readonly search: Search;
  readonly changes: Changes;
  readonly edits: Edits;
  readonly git: Git;
  readonly handoff: Handoff;
}
