import { hasRole, type Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { listSome, showName } from "../../base/wording.js";
import type { Access, EntryKind } from "./checked-path.js";
import { approachesFor, type Matcher } from "./globs.js";
import type { Mounts } from "./mounts.js";
import { asOpened } from "./protection.js";

const MARKDOWN = /\.(md|markdown)$/i;
/** Other agents obey these files, so whoever may write them can act through those agents. */
const INSTRUCTIONS = /^(agents|claude|gemini)(\.(local|override))?\.md$/;

/** What one principal's role and path limits allow. */
export class Rights {
  private readonly limits: { readonly covers: Matcher; readonly approaches: Matcher } | undefined;

  constructor(
    readonly principal: Principal,
    private readonly mounts: Mounts,
  ) {
    const { paths } = principal;
    this.limits = paths && {
      covers: mounts.matcherFor(paths),
      approaches: mounts.matcherFor(paths, {}, approachesFor),
    };
  }

  allows(relative: string, access: Access, kind: EntryKind): boolean {
    return this.withinLimits(relative, access, kind) && (access === "read" || this.roleMayWrite(relative, kind));
  }

  /** Explains why `allows` said no. */
  refusal(relative: string, access: Access, kind: EntryKind): BatonError {
    const name = showName(relative);
    if (!this.withinLimits(relative, access, kind)) {
      const limits = listSome(this.principal.paths ?? [], 10);
      return forbidden(`${name} is outside this credential's paths: ${limits}.`, "Work within those paths.");
    }
    if (this.principal.run) return forbidden(`${name} is in a folder that all tasks share.`, "Keep to your worktree.");
    if (this.principal.role === "reader") return forbidden("A reader cannot write.", "Ask the owner for another role.");
    return forbidden(
      `A planner cannot change ${name}: only Markdown files, and not AGENTS.md, CLAUDE.md, GEMINI.md or those in dot-folders.`,
      "Put the change in the plan as a task for a builder.",
    );
  }

  private withinLimits(relative: string, access: Access, kind: EntryKind): boolean {
    if (this.limits === undefined || (relative !== "." && this.limits.covers(relative))) return true;
    return access === "read" && kind === "folder" && this.limits.approaches(relative);
  }

  private roleMayWrite(relative: string, kind: EntryKind): boolean {
    if (this.principal.run && this.mounts.mountOf(relative) !== this.mounts.root) return false;
    if (this.principal.role !== "planner") return hasRole(this.principal, "builder");
    const names = relative.split("/");
    const folders = names.slice(0, kind === "folder" ? undefined : -1);
    if (folders.some((folder) => folder.startsWith("."))) return false;
    return kind === "folder" || (MARKDOWN.test(relative) && !INSTRUCTIONS.test(asOpened(names.at(-1) ?? "")));
  }
}

function forbidden(message: string, suggestion: string): BatonError {
  return new BatonError("FORBIDDEN", message, suggestion);
}
