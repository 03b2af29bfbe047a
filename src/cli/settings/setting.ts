import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { cutToLength } from "../../base/budget.js";
import { splitList } from "../../base/text/lists.js";

/** One variable. `parse` throws an Error whose message completes the sentence "NAME …". */
export interface Setting<T> {
  readonly variable: string;
  readonly about: string;
  readonly parse: (text: string) => T;
  /** The default, as a user would write it. With none, an unset variable gives undefined. */
  readonly fallback?: string;
  /** Never shown, not even in an error. */
  readonly secret?: boolean;
}

export type ValuesOf<Group> = {
  readonly [Key in keyof Group]: Group[Key] extends Setting<infer T>
    ? Group[Key] extends { fallback: string }
      ? T
      : T | undefined
    : never;
};

export const text = (value: string): string => value;

export function boolean(value: string): boolean {
  if (/^(true|yes|on|1)$/i.test(value)) return true;
  if (/^(false|no|off|0)$/i.test(value)) return false;
  throw new Error("must be true or false");
}

export function integer(least: number, most = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    const number = /^\d+$/.test(value) ? Number(value) : NaN;
    if (number >= least && number <= most) return number;
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new Error(`must be a whole number ${range}`);
  };
}

export function oneOf<const Option extends string>(options: readonly Option[]): (value: string) => Option {
  return (value) => {
    const option = options.find((candidate) => candidate === value.toLowerCase());
    if (option !== undefined) return option;
    throw new Error(`takes ${options.join(", ")}, and not "${cutToLength(value, 40)}"`);
  };
}

export function listOf<T>(parseItem: (value: string) => T): (value: string) => T[] {
  return (value) => splitList(value).map((item) => parseItem(item));
}

/** An absolute path. No shell has expanded `~` when the value comes from a file or a client's configuration. */
export function hostPath(value: string): string {
  return resolve(/^~([\\/]|$)/.test(value) ? join(homedir(), value.slice(1)) : value);
}

/** The scheme, host and port of an address that has no more than those. */
export function origin(value: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  const isBare = url !== undefined && /^\/(mcp\/?)?$/.test(url.pathname) && url.search + url.username === "";
  if (isBare && /^https?:$/.test(url.protocol)) return url.origin;
  throw new Error("must be an address with no path, such as https://baton.example.com");
}
