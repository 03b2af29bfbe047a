import type { VNode } from "preact";
import type { Seen } from "../../board/api.js";
import { Button } from "../ui/controls.js";
import { useDraft } from "./drafts.js";
import { TextField, type TextFieldProps } from "./text-field.js";

/** A field's text, and the version of the server's value from which it was begun. */
type Changes<Name extends string> = Partial<Record<Name, { readonly text: string; readonly base: string }>>;

export interface EditedField {
  readonly value: string;
  readonly onInput: (text: string) => void;
  /** Someone else's newer text, which stands beside the owner's until one is chosen. */
  readonly theirs: string | undefined;
  readonly keepMine: () => void;
  readonly takeTheirs: () => void;
}

export interface Edit<Name extends string> {
  readonly field: (name: Name) => EditedField;
  /** Only the fields that differ from the server's, and the versions that they replace. */
  readonly changed: Partial<Record<Name, string>>;
  readonly seen: Seen;
  readonly canSave: boolean;
  readonly requestId: string | undefined;
  readonly clear: () => void;
}

/**
 * An edit of several fields. Those that the owner has not touched follow the server.
 * @param prefix Goes before a field's name to give its subject in `versions`.
 */
export function useEdit<Name extends string>(
  draftKey: string,
  current: Readonly<Record<Name, string>>,
  versions: Seen,
  prefix = "",
): Edit<Name> {
  const { value: changes, set, clear, requestId } = useDraft<Changes<Name>>(draftKey, {});
  const versionOf = (name: Name): string => versions[prefix + name] ?? "";
  const names = (Object.keys(changes) as Name[]).filter(
    (name) => (changes[name]?.text ?? current[name]) !== current[name],
  );
  const isInConflict = (name: Name): boolean => names.includes(name) && changes[name]?.base !== versionOf(name);

  function field(name: Name): EditedField {
    const value = changes[name]?.text ?? current[name];
    const base = (names.includes(name) && changes[name]?.base) || versionOf(name);
    return {
      value,
      onInput: (text) => set({ ...changes, [name]: text === current[name] ? undefined : { text, base } }),
      theirs: isInConflict(name) ? current[name] : undefined,
      keepMine: () => set({ ...changes, [name]: { text: value, base: versionOf(name) } }),
      takeTheirs: () => set({ ...changes, [name]: undefined }),
    };
  }
  return {
    field,
    changed: Object.fromEntries(names.map((name) => [name, changes[name]?.text])) as Edit<Name>["changed"],
    seen: Object.fromEntries(names.map((name) => [prefix + name, changes[name]?.base ?? ""])),
    canSave: names.length > 0 && !names.some(isInConflict),
    requestId,
    clear,
  };
}

export function Conflict({ label, field }: { label: string; field: EditedField }): VNode | null {
  if (field.theirs === undefined) return null;
  return (
    <div class="notice warn conflict" role="group" aria-label={`Conflict in ${label}`}>
      <p role="alert">Someone has changed this meanwhile, to:</p>
      <pre>{field.theirs || "(nothing)"}</pre>
      <div class="buttons">
        <Button onClick={field.takeTheirs}>Use theirs</Button>
        <Button onClick={field.keepMine}>Keep mine</Button>
      </div>
    </div>
  );
}

export function EditField({
  field,
  ...rest
}: { field: EditedField } & Omit<TextFieldProps, "value" | "onInput">): VNode {
  return (
    <div class="stack">
      <TextField {...rest} value={field.value} onInput={field.onInput} />
      <Conflict label={rest.label} field={field} />
    </div>
  );
}
