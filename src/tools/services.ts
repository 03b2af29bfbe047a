import type { Changes } from "../changes/changes.js";
import type { Edits } from "../edits/edits.js";
import type { Git } from "../git/git.js";
import type { Handoff } from "../handoff/handoff.js";
import type { Reader } from "../reading/reader.js";
import type { Search } from "../search/search.js";
import type { Workspace } from "../workspace/workspace.js";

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
