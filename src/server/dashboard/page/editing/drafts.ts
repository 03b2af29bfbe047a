import { useEffect, useState } from "preact/hooks";

interface Stored {
  readonly value: unknown;
  readonly requestId: string;
}

const drafts = new Map<string, Stored>();
const listeners = new Set<() => void>();

export interface Draft<Value> {
  readonly value: Value;
  /** Stays the same until the draft is cleared, so that sending it unchanged after a lost reply adds nothing twice. */
  readonly requestId: string | undefined;
  readonly set: (value: Value) => void;
  readonly clear: () => void;
}

/** What the owner has typed and not sent. It outlasts its field, whether a dialog was closed or a task has moved. */
export function useDraft<Value>(key: string, empty: Value): Draft<Value> {
  const [, show] = useState<Stored>();
  useEffect(() => {
    const listener = (): void => show(drafts.get(key));
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, [key]);

  function store(next: Stored | undefined): void {
    if (next === undefined) drafts.delete(key);
    else drafts.set(key, next);
    show(next);
    for (const listener of listeners) listener();
  }
  const stored = drafts.get(key);
  return {
    value: stored === undefined ? empty : (stored.value as Value),
    requestId: stored?.requestId,
    set: (value) =>
      store({ value, requestId: stored?.requestId ?? crypto.getRandomValues(new Uint32Array(3)).join("-") }),
    clear: () => store(undefined),
  };
}
