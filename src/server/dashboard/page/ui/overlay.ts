/** Holds what must stay in view. A modal dialog covers and silences all outside it, so this moves into the topmost one. */
export const overlay = document.createElement("div");

const dialogs = new Set<HTMLDialogElement>();

export function placeOverlay(): void {
  const parent = [...dialogs].at(-1) ?? document.body;
  if (overlay.parentElement !== parent) parent.append(overlay);
}

/** Opens a dialog below the overlay. Call the result when the dialog goes. */
export function showModal(dialog: HTMLDialogElement): () => void {
  dialog.showModal();
  dialogs.add(dialog);
  placeOverlay();
  return () => {
    dialogs.delete(dialog);
    placeOverlay();
  };
}
