import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { linkWith, setQuery, useRoute } from "../data/route.js";
import { placesAround, takeFocus } from "./focus.js";
import { Icon } from "./icon.js";
import { showModal } from "./overlay.js";

const TYPING_MS = 200;

interface ButtonProps {
  readonly kind?: "primary" | "danger" | "quiet";
  /** For a button whose text does not say what it acts on. */
  readonly label?: string;
  readonly disabled?: boolean;
  readonly onClick: () => unknown;
  readonly children: ComponentChildren;
}

/**
 * Props for a control that ignores clicks while its work runs, yet keeps the keyboard's focus. It also ignores the second
 * half of a double click, which was meant for what stood here a moment ago.
 */
export function useSingleClick(work: () => unknown): { "aria-busy": boolean; onClick: (event: MouseEvent) => void } {
  const [busy, setBusy] = useState(false);
  function onClick({ detail: clicks }: MouseEvent): void {
    if (busy || clicks > 1) return;
    setBusy(true);
    void Promise.resolve(work()).finally(() => setBusy(false));
  }
  return { "aria-busy": busy, onClick };
}

export function Button({ kind, label, disabled, onClick, children }: ButtonProps): VNode {
  const click = useSingleClick(onClick);
  return (
    <button type="button" class={`button ${kind ?? ""}`} aria-label={label} disabled={disabled} {...click}>
      {children}
    </button>
  );
}

interface DialogProps {
  readonly title: ComponentChildren;
  readonly wide?: boolean;
  /** Selects what gets the focus afterwards, if what opened the dialog is gone by then. */
  readonly returnTo?: string;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** The browser's own modal, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, wide, returnTo, onClose, children }: DialogProps): VNode {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [opener, ...nearby] = placesAround(document.activeElement);
    const hide = element.current && showModal(element.current);
    element.current?.querySelector<HTMLElement>("[autofocus]")?.focus();
    return () =>
      queueMicrotask(() => {
        hide?.();
        const places = [opener, returnTo && document.querySelector(returnTo), ...nearby];
        places.some((place) => place && takeFocus(place));
      });
  }, []);
  function closeFromBackdrop({ target, clientX: x, clientY: y, detail: clicks }: MouseEvent): void {
    const dialog = element.current;
    if (dialog === null || target !== dialog || clicks > 1) return;
    // The dialog's own scroll bar has the same target as its backdrop.
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const isInside = x >= left && x <= right && y >= top && y <= bottom;
    const hasDraft = [...dialog.querySelectorAll("textarea")].some(({ value }) => value !== "");
    if (!isInside && !hasDraft) onClose();
  }
  return (
    <dialog
      ref={element}
      class={wide ? "wide" : ""}
      aria-labelledby={id}
      onClose={onClose}
      onMouseDown={closeFromBackdrop}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <Button kind="quiet" label="Close" onClick={onClose}>
          <Icon name="close" />
        </Button>
      </header>
      <div class="content">{children}</div>
    </dialog>
  );
}

interface ConfirmProps {
  readonly verb: string;
  readonly subject: string;
  readonly disabled?: boolean;
  readonly onConfirm: () => Promise<unknown>;
  /** What will happen. */
  readonly children: ComponentChildren;
}

/** A button for what cannot be taken back. It asks about, and acts on, what was shown when it was pressed. */
export function Confirm(props: ConfirmProps): VNode {
  const [asked, setAsked] = useState<ConfirmProps>();
  const close = (): void => setAsked(undefined);
  return (
    <>
      <Button label={`${props.verb} ${props.subject}`} disabled={props.disabled} onClick={() => setAsked(props)}>
        {props.verb}
      </Button>
      {asked && (
        <Dialog title={`${asked.verb} ${asked.subject}?`} onClose={close}>
          <p>{asked.children}</p>
          <footer>
            <Button onClick={close}>Cancel</Button>
            <Button kind="danger" onClick={() => asked.onConfirm().then(close)}>
              {asked.verb}
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

/** A search field that keeps one name of the address's query. */
export function Filter({ name, label }: { name: string; label: string }): VNode {
  const applied = useRoute().query[name] ?? "";
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    if (typed === applied) return setTyped(undefined);
    const timer = setTimeout(() => setQuery({ [name]: typed, before: undefined }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, applied]);
  return (
    <label class="filter">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autocapitalize="off"
        spellcheck={false}
        maxLength={500}
        value={typed ?? applied}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

/** Steps back through a list that has the newest first. */
export function Pager({ next }: { next: number | undefined }): VNode | null {
  const { before } = useRoute().query;
  if (before === undefined && next === undefined) return null;
  const toTop = (): void => scrollTo(0, 0);
  return (
    <nav class="pager" aria-label="Pages">
      {before !== undefined && (
        <a class="button" href={linkWith({ before: undefined })} onClick={toTop}>
          Newest
        </a>
      )}
      {next !== undefined && (
        <a class="button" href={linkWith({ before: next })} onClick={toTop}>
          Older
        </a>
      )}
    </nav>
  );
}
