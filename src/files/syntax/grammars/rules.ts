import type { Node } from "@vscode/tree-sitter-wasm";

export type { Node };

export interface NodeDescription {
  readonly name: string;
  readonly kind: string;
  /** Where the signature ends and nested declarations are looked for. */
  readonly body?: Node | null;
}

export type NodeDescriber = (node: Node) => NodeDescription | undefined;

/** How one grammar spells declarations, by node type. */
export interface Rules {
  readonly declarations: Readonly<Record<string, NodeDescriber>>;
  /** Nodes such as `export …` and `const …`, which belong to the declaration inside when they hold just one. */
  readonly wrappers: readonly string[];
  /** Nodes such as `#if` and `try`, whose declarations count as their parent's. */
  readonly blocks: readonly string[];
  /** Blocks whose variables are only working values, and are left out. */
  readonly loops?: readonly string[];
  readonly decorators: readonly string[];
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

export function childrenOf(node: Node | null | undefined): Node[] {
  return node?.namedChildren.filter((child) => child !== null) ?? [];
}

export function childOfType(node: Node, type: string): Node | undefined {
  return childrenOf(node).find((child) => child.type === type);
}

/** Describes the usual node, which has its name in one field and its body in `body`. */
export function named(kind: string, nameField = "name"): NodeDescriber {
  return (node) => {
    const name = field(node, nameField)?.text;
    return name ? { name, kind, body: field(node, "body") } : undefined;
  };
}

/** `Stack` for `*Stack[T]`, `&'a Stack<T>` and the like. */
export function bareType(type: Node | undefined): string | undefined {
  return type && (type.descendantsOfType("type_identifier")[0] ?? type).text;
}
