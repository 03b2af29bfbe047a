import type { RequestHandler } from "express";
import type { Clock } from "../../base/clock.js";
import type { Store } from "../../base/store/store.js";
import type { Project } from "../../project/project.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";
import type { Audit } from "../audit/audit.js";
import type { Credentials } from "../auth/credentials.js";
import type { RoleRule } from "../auth/oidc/claims.js";
import type { Sessions } from "../auth/sessions.js";
import type { Tokens } from "../auth/tokens.js";
import type { Connecting } from "./api.js";
import type { SignIns } from "./sign-ins.js";

/** All that the dashboard's server side is built from. */
export interface DashboardParts {
  readonly settings: {
    readonly readOnly: boolean;
    readonly oidcIssuer: string | undefined;
    readonly oidcRoles: readonly RoleRule[];
  };
  readonly store: Store;
  readonly clock: Clock;
  readonly pipeline: Pipeline;
  readonly audit: Audit;
  readonly tokens: Tokens;
  readonly credentials: Credentials;
  readonly sessions: Sessions;
  readonly signIns: SignIns;
  readonly address: { readonly origin: string };
  readonly noAuth: boolean;
  /** How the operator starts Baton, for commands to paste. */
  readonly command: string;
  readonly connecting: (project: Project) => Connecting;
  /** Checks a credential in a header, as for /mcp, and puts its principal in the response's locals. */
  readonly authenticate: RequestHandler;
  /** Makes the error that turns a request away with this status, and that the audit records. */
  readonly refusal: (status: number, message: string) => Error;
}
