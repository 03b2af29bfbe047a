import { type Declaration, compactSource } from "../declaration.js";
import { LineIndex } from "../line-index.js";
import { childrenOf, type NodeDescription, type Node, type Rules } from "./rules.js";

interface DescribedNode extends NodeDescription {
  /** The node with its wrappers. */
  readonly node: Node;
  readonly alsoDeclared: readonly string[];
}

const COMMENTS = ["comment", "line_comment", "block_comment"];
const CALLABLE = new Set(["function", "method", "constructor", "call"]);
const TYPES = new Set(["class", "struct", "interface", "trait", "impl"]);
const VALUES = new Set(["variable", "field", "constant", "prototype"]);
const DEEPEST = 100;

/** Reads the declarations out of one parsed text. */
export class DeclarationReader {
  readonly #lines: LineIndex;
  /** Comments and decorators, by their end offset. Grammars disagree on whose child a comment is, so they are found by position. */
  readonly #preludes = new Map<number, { start: number; isDecorator: boolean }>();

  constructor(
    private readonly rules: Rules,
    private readonly text: string,
    private readonly root: Node,
  ) {
    this.#lines = new LineIndex(text);
    for (const node of root.descendantsOfType([...COMMENTS, ...rules.decorators])) {
      if (node)
        this.#preludes.set(this.#skipSpaceBack(node.endIndex), {
          start: node.startIndex,
          isDecorator: !COMMENTS.includes(node.type),
        });
    }
  }

  read(): Declaration[] {
    return this.#inside(this.root, undefined, 0);
  }

  #inside(body: Node, parent: NodeDescription | undefined, depth: number): Declaration[] {
    const hidesValues = parent && (CALLABLE.has(parent.kind) || VALUES.has(parent.kind));
    return childrenOf(body)
      .flatMap((child) => this.#find(child, depth))
      .filter(({ kind }) => !(hidesValues && VALUES.has(kind)))
      .map((found) => this.#declare(found, parent, depth));
  }

  #find(node: Node, depth: number): DescribedNode[] {
    if (depth > DEEPEST) return [];
    const { type } = node;
    const { declarations, wrappers, blocks, loops } = this.rules;
    const description = Object.hasOwn(declarations, type) ? declarations[type]?.(node) : undefined;
    if (description) return [{ ...description, node, alsoDeclared: laterNames(node) }];
    const [wraps, isLoop] = [wrappers.includes(type), loops?.includes(type)];
    if (!wraps && !isLoop && !blocks.includes(type) && type !== "ERROR") return [];
    const children = childrenOf(node);
    const found = children.flatMap((child) => this.#find(child, depth + 1));
    if (isLoop) return found.filter(({ kind }) => !VALUES.has(kind));
    const [only] = found;
    // In Go's `const ( a = 1 )` the brackets are the group's, however few it holds.
    const isGroup = node.lastChild?.type === ")" || children.some((child) => blocks.includes(child.type));
    return wraps && only && found.length === 1 && !isGroup ? [{ ...only, node }] : found;
  }

  #declare(found: DescribedNode, parent: NodeDescription | undefined, depth: number): Declaration {
    const { node, name, body, alsoDeclared } = found;
    const start = this.#ownStart(node) ?? node.startIndex;
    const end = this.#skipSpaceBack(node.endIndex) + (this.text[node.endIndex] === ";" ? 1 : 0);
    return {
      name,
      kind: kindWithin(found, parent),
      signature: this.#signature(found, start, end),
      ...this.#lines.spans(start, end, ...this.#preludeStarts(node.startIndex)),
      ...(alsoDeclared.length > 0 && { alsoDeclared }),
      children: body ? this.#inside(body, found, depth + 1) : [],
    };
  }

  #ownStart(node: Node): number | undefined {
    for (const child of node.children) {
      if (!child || this.rules.decorators.includes(child.type) || COMMENTS.includes(child.type)) continue;
      const start = child.type === "modifiers" ? this.#ownStart(child) : child.startIndex;
      if (start !== undefined) return start;
    }
    return undefined;
  }

  #signature({ body, name, kind }: DescribedNode, start: number, end: number): string {
    // A comment between the head and the body is not part of the signature.
    let headEnd = this.#skipSpaceBack(body?.startIndex ?? end);
    for (let comment; (comment = this.#preludes.get(headEnd)) && comment.start > start;)
      headEnd = this.#skipSpaceBack(comment.start);
    const head = this.text.slice(start, Math.min(headEnd, start + 2_000));
    const isWhole = body || CALLABLE.has(kind) || kind === "prototype" || !head.includes("\n");
    const signature = compactSource(isWhole ? head : `${head.split("\n", 1)[0]} …`).replace(/ ?[:;=(]$/, "");
    return kind === "type" && body ? `${signature} … ${name}` : signature;
  }

  /** Where the decorators before `start` begin, and where the comments directly above those do. */
  #preludeStarts(start: number): [decorated: number, documented: number] {
    let [decorated, documented] = [start, start];
    for (;;) {
      const end = this.#skipSpaceBack(documented);
      const prelude = this.#preludes.get(end);
      if (!prelude) break;
      if (prelude.isDecorator) decorated = prelude.start;
      else if (!this.#documents(prelude.start, end, documented)) break;
      documented = prelude.start;
    }
    return [decorated, documented];
  }

  #documents(commentStart: number, commentEnd: number, next: number): boolean {
    const lines = this.#lines;
    const before = this.#skipSpaceBack(commentStart);
    const startsLine = before === 0 || lines.lineAt(before - 1) < lines.lineAt(commentStart);
    const isAboutFile = ["#!", "//!"].some((mark) => this.text.startsWith(mark, commentStart));
    return startsLine && !isAboutFile && lines.lineAt(next) - lines.lineAt(commentEnd - 1) <= 1;
  }

  #skipSpaceBack(offset: number): number {
    let end = offset;
    while (end > 0 && this.text.charCodeAt(end - 1) <= 32) end--;
    return end;
  }
}

function laterNames(node: Node): string[] {
  return ["name", "declarator"].flatMap((field) =>
    node
      .childrenForFieldName(field)
      .slice(1)
      .flatMap((other) => (other?.isNamed ? compactSource(other.text, 40) : [])),
  );
}

function kindWithin({ kind, name }: NodeDescription, parent: NodeDescription | undefined): string {
  if (!parent || !TYPES.has(parent.kind)) return kind;
  if (kind === "variable") return "field";
  if (kind !== "function" && kind !== "prototype") return kind;
  return name === parent.name ? "constructor" : "method";
}
