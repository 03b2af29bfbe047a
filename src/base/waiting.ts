/** Stops waiting, with the signal's reason, when it aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return work;
  return new Promise((resolve, reject) => {
    const abandon = (): void => reject(signal.reason as Error);
    if (signal.aborted) abandon();
    signal.addEventListener("abort", abandon, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abandon));
  });
}

/** Whether the work ended, well or badly, within a time. */
export function endsWithin(work: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.max(0, milliseconds), false);
    const end = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(end, end);
  });
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}

const POLL_MS = 100;

/** Polls a condition that another process may bring about, and calls `act` whenever it holds. Returns what stops it. */
export function whenever(condition: () => boolean, act: () => void, everyMs = POLL_MS): () => void {
  const holds = (): boolean => {
    try {
      return condition();
    } catch {
      // A store that cannot be read just now is no reason to end the server from a timer.
      return false;
    }
  };
  const timer = setInterval(() => holds() && act(), everyMs).unref();
  return () => clearInterval(timer);
}

/** `Promise.all`, except that it rejects only once all the work has ended. */
export async function allFinished<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Key in keyof Work]: Awaited<Work[Key]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
