import { lstatSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { BatonError } from "../base/errors.js";

/**
 * Keeps an empty `.git` in a root that has none for as long as programs run, so that the sandbox has something to make
 * read-only. Without it a program could plant a repository, hooks and all. Git takes an empty one for none.
 */
export class GitStandIn {
  private readonly path: string;
  private holders = 0;
  private made = false;

  constructor(root: string) {
    this.path = join(root, ".git");
  }

  /** Returns the function that lets go. Both are synchronous, so that one start cannot overlap another's end. */
  hold(): () => void {
    const stats = lstatSync(this.path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      throw new BatonError(
        "UNAVAILABLE",
        "The root's .git is a link, which the sandbox cannot make read-only.",
        "Ask the owner to replace it by a file that holds `gitdir: ` and the link's target.",
      );
    }
    if (stats === undefined) {
      mkdirSync(this.path, { recursive: true });
      this.made = true;
    }
    this.holders++;
    return () => this.release();
  }

  private release(): void {
    if (--this.holders > 0 || !this.made) return;
    this.made = false;
    try {
      rmdirSync(this.path);
    } catch {
      // It has become a real repository in the meantime.
    }
  }
}
