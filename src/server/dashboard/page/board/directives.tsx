import type { VNode } from "preact";
import type { BoardSummary, ShownDirective } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { useDraft } from "../editing/drafts.js";
import { TextField } from "../editing/text-field.js";
import { Markdown } from "../markdown/markdown.js";
import { Button, Confirm, Dialog } from "../ui/controls.js";

const EVERYONE = "everyone";

export function DirectiveDialog({ board, onClose }: { board: BoardSummary; onClose: () => void }): VNode {
  const { act } = useLive();
  const { directives, agents, versions } = board;
  const draft = useDraft("directive", { to: "", text: "" });
  const { to, text } = draft.value;
  const addressee = to.trim() || EVERYONE;
  const replaced = directives.find((each) => each.isOwners && each.to.toLowerCase() === addressee.toLowerCase());
  const names = new Set([...agents.map(({ name }) => name), ...directives.map((each) => each.to)]);
  function discard(): void {
    draft.clear();
    onClose();
  }
  async function leave(): Promise<void> {
    const request = {
      directives: text,
      handoffTo: to.trim() || undefined,
      seen: { directives: versions.directives ?? "" },
    };
    if (await act("update_plan", request, `Left a directive for ${addressee}.`)) discard();
  }
  return (
    <Dialog title="Leave a directive" onClose={onClose}>
      <TextField
        isCode
        label="For"
        list="addressees"
        placeholder={EVERYONE}
        value={to}
        onInput={(typed) => draft.set({ to: typed, text })}
      />
      <datalist id="addressees">
        {[...names].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <TextField
        autofocus
        label="Directive"
        rows={4}
        placeholder="An agent hears this in its next reply."
        value={text}
        onInput={(typed) => draft.set({ to, text: typed })}
      />
      {replaced && (
        <div class="note small">
          <p class="soft">This replaces the present directive for {replaced.to}:</p>
          <Markdown text={replaced.text} />
        </div>
      )}
      <footer>
        <Button onClick={discard}>Discard</Button>
        <Button kind="primary" disabled={text.trim() === ""} onClick={leave}>
          Leave directive
        </Button>
      </footer>
    </Dialog>
  );
}

function DirectiveNote({ to, from, text, version }: ShownDirective & { version: string }): VNode {
  const { act, pulse } = useLive();
  const request = { directives: "", handoffTo: to, directiveFrom: from ?? undefined, seen: { directives: version } };
  const withdraw = (): Promise<boolean> => act("update_plan", request, `Withdrew the directive for ${to}.`);
  return (
    <article class="directive">
      <div class="line">
        <p class="small soft">
          Directive for <strong>{to}</strong>
          {from && `, from ${from}`}
        </p>
        {/* Unsigned text was typed into the file, where no tool replaces it. */}
        {from !== null && !pulse.readOnly && (
          <Confirm verb="Withdraw" subject={`the directive for ${to}`} onConfirm={withdraw}>
            Agents are told that it no longer holds.
          </Confirm>
        )}
      </div>
      <Markdown text={text} />
    </article>
  );
}

export function Directives({ directives, versions }: BoardSummary): VNode | null {
  if (directives.length === 0) return null;
  return (
    <section class="directives" aria-label="Directives">
      {directives.map((directive) => (
        <DirectiveNote key={`${directive.to} ${directive.from}`} {...directive} version={versions.directives ?? ""} />
      ))}
    </section>
  );
}
