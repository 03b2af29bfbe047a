import { timingSafeEqual } from "node:crypto";
import { cutToLength } from "../../base/budget.js";
import { OWNER, type Principal, type ProjectRights, type RightsByProject, type Role } from "../../base/caller.js";
import { type Clock, isRecent } from "../../base/clock.js";
import { BatonError, invalid } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { checkName, foldName } from "../../base/identity.js";
import { secretId } from "../../base/ids.js";
import { LIMITS } from "../../base/limits.js";
import { FIRST_PROJECT, labelOf, type ProjectEntry, rightsByProject } from "../../base/project-rights.js";
import type { Store } from "../../base/store/store.js";
import { matcherFor } from "../../files/workspace/globs.js";
import type { CredentialCheck, CredentialInfo, CredentialSource, RightsChange } from "./credentials.js";

export interface TokenParts {
  readonly settings: { readonly ownerToken: string | undefined };
  readonly store: Store;
  readonly clock: Clock;
}

/** A live token. Its id is no secret, and never comes back once the token is revoked or replaced. */
export interface Token {
  readonly id: string;
  readonly principal: Principal;
}

/** The columns in which tokens and grants store a principal. */
export interface PrincipalRow {
  readonly name: string;
  readonly role: Role;
  readonly paths: string | null;
  readonly projects: string | null;
}

interface TokenRow extends PrincipalRow {
  readonly created: number;
  readonly expires: number | null;
}

const OWNER_TOKEN = "ownerToken";
const MISSING_OWNER_TOKEN = "missingOwnerToken";

/** The prefix lets people and secret scanners recognise a token that has leaked. */
const newSecret = (): string => `baton_${secretId()}`;
/** Also matches the start of one, since a form's field may cut what is pasted. */
const MADE_SECRET = /baton_[\w-]{24}/;

/** A token's name that no other project's tokens have, such as `ci@web`. All of a server's names are one set. */
export function nameInProject(name: string, entry: ProjectEntry): string {
  return `${name}@${cutToLength(labelOf(entry) ?? entry.name, LIMITS.nameCharacters / 2)}`;
}

export function principalInRow({ name, role, paths, projects }: PrincipalRow): Principal {
  return {
    name,
    role,
    ...(paths !== null && { paths: JSON.parse(paths) as string[] }),
    ...(projects !== null && { projects: JSON.parse(projects) as RightsByProject }),
  };
}

/** The values of the columns role, paths and projects. The first two repeat the rights in one of the projects. */
export function rightsColumns(projects: RightsByProject): [Role, string | null, string | null] {
  const all = Object.values(projects);
  all.forEach(checkPaths);
  const { role, paths } = projects[FIRST_PROJECT] ?? all[0] ?? { role: "reader" };
  const isFirstAlone = all.length === 1 && FIRST_PROJECT in projects;
  return [role, paths === undefined ? null : JSON.stringify(paths), isFirstAlone ? null : JSON.stringify(projects)];
}

/** The owner's token and the named ones. Each check reads the store, so a change by any process holds at once. */
export class Tokens implements CredentialSource {
  private owner = { secret: "", id: Buffer.alloc(0) };

  constructor(private readonly parts: TokenParts) {}

  /** This one token is kept readable, so that `baton token owner` can show it. */
  ownerSecret(): string {
    return this.parts.settings.ownerToken ?? this.parts.store.ensureMetadata(OWNER_TOKEN, newSecret);
  }

  ownerId(): string {
    return sha256(this.ownerSecret());
  }

  replaceOwnerSecret(): string {
    if (this.parts.settings.ownerToken !== undefined) {
      throw invalid("The owner's token comes from AUTH_TOKEN.", "Change that setting and restart Baton.");
    }
    this.parts.store.setMetadata(OWNER_TOKEN, newSecret());
    return this.ownerSecret();
  }

  /** Once AUTH_TOKEN has replaced the token that Baton made, that one must not come back with a start that lacks it. */
  forgetReplacedSecret(): void {
    if (this.parts.settings.ownerToken !== undefined) this.parts.store.setMetadata(OWNER_TOKEN, undefined);
  }

