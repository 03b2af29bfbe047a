import { BatonError } from "./errors.js";
import { LIMITS } from "./limits.js";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+/:-]*$/u;

/**
 * Checks an agent's label or a principal's name. Names end up in commit headers, Markdown tables and logs, so they are
 * kept to characters that mean nothing in any of those.
 */
export function checkName(input: string, what: string): string {
  const name = input.trim().normalize("NFC");
  if (name.length <= LIMITS.nameCharacters && NAME.test(name)) return name;
  throw new BatonError(
    "INVALID_ARGUMENT",
    `${what} must start with a letter or digit and hold at most ${LIMITS.nameCharacters} letters, digits, spaces and . _ @ + / : -`,
    'Use a plain name such as "builder-2".',
  );
}
