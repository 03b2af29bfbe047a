import type { Role } from "./caller.js";

interface Rights {
  readonly name: string;
  readonly role: Role;
  readonly paths?: readonly string[];
}

/** How a person showed who they are, and from where. */
interface Proven {
  /** The holder of the token, or the owner for a pairing code or a link. */
  readonly by: string;
  readonly proof: "token" | "pairing code" | "link";
  readonly address: string | undefined;
}

/** A change to who can get in, or to what is kept. Each field goes to the disk, so none may hold a secret. */
export type AuditEvent =
  | ({ readonly event: "token_created"; readonly expires?: string } & Rights)
  | { readonly event: "revoked"; readonly name: string; readonly ended: number; readonly by: string }
  | { readonly event: "owner_token_replaced"; readonly ended: number }
  | ({ readonly event: "client_approved"; readonly client: string; readonly redirect: string } & Rights & Proven)
  | {
      readonly event: "grant_ended";
      readonly name: string;
      readonly client: string;
      readonly reason: "signed out" | "replayed";
    }
  | ({ readonly event: "dashboard_sign_in" } & Proven)
  | { readonly event: "history_purged"; readonly path: string; readonly changes: number; readonly by: string }
  | { readonly event: "backup_made"; readonly folder: string };

export interface EventRecorder {
  noteEvent(event: AuditEvent): void;
}
