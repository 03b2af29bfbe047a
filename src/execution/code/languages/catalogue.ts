import { posix } from "node:path";
import type { CodeSettings } from "../parts.js";
import { addedLanguage } from "./added.js";
import { java } from "./java/java.js";
import type { ServerLanguage } from "./language.js";
import { python } from "./python.js";
import { typescript } from "./typescript.js";

/** The servers that the operator added come first, so that they can take over a file extension. */
export function languagesOf(settings: CodeSettings): ServerLanguage[] {
  const others = Object.entries(settings.config.languageServers.others);
  return [
    ...others.map(([name, config]) => addedLanguage(name, config, settings)),
    java(settings),
    typescript(settings),
    python(settings),
  ];
}

/** The protocol's name for the language of a file, or undefined when the file is not in this one. */
export function languageIdOf(language: ServerLanguage, path: string): string | undefined {
  return language.extensions[posix.extname(path).toLowerCase()];
}

export interface ServerCheck {
  readonly language: string;
  readonly found: boolean;
  /** The server's host path. */
  readonly location?: string;
  readonly install: string;
}

/** Looks for each language's server, and starts none. */
export function checkLanguageServers(settings: CodeSettings): Promise<ServerCheck[]> {
  return Promise.all(
    languagesOf(settings).map(async (language) => {
      const location = (await language.find())?.location;
      return { language: language.name, found: location !== undefined, location, install: language.install };
    }),
  );
}
