import type { Principal, RightsByProject } from "../../base/caller.js";

/** A credential as the owner sees it listed. It never holds the secret. */
export interface CredentialInfo extends Principal {
  readonly kind: "token" | "grant";
  /** For a grant, the client that holds it. */
  readonly client?: string;
  readonly created: number;
  readonly expires?: number;
}

/**
 * `lapsed` is a credential that was once good. It is refused like an unknown one, but does not count as a failed
 * attempt: its holder must always get the 401 that makes a client refresh, and never a 429.
 */
export type CredentialCheck = Principal | "lapsed" | undefined;

export type RightsChange = (former: RightsByProject) => RightsByProject;

/** One way of proving who calls: Baton's tokens, its OAuth grants, or an outside provider. */
export interface CredentialSource {
  /** Runs on every request. It may throw FORBIDDEN or UNAVAILABLE for a credential that it knows to be its own. */
  verify(secret: string): CredentialCheck | Promise<CredentialCheck>;
  list(): CredentialInfo[];
  /** Ends every credential of that name at once, and says how many there were. */
  revoke(name: string): number;
  /** Changes the projects of every credential of that name at once, and gives what each has now. */
  changeRights?(name: string, change: RightsChange): RightsByProject[];
}

/** All the sources, as one. */
export class Credentials implements CredentialSource {
  constructor(private readonly sources: readonly CredentialSource[]) {}

  async verify(secret: string): Promise<CredentialCheck> {
    for (const source of this.sources) {
      const checked = await source.verify(secret);
      if (checked !== undefined) return checked;
    }
    return undefined;
  }

  list(): CredentialInfo[] {
    return this.sources.flatMap((source) => source.list()).toSorted((a, b) => a.created - b.created);
  }

  revoke(name: string): number {
    // Last first: a grant that ends with its token would otherwise be gone before it is counted.
    return this.sources.reduceRight((ended, source) => ended + source.revoke(name), 0);
  }

  changeRights(name: string, change: RightsChange): RightsByProject[] {
    return this.sources.flatMap((source) => source.changeRights?.(name, change) ?? []);
  }
}
