import type { Access, CheckedPath } from "../../workspace/checked-path.js";
import { notFound } from "../../workspace/not-found.js";
import { checkNewName } from "../../workspace/spelling.js";
import type { ResolveOptions, Workspace } from "../../workspace/workspace.js";
import type { Target } from "../types/draft.js";
import { kindFor, type Node } from "./node.js";
import type { Sketch } from "./sketch.js";

/** Finds what a caller's path means in a sketch, and judges their right to it. */
export class Lookup {
  constructor(
    private readonly workspace: Workspace,
    private readonly sketch: Sketch,
  ) {}

  async resolve(input: string, access: Access, options: ResolveOptions = {}): Promise<CheckedPath> {
    const name = this.workspace.normalize(input);
    if (!this.sketch.affects(name)) return this.workspace.resolve(input, access, options);
    // The disk would mislead here: it may still hold a link or a file where the sketch has put something else.
    const node = await this.sketch.tree.find(name);
    this.workspace.demand(name, access, node === undefined ? options.kind : kindFor(node));
    if (access === "write" && node === undefined) {
      const [above] = await this.sketch.nearestAbove(name);
      const missing = above === "." ? name : name.slice(above.length + 1);
      missing.split("/").forEach(checkNewName);
    }
    const { mounts } = this.workspace;
    const path = { relative: name, realRelative: name, real: mounts.hostPathOf(name), mount: mounts.mountOf(name) };
    return path as CheckedPath;
  }

  async find(target: Target, access: Access, options?: ResolveOptions): Promise<[CheckedPath, Node | undefined]> {
    const input = typeof target !== "string" && this.isOutdated(target) ? target.relative : target;
    const path = typeof input === "string" ? await this.resolve(input, access, options) : input;
    const node = await this.sketch.tree.find(path.realRelative);
    // A checked path does not say for whom, or for what access, it was checked.
    this.workspace.demand(path.realRelative, access, node === undefined ? options?.kind : kindFor(node));
    return [path, node];
  }

  async existing(target: Target, access: Access, options?: ResolveOptions): Promise<[CheckedPath, Node]> {
    const [path, node] = await this.find(target, access, options);
    if (node === undefined) throw await notFound(this.workspace, path);
    return [path, node];
  }

  /** Judges all that a move or a copy takes along, at both ends. */
  async demandTransfer(from: string, to: string, node: Node, access: Access): Promise<void> {
    for await (const [name, kind] of this.sketch.tree.survey(from, node)) {
      this.workspace.demand(name, access, kind);
      this.workspace.demand(to + name.slice(from.length), "write", kind);
    }
  }

  /** Whether a path went through a link that the sketch has since replaced. */
  private isOutdated({ relative, realRelative }: CheckedPath): boolean {
    return relative !== realRelative && this.sketch.affects(relative);
  }
}
