import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Declaration, Reading } from "./declaration.js";
import { describeList, describeMap, keyDeclaration } from "./keys.js";
import { LineIndex } from "./line-index.js";

/** Comments and trailing commas are errors only with `strict`: many .json files, such as tsconfig.json, allow them. */
export function readJson(text: string, strict: boolean): Reading {
  const lines = new LineIndex(text);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, {
    allowTrailingComma: !strict,
    disallowComments: strict,
    allowEmptyContent: !strict,
  });

  const declare = (name: string | number, whole: Node, value: Node): Declaration => {
    const size = value.children?.length ?? 0;
    const shown =
      value.type === "object"
        ? describeMap(size)
        : value.type === "array"
          ? describeList(size)
          : text.slice(value.offset, value.offset + value.length);
    return keyDeclaration(name, lines.span(whole.offset, whole.offset + whole.length), shown, keysOf(value));
  };
  const keysOf = (node: Node): Declaration[] =>
    (node.children ?? []).flatMap((child, index) => {
      if (node.type === "array") return child.children ? [declare(index, child, child)] : [];
      const [key, value] = child.children ?? [];
      return key && value ? [declare(String(key.value), child, value)] : [];
    });

  const [first] = errors;
  const fault = first && {
    offset: first.offset,
    message: printParseErrorCode(first.error)
      .replaceAll(/\B[A-Z]/g, " $&")
      .toLowerCase(),
  };
  return { declarations: root ? keysOf(root) : [], fault };
}
