/** An element, then its neighbours, and so on outwards. A neighbouring button is left out: a repeated key would press it. */
export function placesAround(element: Element | null): Element[] {
  if (element === null || element === document.body) return [];
  const neighbours = [element.nextElementSibling, element.previousElementSibling].filter(
    (each): each is Element => each !== null && !each.matches("button, dialog"),
  );
  return [element, ...neighbours, ...placesAround(element.parentElement)];
}

export function takeFocus(place: Element): boolean {
  if (!(place instanceof HTMLElement) || !place.isConnected) return false;
  if (place.tabIndex < 0) place.tabIndex = -1;
  place.focus({ preventScroll: true });
  return document.activeElement === place && !place.matches(":disabled");
}

/** When an update removes, moves or disables what has the focus, the nearest thing that is left gets it. */
export function keepFocusInPlace(): void {
  let places: Element[] = [];
  const isLost = (): boolean => document.activeElement?.matches("body, :disabled") ?? true;
  addEventListener("focusin", () => (places = placesAround(document.activeElement)));
  // The observer runs before this timer, so what is still lost by then was let go on purpose.
  addEventListener("focusout", () => setTimeout(() => isLost() && (places = [])));
  const observer = new MutationObserver(() => isLost() && places.some(takeFocus));
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
