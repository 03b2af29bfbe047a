import type { VNode } from "preact";

interface Props<Value extends string> {
  readonly label: string;
  readonly value: Value;
  /** Text by value. A value that is not among them is shown as it is. */
  readonly options: readonly (readonly [Value, string])[];
  readonly onChange: (value: Value) => void;
}

export function Select<Value extends string>({ label, value, options, onChange }: Props<Value>): VNode {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as Value)}>
      {all.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A choice in a form, under its label. */
export function SelectField<Value extends string>(props: Props<Value>): VNode {
  return (
    <label class="field">
      {props.label}
      <Select {...props} />
    </label>
  );
}
