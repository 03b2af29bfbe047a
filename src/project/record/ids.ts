// The ids and signatures that the record's files hold.

/** `ADR-007` from 7. */
export function serialId(prefix: "CP" | "ADR", number: number): string {
  return `${prefix}-${String(number).padStart(3, "0")}`;
}

export function numberOf(id: string): number {
  return Number(/\d+/.exec(id)?.[0] ?? 0);
}

export function highestNumber(ids: readonly (string | undefined)[]): number {
  return ids.reduce((highest, id) => Math.max(highest, numberOf(id ?? "")), 0);
}

/** `T2` from `t2`, `Task 2`, `#2` or `2`. */
export function taskIdIn(text: string): string | undefined {
  const digits = /^(?:task ?#?t?|t|#)?(\d{1,9})$/i.exec(text.trim())?.[1];
  return digits === undefined ? undefined : `T${Number(digits)}`;
}

/** `1.2` from `1.2`, `T1.2` or `Task 1.2`. */
export function outlineNumberIn(text: string): string | undefined {
  return /^(?:task ?|t)?(\d{1,4}(?:\.\d{1,4}){1,5})$/i.exec(text.trim())?.[1];
}

/** `CP-003` from `cp-3` or `CP 003`. */
export function serialIdIn(prefix: "CP" | "ADR", text: string): string | undefined {
  const [, letters, digits] = /^([a-z]+)[-‑ ]?(\d{1,9})$/i.exec(text.trim()) ?? [];
  return letters?.toUpperCase() === prefix ? serialId(prefix, Number(digits)) : undefined;
}

export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

/** Who wrote a note, a directive or a row, and when. */
export interface Signature {
  readonly author: string;
  readonly time: string;
}
