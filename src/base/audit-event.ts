import type { Caller, RightsByProject, Role } from "./caller.js";
import type { ErrorCode } from "./errors.js";

interface GrantedRights {
  readonly name: string;
  readonly role: Role;
  readonly paths?: readonly string[];
  readonly projects?: RightsByProject;
}

/** How a person signed in, and from where. */
interface SignInProof {
  /** The holder of the token, or the owner for a pairing code or a link. */
  readonly by: string;
  readonly proof: "token" | "pairing code" | "link";
  readonly address: string | undefined;
}

/** A change to who can get in, or to what is kept. Each field goes to the disk, so none may hold a secret. */
export type AuditEvent =
  | ({ readonly event: "token_created"; readonly expires?: string; readonly by?: string } & GrantedRights)
  | { readonly event: "revoked"; readonly name: string; readonly ended: number; readonly by: string }
  | { readonly event: "rights_changed"; readonly name: string; readonly projects: RightsByProject; readonly by: string }
  | {
      readonly event: "project_added" | "project_changed" | "project_removed";
      readonly name: string;
      readonly root: string;
    }
  | { readonly event: "owner_token_replaced"; readonly ended: number }
  | ({ readonly event: "client_approved"; readonly client: string; readonly redirect: string } & GrantedRights &
      SignInProof)
  | {
      readonly event: "grant_ended";
      readonly name: string;
      readonly client: string;
      readonly reason: "signed out" | "replayed";
    }
  | ({ readonly event: "dashboard_sign_in" } & SignInProof)
  | {
      readonly event: "history_purged";
      readonly project?: string;
      readonly path: string;
      readonly changes: number;
      readonly by: string;
    }
  | { readonly event: "backup_made"; readonly folder: string };

export interface EventRecorder {
  noteEvent(event: AuditEvent): void;
}

/** Stands for the project of a call that reached none. No project can have this name. */
export const NO_PROJECT = "(none)";

/** What is known of a finished or refused call. It holds no file content and no credential. */
export interface CallRecord {
  readonly time: number;
  readonly caller: Caller;
  /** Absent for the first project. */
  readonly project?: string;
  readonly tool: string;
  readonly paths: readonly string[];
  readonly outcome: "ok" | ErrorCode;
  readonly durationMs: number;
  readonly replyBytes: number;
  readonly changeId?: string;
}
