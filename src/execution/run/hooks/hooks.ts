import { type Call, signatureOf } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { decodeText } from "../../../base/text/encoding.js";
import type { AppliedChange, Changes, PlannedFile } from "../../../files/changes/changes.js";
import type { Git } from "../../../git/git.js";
import { format, isAuthored } from "./format.js";
import { Hook, type HookParts, type HookResult, type HookSetting } from "./hook.js";

export type HookEvent = "format" | "beforeChange" | "afterChange" | "beforeCommit";

const WRITE_REFUSED = /\bEROFS\b|Read-only file system/;

interface HookTrigger<File> {
  readonly event: HookEvent;
  readonly call: Call;
  readonly files: readonly File[];
  /** More fields for the hook's input. */
  readonly fields: object;
  readonly describe: (file: File) => object;
  readonly mayWrite?: boolean;
}

interface HookFile {
  readonly path: string;
  readonly kind?: string;
  readonly from?: string;
  readonly action?: string;
}

/** Plugs the operator's hooks into changes and commits. An event with no hook costs nothing. */
export function installHooks(
  settings: Readonly<Record<HookEvent, readonly HookSetting[]>>,
  parts: HookParts & { readonly changes: Changes; readonly git: Git },
  defaultEncoding: string | undefined,
): void {
  const { changes, git } = parts;
  const on = (event: HookEvent, install: (hooks: Hook[], event: HookEvent) => void): void => {
    const hooks = settings[event].map((setting, index) => new Hook(setting, `${event}[${index}]`, parts));
    if (hooks.length > 0) install(hooks, event);
  };
  on("format", (hooks) => changes.addPreparer((change) => format(hooks, change, defaultEncoding)));
  on("beforeChange", (hooks, event) =>
    changes.addPreparer(async ({ call, files, dryRun }) => ({
      notes: await runHooks(hooks, {
        event,
        call,
        files,
        fields: { dryRun },
        describe: (file) => withContent(file, defaultEncoding),
      }),
    })),
  );
  on("afterChange", (hooks, event) => {
    const report = (chosen: Hook[], { call, files, changeId }: AppliedChange, mayWrite = false): Promise<string[]> =>
      runHooks(chosen, {
        event,
        call,
        files,
        fields: { changeId, mayRewrite: mayWrite },
        describe: withoutContent,
        mayWrite,
      });
    changes.addAmender((change) => {
      const isWanted = isAuthored(change) && hooks.some((hook) => filesFor(hook, change.files).length > 0);
      // A formatter may load its settings as code, by which a credential with path limits could write anywhere.
      return isWanted ? () => report(hooks, change, change.call.caller.principal.paths === undefined) : undefined;
    });
    const observers = hooks.filter((hook) => !hook.takesFiles);
    changes.addListener((change) => (isAuthored(change) ? undefined : report(observers, change)));
  });
  on("beforeCommit", (hooks, event) =>
    git.beforeCommit(({ call, files, message }) =>
      runHooks(hooks, { event, call, files, fields: { message: message.trimEnd() }, describe: (file) => file }),
    ),
  );
}

function filesFor<File extends HookFile>(hook: Hook, files: readonly File[]): File[] {
  return files.filter(
    ({ path, kind, from }) => hook.concerns(path, kind === "folder") || (from !== undefined && hook.concerns(from)),
  );
}

function isOnDisk({ kind, action }: HookFile): boolean {
  return kind === "file" && action !== "deleted";
}

function withoutContent({ path, kind, action }: PlannedFile): object {
  return { path, kind, action };
}

function withContent(file: PlannedFile, fallback: string | undefined): object {
  return { ...withoutContent(file), content: file.after && decodeText(file.after, { fallback })?.text };
}

/** Runs the hooks that the files concern, in order. Before an event, anything but a clean exit refuses it. */
async function runHooks<File extends HookFile>(
  hooks: readonly Hook[],
  { event, call, files, fields, describe, mayWrite }: HookTrigger<File>,
): Promise<string[]> {
  const { caller, tool } = call;
  const isApplied = event === "afterChange";
  const notes: string[] = [];
  for (const hook of hooks) {
    const concerned = filesFor(hook, files);
    const onDisk = isApplied ? concerned.filter(isOnDisk).map(({ path }) => path) : [];
    if (concerned.length === 0 || (isApplied && hook.takesFiles && onDisk.length === 0)) continue;
    const who = { principal: caller.principal.name, role: caller.principal.role, agent: signatureOf(caller) };
    const input = JSON.stringify({ event, tool, ...who, ...fields, files: concerned.map(describe) });
    // An applied change is reported even if its caller has left.
    const signal = isApplied ? undefined : call.signal;
    const result = await hook.run({ input: `${input}\n`, files: onDisk, mayWrite, signal });
    if (result.ok) {
      const said = hook.messageFrom(result.output);
      if (said !== "") notes.push(`The hook ${hook.name} says: ${said}`);
    } else if (isApplied) {
      const wasKeptOut = !mayWrite && WRITE_REFUSED.test(result.problem);
      const problem = wasKeptOut
        ? `may not rewrite files after this ${tool}: they are read-only to it.`
        : result.problem;
      notes.push(`The change stands, but the hook ${hook.name} ${problem}`);
    } else {
      throw refusal(hook, result, event === "beforeCommit" ? "committed" : "written");
    }
  }
  return notes;
}

function refusal(hook: Hook, { problem, answered }: HookResult & { ok: false }, verb: string): BatonError {
  return new BatonError(
    answered ? "FORBIDDEN" : "UNAVAILABLE",
    `Nothing was ${verb}, because the owner's hook ${hook.name} ${problem}`,
    answered ? "Do as the hook says and try again. force does not pass it." : "Ask the owner to mend the hook.",
    { details: { hook: hook.name } },
  );
}
