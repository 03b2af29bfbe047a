import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "./controls.js";

const COPIED_MS = 2_000;

/** Text to paste elsewhere, with a button that copies it. */
export function Copyable({ label, text }: { label: string; text: string }): VNode {
  const element = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<"Copied" | "Selected">();
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(undefined), COPIED_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Over plain HTTP a page has no clipboard, and only the older command is left.
      if (element.current) getSelection()?.selectAllChildren(element.current);
      setOutcome(document.execCommand("copy") ? "Copied" : "Selected");
    }
  }
  return (
    <div class={`copyable ${text.includes("\n") ? "several" : ""}`}>
      <code ref={element}>{text}</code>
      <Button label={`Copy ${label}`} onClick={copy}>
        <span aria-live="polite">{outcome ?? "Copy"}</span>
      </Button>
    </div>
  );
}
