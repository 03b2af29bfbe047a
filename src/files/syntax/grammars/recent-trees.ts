import type TreeSitter from "@vscode/tree-sitter-wasm";
import { commonPrefixLength, commonSuffixLength } from "../../../base/text/characters.js";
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
  private readonly kept = new Map<string, { text: string; tree: TreeSitter.Tree }>();
  private characters = 0;

  /** Hands over a file's tree, marked with where the text now differs. The caller frees it. */
  take(path: string, text: string): TreeSitter.Tree | undefined {
    const last = this.remove(path);
    if (last !== undefined && last.text !== text) last.tree.edit(editBetween(last.text, text));
    return last?.tree;
  }

  /** Takes the tree over, and frees it when it is no longer wanted. One with errors is no sound base for another. */
  keep(path: string, text: string, tree: TreeSitter.Tree): void {
    if (text.length > MOST_CHARACTERS || tree.rootNode.hasError) return tree.delete();
    this.kept.set(path, { text, tree });
    this.characters += text.length;
    for (const oldest of this.kept.keys()) {
      if (this.characters <= MOST_CHARACTERS && this.kept.size <= MOST_TREES) break;
      this.remove(oldest)?.tree.delete();
    }
  }

  private remove(path: string): { text: string; tree: TreeSitter.Tree } | undefined {
    const entry = this.kept.get(path);
    this.kept.delete(path);
    this.characters -= entry?.text.length ?? 0;
    return entry;
  }
}
