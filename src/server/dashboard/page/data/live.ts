import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Actions, Pulse, ResultOf, Views } from "../../api.js";
import { asFailure, fetchView, type Query, queryString, RequestFailed } from "./client.js";

/** How long a view rests after loading, as a multiple of the time that took. Watching must not slow the agents. */
const REST = 3;
const LONGEST_REST_MS = 10_000;
const RETRY_MS = 1_000;
/** A hand edit, a lapsed claim or a new token does not show in the pulse, and is seen within this time. */
const SWEEP_MS = 5_000;
const OVERDUE_MS = 5_000;

/** Stands in for an answer that is taking long. The request goes on. */
export const OVERDUE = new RequestFailed(0, { code: "TIMEOUT", message: "Baton has not answered yet." });

/** The open views whose answer is overdue or was lost. */
const behind = new Set<object>();

export const isAnyViewBehind = (): boolean => behind.size > 0;

export interface Live {
  readonly pulse: Pulse;
  /** How many actions this page has made. After each, every view loads again. */
  readonly actions: number;
  /** Runs an action and tells the owner how it went. It resolves to whether it succeeded. */
  readonly act: <Name extends keyof Actions>(
    name: Name,
    args: Actions[Name],
    success: string | ((done: ResultOf<Name>) => string),
  ) => Promise<boolean>;
}

export const LiveContext = createContext<Live | undefined>(undefined);

export function useLive(): Live {
  const live = useContext(LiveContext);
  if (live === undefined) throw new Error("The component is outside the signed-in page");
  return live;
}

export interface Loaded<Data> {
  /** The last good answer. It stays while the next one loads, so that nothing flickers. */
  readonly data?: Data;
  readonly error?: RequestFailed;
}

/**
 * Loads a view, and again whenever `revision` differs or the server was away.
 * Loads never overlap, and the last revision is never missed.
 */
export function useFetched<Name extends keyof Views>(
  name: Name,
  query: Query,
  revision: string | number,
  urgent = 0,
): Loaded<Views[Name]> {
  const [loaded, setLoaded] = useState<Loaded<Views[Name]>>({});
  const refresh = useRef(() => {});

  useEffect(() => {
    const state = { wanted: true, busy: false, stale: false };
    function show(outcome: Loaded<Views[Name]>): void {
      if (!state.wanted) return;
      if (outcome.error?.isTransient) behind.add(state);
      else behind.delete(state);
      setLoaded((earlier) => ({ ...earlier, ...outcome }));
    }
    async function load(): Promise<void> {
      state.stale = true;
      if (state.busy) return;
      state.busy = true;
      while (state.stale && state.wanted) {
        state.stale = false;
        const started = performance.now();
        const overdue = setTimeout(() => show({ error: OVERDUE }), OVERDUE_MS);
        const outcome = await fetchView(name, query).then(
          (data) => ({ data, error: undefined }),
          (error: unknown) => ({ error: asFailure(error) }),
        );
        clearTimeout(overdue);
        show(outcome);
        const mustRetry = outcome.error?.isTransient === true;
        state.stale ||= mustRetry;
        const rest = Math.min(REST * (performance.now() - started), LONGEST_REST_MS);
        await new Promise((resolve) => setTimeout(resolve, mustRetry ? Math.max(rest, RETRY_MS) : rest));
      }
      state.busy = false;
    }
    refresh.current = () => void load();
    return () => {
      state.wanted = false;
      behind.delete(state);
    };
  }, [name, queryString(query), urgent]);

  useEffect(() => refresh.current(), [name, queryString(query), urgent, revision]);
  return loaded;
}

/** A view that keeps itself up to date. It follows every call, unless it is given a revision of its own to follow. */
export function useView<Name extends keyof Views>(
  name: Name,
  query: Query = {},
  revision?: number,
): Loaded<Views[Name]> {
  const { pulse, actions } = useLive();
  return useFetched(name, query, revision ?? `${pulse.lastCall} ${pulse.lastChange} ${sweepOf(pulse)}`, actions);
}

/** A revision that moves with time alone. */
export function sweepOf({ now }: Pulse): number {
  return Math.floor(now / SWEEP_MS);
}
