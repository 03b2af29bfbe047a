import { copyFile } from "node:fs/promises";
import { join } from "node:path";

/** The C grammar's package is a native addon. Only its WebAssembly build is needed, so only that is shipped. */
export default async function copyCGrammar({ root, dist }) {
  const source = join(root, "node_modules/tree-sitter-c");
  await copyFile(join(source, "tree-sitter-c.wasm"), join(dist, "files/syntax/tree-sitter-c.wasm"));
  await copyFile(join(source, "LICENSE"), join(dist, "files/syntax/tree-sitter-c.LICENSE"));
}
