import type { VNode } from "preact";
import { LIMITS } from "../../../../base/limits.js";

export interface TextFieldProps {
  readonly label: string;
  readonly value: string;
  readonly onInput: (value: string) => void;
  /** Without it, the field holds one line. */
  readonly rows?: number;
  readonly placeholder?: string;
  readonly maxLength?: number;
  readonly autofocus?: boolean;
  /** For paths, ids and commands, which a phone must not correct. */
  readonly isCode?: boolean;
  readonly list?: string;
}

export function TextField({ label, onInput, rows, isCode, list, ...rest }: TextFieldProps): VNode {
  const shared = {
    maxLength: LIMITS.handoffTextCharacters,
    ...rest,
    ...(isCode && { autocapitalize: "off" as const, spellcheck: false }),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onInput(currentTarget.value),
  };
  return (
    <label class="field">
      {label}
      {rows === undefined ? <input list={list} {...shared} /> : <textarea rows={rows} {...shared} />}
    </label>
  );
}
