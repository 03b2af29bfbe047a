import { lstat } from "node:fs/promises";
import { OWNER, type Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { explainSystemError } from "../../base/system-errors.js";
import { showName } from "../../base/wording.js";
import { escapesAsSets } from "./brackets.js";
import type { Access, CheckedPath, EntryKind, Mount } from "./checked-path.js";
import { locate, type RealLocation, segmentsBelow } from "./locate.js";
import { Mounts, type MountSetting } from "./mounts.js";
import { checkMount } from "./presence.js";
import { type Closure, Protection } from "./protection.js";
import { Rights } from "./rights.js";
import { checkNewName, type HostPlatform, outsideWorkspace, parsePath } from "./spelling.js";

export interface WorkspaceSettings {
  readonly root: string;
  readonly readOnly: boolean;
  readonly mounts: readonly MountSetting[];
  readonly protectedPaths: readonly string[];
  readonly allowedSecrets: readonly string[];
  readonly wslDistribution?: string;
}

export interface ResolveOptions {
  /** False means a link itself rather than its target, as for deleting, moving or describing it. */
  readonly followLink?: boolean;
  /** What the path is going to be, when it does not exist yet. */
  readonly kind?: EntryKind;
  /** For a draft: the source of the move that ends here. Another spelling of its name is then a new name for it. */
  readonly renaming?: CheckedPath;
}

const CLOSURES: Readonly<Record<Closure, readonly [reason: string, suggestion: string]>> = {
  git: ["belongs to git's own folder", "Use the git tools instead."],
  secret: ["may hold secrets", "Work without it, or ask the owner to list it in ALLOWED_SECRETS."],
  protected: ["is closed by the owner's PROTECTED_PATHS", "Work without it."],
  temporary: ["is a name that Baton keeps for its temporary files", "Choose another name."],
};

/** The served folders as one principal may use them. It is the only code that turns a caller's string into a path. */
export class Workspace {
  private constructor(
    readonly mounts: Mounts,
    readonly protection: Protection,
    private readonly rights: Rights,
    private readonly host: HostPlatform,
  ) {}

  /**
   * The workspace with the owner's rights.
   * @param original For a task's worktree, the workspace of its project.
   */
  static async open(settings: WorkspaceSettings, original?: Workspace): Promise<Workspace> {
    const { root, readOnly, protectedPaths, allowedSecrets, wslDistribution } = settings;
    const others = settings.mounts.map((mount) => ({ ...mount, readOnly: readOnly || mount.readOnly }));
    const mounts = await Mounts.open({ name: "", folder: root, readOnly }, others, original?.mounts);
    return new Workspace(
      mounts,
      new Protection(protectedPaths, mounts.matcherFor(allowedSecrets, { anyDepth: true })),
      new Rights(OWNER, mounts),
      { isWindows: process.platform === "win32", wslDistribution },
    );
  }

  /** The root's absolute location, after links. */
  get root(): string {
    return this.mounts.root.real;
  }

  get principal(): Principal {
    return this.rights.principal;
  }

  /** The same folders with another principal's rights. */
  as(principal: Principal): Workspace {
    return new Workspace(this.mounts, this.protection, new Rights(principal, this.mounts), this.host);
  }

  /** The workspace's spelling of a path or glob. It grants nothing and does not look at the disk. */
  normalize(input: string): string {
    return this.parse(input).join("/") || ".";
  }

  /** Like `normalize`, but an escaped bracket does not become the start of a set. */
  normalizeGlob(glob: string): string {
    return this.normalize(escapesAsSets(glob));
  }

  /**
   * Checks a path, which need not exist, by its name and by where it really leads. Passing for a folder says nothing
   * about its content: ask `allows` or `demand` about each entry.
   */
  async resolve(input: string, access: Access, options: ResolveOptions = {}): Promise<CheckedPath> {
    const given = this.parse(input);
    const name = given.join("/") || ".";
    // Refusing by name first keeps the answer the same whether or not the path exists.
    if (!this.allows(name, "read", "folder")) this.demand(name, access, "file");

    const start = this.mounts.mountOf(name);
    const mountName = start.name === "" ? [] : [start.name];
    const location = await this.locate(start, given.slice(mountName.length), options.followLink ?? true);
    const place = this.mounts.place(location.real);
    if (place === undefined) throw outsideWorkspace();
    if (place.mount !== this.mounts.root) await checkMount(place.mount);

    const relative = [...mountName, ...location.segments].join("/") || ".";
    const passesAs = (kind: EntryKind): boolean =>
      this.allows(relative, "read", kind) && this.allows(place.relative, access, kind);
    if (!passesAs("file") || (access === "write" && !passesAs("folder"))) {
      const stats = await lstat(location.real).catch(() => undefined);
      const kind = stats === undefined ? (options.kind ?? "file") : stats.isDirectory() ? "folder" : "file";
      this.demand(relative, "read", kind);
      this.demand(place.relative, access, kind);
    }
    if (location.fault !== undefined) throw explainSystemError(location.fault, `reach ${showName(relative)}`);
    if (access === "write") location.missing.forEach(checkNewName);
    return {
      relative,
      given: name,
      realRelative: place.relative,
      real: location.real,
      mount: place.mount,
    } as CheckedPath;
  }

  /** Checks a name that is known to pass through no link, such as one from a walk, a search or git. */
  allows(relative: string, access: Access, kind: EntryKind = "file"): boolean {
    if (this.protection.closureOf(relative) !== undefined) return false;
    return this.rights.allows(relative, access, kind) && !(access === "write" && this.isReadOnly(relative));
  }

  /** Like `allows`, but throws the reason. */
  demand(relative: string, access: Access, kind: EntryKind = "file"): void {
    const closure = this.protection.closureOf(relative);
    if (closure !== undefined) {
      const [reason, suggestion] = CLOSURES[closure];
      throw new BatonError("PROTECTED_PATH", `${showName(relative)} ${reason}.`, suggestion);
    }
    if (!this.rights.allows(relative, access, kind)) throw this.rights.refusal(relative, access, kind);
    if (access === "write" && this.isReadOnly(relative)) {
      throw new BatonError("FORBIDDEN", `${showName(relative)} is served read-only.`, "Ask the owner to change it.");
    }
  }

  private parse(input: string): string[] {
    const segments = parsePath(input, this.mounts.anchors, this.host);
    return segments.map((segment, index) => (index === 0 ? this.mounts.spellFirst(segment) : segment));
  }

  /** A link may lead into another mount, whose disk then has to say how the rest is spelled. */
  private async locate(start: Mount, segments: readonly string[], followLink: boolean): Promise<RealLocation> {
    const location = await locate(start, segments, followLink);
    if (this.mounts.others.length === 0) return location;
    const end = this.mounts.place(location.real)?.mount ?? start;
    if (end === start || end.naming.isExact) return location;
    const { real } = await locate(end, segmentsBelow(end.real, location.real) ?? [], followLink);
    return { ...location, real };
  }

  private isReadOnly(relative: string): boolean {
    return this.mounts.mountOf(relative).readOnly;
  }
}
