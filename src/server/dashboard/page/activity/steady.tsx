import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Views } from "../../api.js";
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
export function useSteadyList(
  deleted: boolean,
  isReading: (list: Views["changes"]) => boolean = () => false,
): SteadyList {
  const { lastChange } = useLive().pulse;
  const { agent, path, before } = useRoute().query;
  const [isAiming, setAiming] = useState(false);
  /** While the list is held, the position of the latest change that it may show. */
  const [heldAt, holdAt] = useState<number>();
  // A held list of changes still loads, so that its marks stay true. One of deleted files would lose rows by that.
  const query = { deleted, agentFilter: agent, pathFilter: path };
  const end = before ?? (heldAt === undefined || deleted ? undefined : heldAt + 1);
  const view = useView("changes", { ...query, before: end }, deleted ? (heldAt ?? lastChange) : lastChange);

  // A finger gives no sign before it lands.
  const mayBeTapped = Boolean(view.data?.changes.length) && matchMedia("(hover: none)").matches;
  const isHeld = isAiming || mayBeTapped || (view.data !== undefined && isReading(view.data));
  useLayoutEffect(() => holdAt(heldAt === undefined ? undefined : lastChange), [agent, path]);
  useLayoutEffect(() => holdAt(isHeld ? view.data?.position : undefined), [isHeld]);
  return {
    view,
    pointer: {
      onPointerMove: ({ target }) => setAiming(target instanceof Element && target.closest(".row .button") !== null),
      onPointerLeave: () => setAiming(false),
    },
    waiting: heldAt !== undefined && heldAt < lastChange && (
      <button type="button" class="waiting" onClick={() => holdAt(lastChange)}>
        Show newer changes
      </button>
    ),
  };
}
