import { dirname, join, resolve } from "node:path";
import type { Environment } from "../../base/process/environment.js";

interface ConfigEntry {
  /** The file that it came from. */
  readonly file: string | undefined;
  /** With its first and last part in lower case. */
  readonly key: string;
  readonly value: string;
}

export const LIST_CONFIG = ["config", "--list", "-z", "--show-origin"];

/** The user's git configuration for one repository, before Baton overrides any of it. */
export class GitConfig {
  private readonly entries: ConfigEntry[] = [];

  /** @param listing The output of `LIST_CONFIG`, run in `folder`. */
  constructor(
    listing: string,
    private readonly folder: string,
    private readonly environment: Environment,
  ) {
    for (const [, origin = "", key = "", value = "true"] of listing.matchAll(
      /([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g,
    )) {
      const file = origin.startsWith("file:") ? resolve(folder, origin.slice("file:".length)) : undefined;
      this.entries.push({ file, key, value });
    }
  }

  get(key: string): string | undefined {
    return this.entries.findLast((entry) => entry.key === key)?.value;
  }

  isOn(key: string): boolean {
    return /^(true|yes|on|1)$/i.test(this.get(key) ?? "");
  }

  path(key: string): string | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : this.expand(this.folder, value);
  }

  keys(): string[] {
    return this.entries.map(({ key }) => key);
  }

  /** The `name` of every `section.name.key`. */
  subsections(section: string): string[] {
    const named = this.keys().filter((key) => key.startsWith(`${section}.`) && key.lastIndexOf(".") > section.length);
    return [...new Set(named.map((key) => key.slice(section.length + 1, key.lastIndexOf("."))))];
  }

  /** Every file that git read, or would read if it existed. */
  files(): string[] {
    const { GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM = "/etc/gitconfig", XDG_CONFIG_HOME = "~/.config" } = this.environment;
    const ofUser =
      GIT_CONFIG_GLOBAL === undefined ? ["~/.gitconfig", `${XDG_CONFIG_HOME}/git/config`] : [GIT_CONFIG_GLOBAL];
    const files = new Set([GIT_CONFIG_SYSTEM, ...ofUser].map((path) => this.expand(this.folder, path)));
    for (const { file, key, value } of this.entries) {
      if (file === undefined) continue;
      files.add(file);
      if (/^include(if\..*)?\.path$/s.test(key)) files.add(this.expand(dirname(file), value));
    }
    return [...files];
  }

  private expand(base: string, path: string): string {
    const { HOME, USERPROFILE } = this.environment;
    return path.startsWith("~/") ? join(HOME ?? USERPROFILE ?? "/", path.slice(2)) : resolve(base, path);
  }
}
