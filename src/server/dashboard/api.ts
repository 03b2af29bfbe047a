// What passes between the page and the server. Times are milliseconds since 1970, but for those of the handoff and audit.

import type { ProjectRights } from "../../base/caller.js";
import type { ChangeDetail, HistoryEntry, Space } from "../../files/changes/history/types.js";
import type { ChangedFile } from "../../files/changes/types.js";
import type { NamedCommit } from "../../git/history/holding.js";
import type { Need } from "../../project/needs.js";
import type { ProjectSummary } from "../../tools/calls/many-projects.js";
import type { Figures } from "../audit/figures.js";
import type { RecentCall } from "../audit/recent.js";
import type { CredentialInfo } from "../auth/credentials.js";
import type { OFFERED_ROLES } from "../auth/oauth/approver.js";
import type { McpSession } from "../auth/sessions.js";
import type { BoardActions, BoardResults, BoardViews } from "./board/api.js";

/** The one view that the page polls. The page fetches the others when `lastCall` or `lastChange` moves. */
export interface Pulse {
  /** The name of the project that is shown, and of all that the visitor owns. */
  readonly workspace: string;
  readonly projects: readonly string[];
  readonly version: string;
  readonly mcpUrl: string;
  /** How the operator starts Baton, such as `baton` or `node dist/main.js`. */
  readonly command: string;
  readonly readOnly: boolean;
  readonly pausedAt: number | null;
  /** This browser's sign-in. Null under --no-auth, and for a credential in a header. */
  readonly signInId: string | null;
  readonly now: number;
  readonly lastCall: number;
  readonly lastChange: number;
}

export interface Truncated<Item> {
  readonly items: readonly Item[];
  readonly total: number;
}

export interface Browser {
  readonly id: string;
  readonly principal: string;
  readonly userAgent: string;
  readonly created: number;
}

/** With its rights in the project that is shown, if it has any. */
export type ShownCredential = Pick<CredentialInfo, "name" | "kind" | "client" | "created" | "expires"> &
  Partial<ProjectRights>;

export interface ProjectOverview extends ProjectSummary {
  readonly needs?: readonly { readonly kind: Need["kind"]; readonly count: number }[];
  readonly isPaused?: boolean;
}

export interface AccessSummary {
  readonly noAuth: boolean;
  readonly credentials: readonly ShownCredential[];
  readonly sessions: Truncated<McpSession>;
  readonly browsers: readonly Browser[];
}

export interface Connecting {
  /** The address for a client on Baton's machine. */
  readonly localUrl: string;
  /** The address for a client on the internet, if there is one. */
  readonly publicUrl: string | undefined;
  /** A step may have further lines, which are text to paste. */
  readonly clients: readonly { readonly name: string; readonly title: string; readonly steps: readonly string[] }[];
}

export interface ConnectSummary extends Connecting {
  /** Why this visitor can make no pairing code, or no token. Null where they can. */
  readonly noPairing: string | null;
  readonly noTokens: string | null;
}

export type TokenRole = (typeof OFFERED_ROLES)[number];

/** What taking back an agent's work would do. */
export interface UndoPreview {
  /** Stands for all of this. `undo_by` takes it as `expected`. */
  readonly digest: string;
  readonly files: Truncated<ChangedFile>;
  readonly commits: Truncated<NamedCommit>;
}

/** The files that undos at the dashboard have changed, and that no commit has yet. */
export interface UncommittedUndos {
  /** Stands for the files as they are. `commit_undos` takes it as `expected`. */
  readonly digest: string;
  readonly fileCount: number;
}

export interface ListedChange extends HistoryEntry {
  /** In the list of deleted files, the folders that went with them. */
  readonly goneFolders?: readonly string[];
}

/** The answer to `GET /dashboard/api/NAME`, by name. */
export interface Views extends BoardViews {
  readonly pulse: Pulse;
  readonly projects: { readonly projects: readonly ProjectOverview[] };
  /** `position` is that of the latest change of all when the list was made. */
  readonly changes: { readonly changes: readonly ListedChange[]; readonly next?: number; readonly position: number };
  readonly change: ChangeDetail;
  readonly space: Space;
  readonly calls: { readonly calls: readonly RecentCall[]; readonly next?: number; readonly tools: readonly string[] };
  readonly access: AccessSummary;
  readonly connect: ConnectSummary;
  readonly figures: Figures;
}

/** The body of `POST /dashboard/api/actions/NAME`, by name, as far as the page uses it. */
export interface Actions extends BoardActions {
  readonly undo: { changeId: string; path?: string };
  readonly preview_undo_by: { by: string; since?: string };
  readonly undo_by: { by: string; since?: string; expected: string };
  readonly preview_commit: { cursor?: string };
  readonly commit_undos: { expected: string };
  readonly free_claim: { taskId: string; holder: string };
  readonly pause: { paused: boolean };
  readonly purge: { path: string; asOf: number };
  readonly pair: Record<string, never>;
  readonly create_token: { name: string; role: TokenRole; paths?: string[]; expires?: string };
  readonly revoke: { name: string; created: number };
  readonly grant: { name: string; created: number; role: TokenRole | "none" };
  readonly end_session: { id: string };
  readonly sign_out: { id: string };
}

export interface ActionResult {
  /** Null when the action found nothing to change. */
  readonly changeId?: string | null;
  readonly diff?: string;
  readonly nextCursor?: string;
  readonly notes: readonly string[];
  /** What the owner must not miss. The page shows these until they are dismissed. */
  readonly warnings?: readonly string[];
  /** Whether what an undo took back is still on the branch. */
  readonly needsCommit?: boolean;
}

/** What some actions answer besides, by name. */
export interface Results extends BoardResults {
  readonly preview_undo_by: UndoPreview;
  readonly undo_by: { readonly fileCount: number };
  readonly preview_commit: UncommittedUndos;
  readonly commit_undos: { readonly fileCount: number };
  readonly pair: { readonly code: string; readonly expires: number };
  readonly create_token: { readonly name: string; readonly token: string };
}

export type ResultOf<Name> = ActionResult & (Name extends keyof Results ? Results[Name] : unknown);

export interface Failure {
  readonly code: string | number;
  readonly message: string;
  readonly details?: Readonly<Record<string, unknown>>;
}
