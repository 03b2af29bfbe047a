import type { Call } from "../../base/caller.js";
import type { Changes, Draft } from "../changes/changes.js";
import type { Search } from "../search/search.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Failures } from "./failures.js";
import type { OpenTexts } from "./open-texts.js";
import type { Report } from "./report.js";
import type { SlowWork } from "./slow-work.js";

/** All that one run of a plan works with. */
export interface Planning {
  readonly call: Call;
  /** With the caller's rights. */
  readonly workspace: Workspace;
  readonly changes: Changes;
  readonly search: Search;
  readonly defaultEncoding: string | undefined;
  readonly draft: Draft;
  readonly texts: OpenTexts;
  readonly report: Report;
  readonly failures: Failures;

  /** The only part that outlasts the run. */
  readonly slow: SlowWork;
  /** The files that earlier edits of the run made, and whether any moved or copied a folder. */
  readonly arrivals: { readonly files: Set<CheckedPath>; folder: boolean };
}
