import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Views } from "../../api.js";
import type { Query } from "../data/client.js";
import { type Loaded, useLive, useView } from "../data/live.js";
import { useRoute } from "../data/route.js";

interface SteadyList {
  readonly view: Loaded<Views["changes"]>;
  /** For the element around the list. */
  readonly pointer: { onPointerMove(event: PointerEvent): void; onPointerLeave(): void };
  /** Offers the newer changes, when some are held back. */
  readonly waiting: VNode | false;
}

/**
 * The changes that the address asks for. The list holds still while a diff is being read or the pointer is on a
 * button, because a row that slid down just before the click would have the owner undo the wrong change.
 */
export function useSteadyList(query: Query, isReading: (list: Views["changes"]) => boolean = () => false): SteadyList {
  const { lastChange } = useLive().pulse;
  const { agent, path, before } = useRoute().query;
  const [isAiming, setAiming] = useState(false);
  const [followed, follow] = useState(lastChange);
  const view = useView("changes", { ...query, by: agent?.trim(), path: path?.trim(), before }, followed);

  const isHeld = isAiming || (view.data !== undefined && isReading(view.data));
  useEffect(() => (isHeld ? undefined : follow(lastChange)), [isHeld, lastChange]);
  const isBehind = Math.max(followed, view.data?.position ?? 0) < lastChange;
  return {
    view,
    pointer: {
      onPointerMove: ({ target }) => setAiming(target instanceof Element && target.closest(".row .button") !== null),
      onPointerLeave: () => setAiming(false),
    },
    waiting: isHeld && isBehind && (
      <button type="button" class="waiting" onClick={() => follow(lastChange)}>
        Show newer changes
      </button>
    ),
  };
}
