import type { Caller, Principal } from "../../base/caller.js";
import { foldName, type Identity } from "../../base/identity.js";
import type { Project } from "../project.js";

/**
 * One session of a coding client, as its hooks name it. It is one agent, whatever label its model states, and has a
 * further label only when `claim_task` gives it one for a second task.
 */
export class ClientWindow {
  readonly id: string;

  constructor(
    readonly project: Project,
    private readonly principal: Principal,
    session: string,
  ) {
    this.id = `${principal.name}\n${session}`;
  }

  /** One for each of its labels, the one that it used last first. */
  callers(): Caller[] {
    const { run } = this.principal;
    return (run ? [run.agent] : this.project.agents.labelsOf(this.id)).map((agent) => this.as(agent));
  }

  /** Has no label until the window has called one of Baton's tools or written a file. */
  current(): Caller {
    return this.callers()[0] ?? this.as(undefined);
  }

  callerFor({ principal, agent = "" }: Identity): Caller | undefined {
    return this.callers().find((own) => principal === this.principal.name && own.agent === foldName(agent));
  }

  /** Its first label is the stated one, unless another window has that. */
  labelled(stated?: string): Caller {
    if (this.principal.run) return this.current();
    const { agents, claims, store } = this.project;
    const own = agents.labelsOf(this.id);
    const isFree = stated !== undefined && !agents.belongsToWindow(stated);
    const taken = (): string[] => claims.all().map(({ agent }) => agent);
    const agent =
      own.find((label) => label === foldName(stated ?? "")) ??
      own[0] ??
      (isFree ? stated : agents.freshLabel(this.as(stated), taken()));
    const caller = this.as(foldName(agent));
    store.ifRoom(() => agents.noteUsedIn(this.id, caller));
    return caller;
  }

  private as(agent: string | undefined): Caller {
    return { principal: this.principal, agent, isLocal: true };
  }
}
