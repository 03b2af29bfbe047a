import type { Caller } from "./caller.js";
import { invalid } from "./errors.js";
import { LIMITS } from "./limits.js";

/** Who holds a claim or did something: a principal, and within it the label that the agent stated, if any. */
export interface Identity {
  readonly principal: string;
  readonly agent?: string | undefined;
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+/:-]*$/u;

/**
 * Checks an agent's label or a principal's name. Names end up in commit headers, Markdown tables and logs, so they are
 * kept to characters that mean nothing in any of those.
 */
export function checkName(input: string, what: string): string {
  const name = input.trim().normalize("NFC");
  if (name.length <= LIMITS.nameCharacters && NAME.test(name)) return name;
  throw invalid(
    `${what} must start with a letter or digit and hold at most ${LIMITS.nameCharacters} letters, digits, spaces and . _ @ + / : -`,
    'Use a plain name such as "builder-2".',
  );
}

export function identityOf({ principal, agent }: Caller): Identity {
  return { principal: principal.name, agent };
}

/** The form in which names are compared: `Builder` and `builder` are one. SQL has it as `fold_name`. */
export function foldName(name: string): string {
  return name.toLowerCase();
}

/** Equal for the same principal and label. All of a principal's calls without a label share one key. */
export function identityKey({ principal, agent = "" }: Identity): string {
  return `${principal}\n${foldName(agent)}`;
}

/** The same principal, with the same label or both with none. Without labels they may still be different chats. */
export function isSameIdentity(a: Identity, b: Identity): boolean {
  return identityKey(a) === identityKey(b);
}

/** Both stated the same label, within one principal. */
export function isSameAgent(a: Identity, b: Identity): boolean {
  return a.agent !== undefined && isSameIdentity(a, b);
}

/** Models forget arguments, so a call without a label may come from any agent of its principal. */
export function mayBeSameAgent(a: Identity, b: Identity): boolean {
  return a.principal === b.principal && (a.agent === undefined || b.agent === undefined || isSameIdentity(a, b));
}

/** Whether what an author did counts as an agent's work. Work with no label does, for every agent of its principal. */
export function isWorkOf(author: Identity | undefined, agent: Identity): boolean {
  return author !== undefined && isSameIdentity({ ...author, agent: author.agent ?? agent.agent }, agent);
}
