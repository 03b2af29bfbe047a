// What each client's hooks send and take. All that the server gets is in its own terms.
import { resolve } from "node:path";

export type Fields = Readonly<Record<string, unknown>>;

/** What a client's own tool is about to write: these files, or whatever a command in this folder does. */
export type Target =
  { readonly event: "edit"; readonly paths: string[] } | { readonly event: "shell"; readonly cwd: string };

export interface HookDialect {
  readonly before: string;
  readonly after: readonly string[];
  /** The events at which none of the model's calls is under way. */
  readonly idle: readonly string[];
  /** What the names of Baton's tools begin with. */
  readonly prefix: string;
  /** The client's own tools that can write. */
  readonly tools: Readonly<Record<string, (input: Fields, cwd: string) => Target>>;
  refuse(reason: string): object;
  /** The fields of `hookSpecificOutput` that give a call other arguments. */
  rewrite(input: Fields): object;
  /** The argument that an edit gets as an absolute path, so that the client edits the file that was checked. */
  readonly pinned?: string;
}

export function textIn(fields: Fields, name: string): string {
  const value = fields[name];
  if (typeof value !== "string" || value === "") throw new Error(`The hook's input lacks the text ${name}.`);
  return value;
}

const fileIn =
  (name: string) =>
  (input: Fields, cwd: string): Target => ({ event: "edit", paths: [resolve(cwd, textIn(input, name))] });

const shell = (input: Fields, cwd: string): Target => ({
  event: "shell",
  cwd: typeof input.dir_path === "string" ? resolve(cwd, input.dir_path) : cwd,
});

function filesInPatch(input: Fields, cwd: string): Target {
  const headers = textIn(input, "command").matchAll(/^[ \t]*\*\*\* (?:(?:Add|Delete|Update) File|Move to):(.*)$/gm);
  return { event: "edit", paths: [...new Set([...headers].map(([, name = ""]) => resolve(cwd, name.trim())))] };
}

const deny = (reason: string): object => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
});

export const DIALECTS: Readonly<Record<string, HookDialect>> = {
  "claude-code": {
    before: "PreToolUse",
    after: ["PostToolUse", "PostToolUseFailure"],
    idle: ["Stop", "UserPromptSubmit", "SessionEnd"],
    prefix: "mcp__baton__",
    tools: {
      Write: fileIn("file_path"),
      Edit: fileIn("file_path"),
      NotebookEdit: fileIn("notebook_path"),
      Bash: shell,
      PowerShell: shell,
    },
    refuse: deny,
    rewrite: (updatedInput) => ({ updatedInput }),
  },
  codex: {
    before: "PreToolUse",
    after: ["PostToolUse"],
    idle: ["Stop", "UserPromptSubmit", "SessionEnd"],
    prefix: "mcp__baton__",
    tools: { apply_patch: filesInPatch, Bash: shell },
    refuse: deny,
    // Codex takes new arguments only along with this decision.
    rewrite: (updatedInput) => ({ updatedInput, permissionDecision: "allow" }),
  },
  gemini: {
    before: "BeforeTool",
    after: ["AfterTool"],
    idle: ["AfterAgent", "BeforeAgent", "SessionEnd"],
    prefix: "mcp_baton_",
    tools: { write_file: fileIn("file_path"), replace: fileIn("file_path"), run_shell_command: shell },
    refuse: (reason) => ({ decision: "deny", reason }),
    rewrite: (input) => ({ tool_input: input }),
    // Given a relative path that is not there, Gemini CLI would edit a file of that name in another folder.
    pinned: "file_path",
  },
};
