import type { Call } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import type { CommitHook, HandoffSource, Repository, RootKind, Where } from "./types.js";

export interface Git {
  /** False when git is not installed. Whatever needs it then throws UNAVAILABLE. */
  isInstalled(): Promise<boolean>;
  rootKind(): Promise<RootKind>;
  /** Makes the root a repository if its kind is `none`, and gives its kind after that. It needs no lock. */
  ensureRepository(): Promise<RootKind>;
  /** Creates nothing. Throws INVALID_ARGUMENT when the root holds several repositories and `where` names none. */
  open(call: Call, where?: Where): Promise<Repository>;
  useHandoff(source: HandoffSource): void;
  beforeCommit(hook: CommitHook): void;
  close(): Promise<void>;
}

export async function openGit(_parts: object): Promise<Git> {
  return {
    isInstalled: async () => false,
    rootKind: async () => "none",
    ensureRepository: async () => "none",
    open: () => Promise.reject(new BatonError("UNAVAILABLE", "Git is not available.", "Work without it.")),
    useHandoff: () => {},
    beforeCommit: () => {},
    close: async () => {},
  };
}
