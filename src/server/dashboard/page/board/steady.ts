import { useEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../data/live.js";

/** Whether this answer of a view is the first since the owner's last action. */
export function useIsAfterAction(answer: object): boolean {
  const { actions } = useLive();
  const last = useRef({ answer, actions, isFirst: false });
  if (answer !== last.current.answer) last.current = { answer, actions, isFirst: actions !== last.current.actions };
  return last.current.isFirst;
}

const ARRIVAL_MS = 500;

/** A class for buttons that have just appeared or changed. A click that soon was meant for what stood there before. */
export function useArrival(subject = ""): "arriving" | "" {
  const [settled, settle] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => settle(subject), ARRIVAL_MS);
    return () => clearTimeout(timer);
  }, [subject]);
  return settled === subject ? "" : "arriving";
}

export interface SteadyRow<Item> {
  readonly key: string;
  readonly item: Item;
  /** The server no longer lists it like this. */
  readonly isPast: boolean;
}

/**
 * A list in which no row moves or changes while it is held: one that has gone keeps its place, and what is new goes to
 * the end. The owner's own action tidies it.
 */
export function useSteadyRows<Item>(items: readonly Item[], isHeld: boolean): readonly SteadyRow<Item>[] {
  const last = useRef({ items, rows: [] as readonly SteadyRow<Item>[] });
  const isTidied = useIsAfterAction(items) && items !== last.current.items;
  const fresh = new Map(items.map((item) => [JSON.stringify(item), item]));
  const kept = (isHeld && !isTidied ? last.current.rows : []).map((row) => ({
    ...row,
    isPast: !fresh.delete(row.key),
  }));
  const rows = [...kept, ...[...fresh].map(([key, item]) => ({ key, item, isPast: false }))];
  last.current = { items, rows };
  return rows;
}
