/** From the fewest rights to the most. Each role may do all that the earlier ones may. */
export const ROLES = ["reader", "planner", "builder", "owner"] as const;
export type Role = (typeof ROLES)[number];

export type RunJob = "build" | "review";

/** What the credential of one run of `baton build` is good for. */
export interface RunGrant {
  readonly id: number;
  readonly job: RunJob;
  readonly taskId: string;
  /** The label that signs all its calls. */
  readonly agent: string;
}

export interface ProjectRights {
  readonly role: Role;
  /** Globs that the credential is narrowed to. Absent means the whole workspace. */
  readonly paths?: readonly string[];
}

/** By a project's key, or in the roles of an outside provider by its name. */
export type RightsByProject = Readonly<Record<string, ProjectRights>>;

/** What a credential proves. All authorisation rests on it. */
export interface Principal extends ProjectRights {
  readonly name: string;
  /** Absent means the first project alone, and for the owner all. The router puts one project's rights in `role` and `paths`. */
  readonly projects?: RightsByProject;
  readonly run?: RunGrant | undefined;
  /** What the same credential proves by now. The router turns it into `isRevoked`. Absent where Baton cannot know. */
  readonly latest?: () => Principal | undefined;
  /** Once the router has narrowed it to one project: what its credential proves for all. */
  readonly whole?: Principal;
  /** Whether the very credential that proved it has since been revoked, narrowed or has run out. */
  readonly isRevoked?: () => boolean;
}

export const OWNER: Principal = { name: "owner", role: "owner" };

/** Signs a change that was seen to happen, but whose author cannot be told. No credential can have this name. */
export const NOBODY: Caller = { principal: { name: "(unknown)", role: "builder" } };

export interface Caller {
  readonly principal: Principal;
  /** A label within the principal. It signs work and grants nothing. */
  readonly agent?: string;
  readonly sessionId?: string;
  /** Set for the owner at the dashboard or the command line, and never for a client. */
  readonly isPerson?: boolean;
  /** Whether it is on this machine, and so may be told where folders are. */
  readonly isLocal?: boolean;
  /** The name that its client program gave itself. */
  readonly client?: string;
}

/** One call, as the layers below the tools see it. */
export interface Call {
  readonly caller: Caller;
  readonly tool: string;
  /** Aborts, with a BatonError as its reason, when the caller leaves or the time is up. */
  readonly signal: AbortSignal;
  /** Stands for the agent, tool, `requestId` and arguments. Present when the caller sent a `requestId`. */
  readonly requestKey?: string;
}

export function hasRole(rights: ProjectRights, role: Role): boolean {
  return ROLES.indexOf(rights.role) >= ROLES.indexOf(role);
}

/** The name that signs a caller's changes, claims and commits. */
export function signatureOf(caller: Caller): string {
  return caller.agent ?? caller.principal.name;
}
