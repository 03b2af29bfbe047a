import type TreeSitter from "@vscode/tree-sitter-wasm";
import { LRUCache } from "lru-cache";
import { commonPrefixLength, commonSuffixLength } from "../../../base/text/bisect.js";
import { countBreaks, startOfLine } from "../../../base/text/lines.js";

/** A tree takes some tens of bytes for each character. */
const MOST_CHARACTERS = 400_000;
const MOST_TREES = 64;

function pointAt(text: string, offset: number): TreeSitter.Point {
  return { row: countBreaks(text, 0, offset), column: offset - startOfLine(text, offset) };
}

/** All that differs between two texts, as one edit. */
function editBetween(before: string, after: string): TreeSitter.Edit {
  const startIndex = commonPrefixLength(before, after);
  const suffix = commonSuffixLength(before.slice(startIndex), after.slice(startIndex));
  const [oldEndIndex, newEndIndex] = [before.length - suffix, after.length - suffix];
  return {
    startIndex,
    oldEndIndex,
    newEndIndex,
    startPosition: pointAt(before, startIndex),
    oldEndPosition: pointAt(before, oldEndIndex),
    newEndPosition: pointAt(after, newEndIndex),
  };
}

/** The trees of the files parsed last, so that parsing one again costs only as much as what has changed in it. */
export class RecentTrees {
  private readonly kept = new LRUCache<string, { text: string; tree: TreeSitter.Tree }>({
    max: MOST_TREES,
    maxSize: MOST_CHARACTERS,
    sizeCalculation: ({ text }) => Math.max(1, text.length),
    dispose: ({ tree }, _path, reason) => {
      if (reason !== "delete") tree.delete();
    },
  });

  /** Hands over a file's tree, marked with where the text now differs. The caller frees it. */
  take(path: string, text: string): TreeSitter.Tree | undefined {
    const last = this.kept.get(path);
    this.kept.delete(path);
    if (last !== undefined && last.text !== text) last.tree.edit(editBetween(last.text, text));
    return last?.tree;
  }

  /** Takes ownership of the tree, and frees it on eviction. A tree with errors is no sound base for an incremental parse. */
  keep(path: string, text: string, tree: TreeSitter.Tree): void {
    if (text.length > MOST_CHARACTERS || tree.rootNode.hasError) return tree.delete();
    this.kept.set(path, { text, tree });
  }
}
