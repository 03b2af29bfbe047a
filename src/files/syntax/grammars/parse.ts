import { fileURLToPath } from "node:url";
import TreeSitter from "@vscode/tree-sitter-wasm";
import { builtFile } from "../../../base/installation.js";
import { LIMITS } from "../../../base/limits.js";
import { compactSource, type ParseFault } from "../declaration.js";
import type { Grammar } from "../languages.js";
import { withoutKnownGaps } from "./known-gaps.js";
import { RecentTrees } from "./recent-trees.js";
import type { Node } from "./rules.js";

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => unknown };

const PAGE_BYTES = 64 * 1024;
/** The least that tree-sitter's module accepts. */
const INITIAL_BYTES = 32 * 1024 * 1024;

// Trees lie in WebAssembly's memory, which the thread's limit on its heap leaves out, so that memory has its own
// maximum. The initial part holds the grammars and the recent trees, and a parse may add the limit to it.
const runtime: object = {
  wasmMemory: new WebAssembly.Memory({
    initial: INITIAL_BYTES / PAGE_BYTES,
    maximum: (INITIAL_BYTES + LIMITS.parseMemoryBytes) / PAGE_BYTES,
  }),
  printErr() {},
  /** tree-sitter aborts when an allocation fails. This ends the thread with the code that a full heap has. */
  onAbort(): never {
    throw Object.assign(new Error("tree-sitter is out of memory"), { code: "ERR_WORKER_OUT_OF_MEMORY" });
  },
};
await TreeSitter.Parser.init(runtime as Parameters<typeof TreeSitter.Parser.init>[0]);
const parser = new TreeSitter.Parser();
const loaded = new Map<Grammar, TreeSitter.Language>();
const recent = new RecentTrees();

function grammarFile(grammar: Grammar): string {
  if (grammar === "c") return builtFile("files/syntax/tree-sitter-c.wasm");
  return fileURLToPath(import.meta.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
}

function parse(grammar: Grammar, text: string, earlier?: TreeSitter.Tree): TreeSitter.Tree {
  const tree = parser.parse(text, earlier);
  earlier?.delete();
  if (!tree) throw new Error(`tree-sitter gave no tree for ${grammar}`);
  if (earlier === undefined || !tree.rootNode.hasError) return tree;
  // An incremental parse may place an error elsewhere than a fresh one, so parse again from scratch.
  tree.delete();
  return parse(grammar, text);
}

/** The tree lives outside the JavaScript heap and may be freed on return, so `read` must keep no node. */
export async function withTree<Result>(
  { grammar, path, text: original }: { grammar: Grammar; path: string; text: string },
  read: (root: Node) => Result,
): Promise<Result> {
  const language = loaded.get(grammar) ?? (await TreeSitter.Language.load(grammarFile(grammar)));
  loaded.set(grammar, language);
  if (parser.language !== language) parser.setLanguage(language);
  const text = withoutKnownGaps(grammar, original);
  const tree = parse(grammar, text, recent.take(path, text));
  try {
    return read(tree.rootNode);
  } finally {
    recent.keep(path, text, tree);
  }
}

export function firstFault(root: Node): ParseFault | undefined {
  if (!root.hasError) return undefined;
  let node = root;
  // The innermost error is the nearest to the mistake: an outer one can cover the whole file.
  for (let inner: Node | null | undefined = root; inner; inner = inner.children.find((child) => child?.hasError))
    node = inner;
  if (node.isMissing)
    return { offset: node.startIndex, message: `missing ${node.isNamed ? node.type : JSON.stringify(node.type)}` };
  return { offset: node.startIndex, message: `cannot parse ${JSON.stringify(compactSource(node.text, 40))}` };
}
