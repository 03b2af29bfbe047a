import { type Node, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Declaration, ParseFault } from "./declaration.js";
import { describeList, describeMap, keyDeclaration } from "./keys.js";
import { LineIndex } from "./line-index.js";

/** Comments and trailing commas are errors only with `strict`: many .json files, such as tsconfig.json, allow them. */
export function jsonFault(text: string, strict: boolean): ParseFault | undefined {
  let fault: ParseFault | undefined;
  const options = { allowTrailingComma: !strict, disallowComments: strict, allowEmptyContent: !strict };
  const inWords = (code: string): string => code.replaceAll(/\B[A-Z]/g, " $&").toLowerCase();
  visit(
    text,
    { onError: (error, offset) => void (fault ??= { offset, message: inWords(printParseErrorCode(error)) }) },
    options,
  );
  return fault;
}

export function jsonKeys(text: string): Declaration[] {
  const lines = new LineIndex(text);
  const root = parseTree(text, [], { allowTrailingComma: true });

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

  return root ? keysOf(root) : [];
}