  /** Returns the secret, which is not kept. */
  create(principal: Principal, lifetimeMs?: number): string {
    const { store, clock } = this.parts;
    if (this.identify(principal.name.trim()) !== undefined)
      throw invalid("That name is a token, which must stay secret.", "Choose a name that others may see.");
    const name = checkName(principal.name, "A token's name");
    if (foldName(name) === OWNER.name) throw invalid("The name owner is taken.", "Choose another name.");
    const rights = rightsColumns(rightsByProject(principal));

    const secret = newSecret();
    const now = clock.now();
    const expires = lifetimeMs === undefined ? null : now + lifetimeMs;
    store.transaction(() => {
      store.sql("DELETE FROM tokens WHERE name = ? AND expires <= ?").run(name, now);
      const { changes } = store
        .sql(
          "INSERT OR IGNORE INTO tokens (hash, name, created, expires, role, paths, projects) VALUES (?, ?, ?, ?, ?, ?, ?)",
        )
        .run(sha256(secret), name, now, expires, ...rights);
      if (changes === 0) {
        throw new BatonError("ALREADY_EXISTS", `There is a token named ${name}.`, "Revoke it, or choose another name.");
      }
    });
    return secret;
  }

  /** The live token with this secret. Only digests are compared, so timing tells nothing about a secret. */
  identify(secret: string): Token | undefined {
    const id = sha256(secret);
    const checked = this.check(id);
    return typeof checked === "object" ? { id, principal: checked } : undefined;
  }

  /** Whether text that is meant to be public holds the owner's token, or what looks like one that Baton made. */
  appearsIn(text: string): boolean {
    return MADE_SECRET.test(text) || text.includes(this.ownerSecret());
  }

  /** Whom a token stands for, while it lives. A missing AUTH_TOKEN opens nothing, but what it let in earlier stays. */
  holderOf(id: string): Principal | undefined {
    const checked = this.check(id);
    if (typeof checked === "object") return checked;
    return id === this.missingOwnerId() ? OWNER : undefined;
  }

  /** The id of an AUTH_TOKEN that the last start lacked, and that the owner has not replaced. */
  missingOwnerId(): string | undefined {
    return this.parts.store.metadata(MISSING_OWNER_TOKEN);
  }

  setMissingOwnerId(id: string | undefined): void {
    this.parts.store.setMetadata(MISSING_OWNER_TOKEN, id);
  }

  verify(secret: string): CredentialCheck {
    const id = sha256(secret);
    const checked = this.check(id);
    return typeof checked === "object" ? { ...checked, latest: () => this.holderOf(id) } : checked;
  }

  list(): CredentialInfo[] {
    const rows = this.parts.store.sql<TokenRow>("SELECT * FROM tokens ORDER BY created, name").all();
    return rows.map((row) => ({
      ...principalInRow(row),
      kind: "token",
      created: row.created,
      expires: row.expires ?? undefined,
    }));
  }

  revoke(name: string): number {
    return this.parts.store.sql("DELETE FROM tokens WHERE fold_name(name) = fold_name(?)").run(name).changes;
  }

  changeRights(name: string, change: RightsChange): RightsByProject[] {
    const { store } = this.parts;
    return store
      .sql<TokenRow>("SELECT * FROM tokens WHERE fold_name(name) = fold_name(?)")
      .all(name)
      .map((row) => {
        const projects = change(rightsByProject(principalInRow(row)));
        store
          .sql("UPDATE tokens SET role = ?, paths = ?, projects = ? WHERE name = ?")
          .run(...rightsColumns(projects), row.name);
        return projects;
      });
  }

  private check(id: string): CredentialCheck {
    if (this.isOwner(Buffer.from(id))) return OWNER;
    const row = this.parts.store.sql<TokenRow>("SELECT * FROM tokens WHERE hash = ?").get(id);
    if (row === undefined) return undefined;
    const { created, expires } = row;
    return expires === null || isRecent(created, expires - created, this.parts.clock.now())
      ? principalInRow(row)
      : "lapsed";
  }

  private isOwner(id: Buffer): boolean {
    const secret = this.ownerSecret();
    if (secret !== this.owner.secret) this.owner = { secret, id: Buffer.from(sha256(secret)) };
    return id.length === this.owner.id.length && timingSafeEqual(id, this.owner.id);
  }
}

function checkPaths({ role, paths }: ProjectRights): void {
  if (paths === undefined) return;
  if (role === "owner") throw invalid("An owner cannot be narrowed to paths.", "Use the role builder.");
  if (paths.length === 0) throw invalid("The list of paths is empty.", "Name a path or glob, such as docs/**.");
  // The `glob` argument of the tools excludes with `!`. Read as a name, it would leave open what was meant to be closed.
  if (paths.some((path) => path.startsWith("!"))) {
    throw invalid("A path limit cannot exclude with !.", "Name only what is allowed, or use PROTECTED_PATHS.");
  }
  matcherFor(paths);
}
