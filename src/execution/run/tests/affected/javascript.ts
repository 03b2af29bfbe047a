import { posix } from "node:path";
import { parentOf } from "../../../../base/paths.js";
import { captured, endingsOf, type Language } from "./language.js";

const EXTENSION = /\.([cm]?[jt]sx?|vue|svelte)$/;
const SPECIFIER = /\b(?:from|import|require|mock|importActual)\s{0,20}\(?\s{0,20}["'`]([^"'`\n?]{1,300})["'`?]/g;

/** An import may leave out the extension and `/index`, or say .js for .ts. */
const moduleOf = (path: string): string =>
  path
    .replace(EXTENSION, "")
    .replace(/(^|\/)index$|\/$/, "")
    .replace(/^\.$/, "");

export const JAVASCRIPT: Language = {
  links: "imports",
  isSource: (path) => EXTENSION.test(path),
  isTest: (path) => /\.(test|spec)\.[cm]?[jt]sx?$/.test(path),
  isGlobal: (path) =>
    /(^|[/.])(config|workspace|setup[\w-]*|[\w-]*[sS]etup)\.\w+$/.test(path) && !/(^|\/)src\/config\./.test(path),
  provides: (path) => [`/${moduleOf(path)}`, ...endingsOf(moduleOf(path), "/")],
  needs: (path, text) =>
    captured(text, SPECIFIER).map((specifier) =>
      specifier.startsWith(".")
        ? `/${moduleOf(posix.join(parentOf(path), specifier))}`
        : // An alias such as @/lib/price or #lib/price is taken to name the end of a path.
          moduleOf(specifier.replace(/^[@~#$]\/?/, "")),
    ),
};

/** `node --test` has more ways to name a test file. */
export const NODE_JAVASCRIPT: Language = {
  ...JAVASCRIPT,
  isTest: (path) => /(^|\/)test\/.*\.[cm]?js$|(^|[/._-])test\.[cm]?[jt]s$|(^|\/)test-[^/]+\.[cm]?js$/.test(path),
};
