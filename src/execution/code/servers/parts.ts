import type { Log } from "../../../base/log.js";
import type { Environment } from "../../../base/process/environment.js";
import type { Search } from "../../../files/search/search.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import type { PauseSwitch } from "../../sandbox/pause-switch.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { CodeSettings } from "../settings.js";

export interface ServerParts {
  readonly settings: CodeSettings;
  /** With the owner's rights. Only callers who may read all of it get these tools. */
  readonly workspace: Workspace;
  readonly search: Search;
  readonly sandbox: Sandbox;
  readonly pause: PauseSwitch;
  /** With a PATH on which no agent can have put a program. */
  readonly trustedEnvironment: Environment;
  readonly stateFolder: string;
  readonly log: Log;
}
