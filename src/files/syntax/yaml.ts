import { isCollection, isMap, isNode, isScalar, isSeq, parseAllDocuments } from "yaml";
import type { Declaration, ParseFault, ParseResult } from "./declaration.js";
import { describeList, describeMap, keyDeclaration } from "./keys.js";
import { LineIndex } from "./line-index.js";

export function readYaml(text: string): ParseResult {
  const lines = new LineIndex(text);
  // The library's own check for repeated keys takes quadratic time.
  const documents = parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false, logLevel: "silent" });
  let repeated: ParseFault | undefined;

  const declare = (name: string | number, first: unknown, value: unknown): Declaration[] => {
    if (!isNode(first) || !first.range) return [];
    const [valueStart, valueEnd] = (isNode(value) && value.range) || [first.range[1], first.range[1]];
    const source = text.slice(valueStart, valueEnd);
    const children = keysOf(value);
    // A block's range runs on over the comments that stand before the next key.
    const last = isMap(value) && !value.flow ? children.at(-1) : undefined;
    const end = last?.end ?? first.range[0] + text.slice(first.range[0], valueEnd).trimEnd().length;
    const shown = isMap(value)
      ? describeMap(value.items.length)
      : isSeq(value)
        ? describeList(value.items.length)
        : source;
    return [keyDeclaration(name, lines.span(first.range[0], end), shown, children)];
  };
  const keysOf = (node: unknown): Declaration[] => {
    if (isSeq(node)) return node.items.flatMap((item, index) => (isCollection(item) ? declare(index, item, item) : []));
    if (!isMap(node)) return [];
    const seen = new Set<unknown>();
    return node.items.flatMap(({ key, value }) => {
      if (!isScalar(key)) return [];
      const name = key.source ?? "";
      if (seen.has(key.value) && name !== "<<")
        repeated ??= { offset: key.range?.[0] ?? 0, message: `repeated key ${JSON.stringify(name)}` };
      seen.add(key.value);
      return declare(name, key, value);
    });
  };

  const declarations = documents.flatMap(({ contents }, index) =>
    documents.length === 1 ? keysOf(contents) : declare(index, contents, contents),
  );
  const error = documents.find(({ errors }) => errors.length > 0)?.errors[0];
  return { declarations, fault: error ? { offset: error.pos[0], message: error.message } : repeated };
}
