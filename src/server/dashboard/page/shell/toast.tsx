import { createPortal, type VNode } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { overlay, placeOverlay } from "../ui/overlay.js";

const TOAST_MS = 5_000;

export interface Success {
  readonly text: string;
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
  /** Where to deal with the warnings. */
  readonly next?: { readonly label: string; readonly href: string } | undefined;
}

/** Says what an action did, above any dialog. It passes by itself, unless it has a warning. */
export function Toast({ success, onEnd }: { success: Success | undefined; onEnd: () => void }): VNode {
  const stays = Boolean(success?.warnings.length);
  useLayoutEffect(placeOverlay, []);
  useEffect(() => {
    if (success === undefined || stays) return undefined;
    const timer = setTimeout(onEnd, TOAST_MS * (1 + success.notes.length));
    return () => clearTimeout(timer);
  }, [success]);

  const region = (
    <div class="toasts" role="status">
      {success && (
        <div class={`toast ${stays ? "staying" : ""}`}>
          <Icon name={stays ? "warning" : "check"} />
          <div>
            {success.text}
            {[...success.warnings, ...success.notes].map((note) => (
              <small key={note}>{note}</small>
            ))}
            {success.next && (
              <a class="button" href={success.next.href} onClick={onEnd}>
                {success.next.label}
              </a>
            )}
          </div>
          {stays && (
            <Button kind="quiet" label="Dismiss" onClick={onEnd}>
              <Icon name="close" />
            </Button>
          )}
        </div>
      )}
    </div>
  );
  return <>{createPortal(region, overlay)}</>;
}
