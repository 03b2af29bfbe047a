import { homedir } from "node:os";
import { IS_WINDOWS } from "./windows.js";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  readonly environment?: Environment;
}

const ESSENTIAL =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|XDG_\w+|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|USERPROFILE|HOMEDRIVE|HOMEPATH|APPDATA|LOCALAPPDATA|PROGRAMDATA)$/i;

/**
 * What a child process needs of the server's environment in order to run, and any further names. Children get a list of
 * allowed names, not of forbidden ones, so that neither a credential nor a setting such as GIT_DIR can slip through.
 */
export function essentialEnvironment(host: Environment, also?: RegExp): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(host)) {
    if (value !== undefined && (ESSENTIAL.test(name) || also?.test(name))) kept[name] = value;
  }
  return kept;
}

export const homeOf = ({ HOME }: Environment): string => (IS_WINDOWS ? homedir() : HOME || homedir());
