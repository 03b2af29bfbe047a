import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CACHE } from "./downloads.js";

/** All that one row starts and creates, so that none of it outlasts the row. */
export class Stage {
  private readonly undoings: (() => unknown)[] = [];

  defer(undo: () => unknown): void {
    this.undoings.unshift(undo);
  }

  folder(parent = CACHE): string {
    mkdirSync(parent, { recursive: true });
    const folder = mkdtempSync(join(parent, "scratch-"));
    this.defer(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }

  /** Adds a folder to a tree. The function that it returns puts a file there, and gives its path from the root. */
  filesIn(root: string): (name: string, content: string | Buffer) => string {
    const folder = this.folder(root);
    return (name, content) => {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
      return `${basename(folder)}/${name}`;
    };
  }

  async clear(): Promise<void> {
    for (const undo of this.undoings.splice(0)) await undo();
  }
}
