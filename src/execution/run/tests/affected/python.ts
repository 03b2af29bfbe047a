import { baseOf } from "../../../../base/paths.js";
import { captured, endingsOf, type Language } from "./language.js";

const FROM_IMPORT = /^[ \t]*from[ \t]+(\.*)([\p{L}\p{N}_.]*)[ \t]+import[ \t]*(\([^()]*\)|(?:\\\r?\n|.)*)/gmu;
const NAME = /[\p{L}\p{N}_.]+/gu;

/** Importing `a.b` runs `a` too. */
function withParents(module: string): string[] {
  return module.split(".").map((_, index, names) => names.slice(0, index + 1).join("."));
}

export const PYTHON: Language = {
  links: "imports",
  isSource: (path) => path.endsWith(".py"),
  isTest: (path) => /(^|\/)test_[^/]*\.py$|_test\.py$/.test(path),
  isGlobal: (path) => baseOf(path) === "conftest.py",
  provides: (path) => endingsOf(path.replace(/(\/__init__)?\.py$/, ""), "."),
  needs(path, text) {
    const plain = captured(text, /^[ \t]*import[ \t]+(.+)/gm).flatMap((list) => list.match(NAME) ?? []);
    const from = [...text.matchAll(FROM_IMPORT)].flatMap(([, dots = "", module = "", list = ""]) => {
      const base = [...(dots === "" ? [] : path.split("/").slice(0, -dots.length)), module].filter(Boolean);
      return ["", ...(list.match(NAME) ?? [])].map((name) => [...base, name].filter(Boolean).join("."));
    });
    return [...plain, ...from].flatMap(withParents);
  },
};
