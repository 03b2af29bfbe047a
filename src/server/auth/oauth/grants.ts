import type { Principal, RightsByProject } from "../../../base/caller.js";
import { type Clock, DAY, MINUTE } from "../../../base/clock.js";
import { shortId } from "../../../base/ids.js";
import { LIMITS } from "../../../base/limits.js";
import { rightsByProject } from "../../../base/project-rights.js";
import type { Store } from "../../../base/store/store.js";
import { principalInRow, type PrincipalRow, rightsColumns } from "../tokens.js";
import type { RegisteredClients } from "./clients.js";

/** One approval of one client. Its codes and tokens work only while it exists. */
export interface Grant {
  readonly id: string;
  /** The address at which it was approved. It works while Baton is served there. */
  readonly issuer: string;
  readonly clientId: string;
  readonly clientName: string;
  readonly principal: Principal;
  /** The named token that approved it, if one did. The grant has that token's rights and ends with it. */
  readonly tokenId: string | undefined;
  readonly createdAt: number;
  readonly expiresAt: number;
}

interface GrantRow extends PrincipalRow, Omit<Grant, "principal" | "tokenId"> {
  readonly tokenId: string | null;
}

const SELECT_GRANTS = `SELECT id, issuer, client_id AS clientId, client_name AS clientName, name, role, paths, projects,
  token_id AS tokenId, created_at AS createdAt, expires_at AS expiresAt FROM oauth_grants`;

/** How long a lapsed grant is kept, so that a client which comes back is offered its earlier name and role. */
const REMEMBERED_MS = 30 * DAY;

export class Grants {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly clients: RegisteredClients,
    private readonly principalOfToken: (tokenId: string) => Principal | undefined,
  ) {}

  /** The grant lapses within minutes unless the client comes for its tokens. */
  create({ issuer, clientId, clientName, principal, tokenId }: Omit<Grant, "id" | "createdAt" | "expiresAt">): string {
    const id = shortId("grant");
    const now = this.clock.now();
    const lapse = now + LIMITS.approvalMinutes * MINUTE;
    const [role, paths, projects] = rightsColumns(rightsByProject(principal));
    this.store.transaction(() => {
      this.store.sql("DELETE FROM oauth_grants WHERE expires_at <= ?").run(now - REMEMBERED_MS);
      this.store
        .sql(
          `DELETE FROM oauth_grants WHERE id IN
           (SELECT id FROM oauth_grants WHERE name = ? ORDER BY expires_at DESC LIMIT -1 OFFSET ?)`,
        )
        .run(principal.name, LIMITS.grantsPerName - 1);
      this.store
        .sql("INSERT INTO oauth_grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .run(id, issuer, clientId, clientName, principal.name, role, paths, tokenId ?? null, now, lapse, projects);
      this.clients.keep(clientId);
    });
    return id;
  }

  find(id: string): Grant | undefined {
    const find = this.store.sql<GrantRow>(`${SELECT_GRANTS} WHERE id = ? AND expires_at > ?`);
    const row = find.get(id, this.clock.now());
    return row && this.grantOf(row);
  }

  /** Oldest first, with those that lapsed lately. */
  remembered(): Grant[] {
    const rows = this.store.sql<GrantRow>(`${SELECT_GRANTS} ORDER BY created_at, id`).all();
    return rows.flatMap((row) => this.grantOf(row) ?? []);
  }

  live(): Grant[] {
    return this.remembered().filter(({ expiresAt }) => expiresAt > this.clock.now());
  }

  /** Extends the grant, for which tokens were just issued. */
  renew({ id, clientId }: Grant): void {
    const expiresAt = this.clock.now() + LIMITS.refreshTokenDays * DAY;
    this.store.transaction(() => {
      this.store.sql("UPDATE oauth_grants SET expires_at = ? WHERE id = ?").run(expiresAt, id);
      this.clients.keep(clientId);
    });
  }

  setRights(id: string, projects: RightsByProject): void {
    const update = this.store.sql("UPDATE oauth_grants SET role = ?, paths = ?, projects = ? WHERE id = ?");
    update.run(...rightsColumns(projects), id);
  }

  /** Takes effect at once, in every process. */
  end(id: string): void {
    this.store.sql("DELETE FROM oauth_grants WHERE id = ?").run(id);
  }

  /** Ends those that the owner approved, and counts the ones that were live. None is remembered as the owner's choice. */
  endAllOfOwner(): number {
    const { length } = this.live().filter(({ tokenId }) => tokenId === undefined);
    this.store.sql("DELETE FROM oauth_grants WHERE token_id IS NULL").run();
    return length;
  }

  /** For an address that will never come back. */
  lapseAllOf(issuer: string): void {
    const lapse = this.store.sql("UPDATE oauth_grants SET expires_at = min(expires_at, ?) WHERE issuer = ?");
    lapse.run(this.clock.now(), issuer);
  }

  private grantOf({ name, role, paths, projects, tokenId, ...grant }: GrantRow): Grant | undefined {
    const principal =
      tokenId === null ? principalInRow({ name, role, paths, projects }) : this.principalOfToken(tokenId);
    return principal && { ...grant, principal, tokenId: tokenId ?? undefined };
  }
}
