import { useEffect, useState } from "preact/hooks";
import type { Actions, ResultOf } from "../../api.js";
import { asFailure, sendAction } from "./client.js";
import type { Loaded } from "./live.js";

/**
 * The answer of an action that only shows what another would do. It is never that of earlier arguments or of an earlier
 * attempt, since the button would then act on it.
 */
export function usePreview<Name extends keyof Actions>(
  name: Name,
  args: Actions[Name],
): Loaded<ResultOf<Name>> & { attempt: number; reload: () => void } {
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify([args, attempt]);
  const [loaded, setLoaded] = useState<Loaded<ResultOf<Name>> & { key?: string }>({});
  useEffect(() => {
    let isWanted = true;
    void sendAction(name, args)
      .then(
        (data) => ({ data }),
        (error: unknown) => ({ error: asFailure(error) }),
      )
      .then((outcome) => isWanted && setLoaded({ ...outcome, key }));
    return () => void (isWanted = false);
  }, [key]);
  return { ...(loaded.key === key && loaded), attempt, reload: () => setAttempt(attempt + 1) };
}
