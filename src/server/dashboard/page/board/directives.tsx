import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import type { Directive } from "../../../../project/views.js";
import type { BoardAgent } from "../../board/api.js";
import { useLive } from "../data/live.js";
import { Button, Dialog } from "../ui/controls.js";
import { Panel } from "../ui/layout.js";

const EVERYONE = "everyone";
const DASHBOARD_LABEL = "dashboard";

interface Props {
  readonly directives: readonly Directive[];
  readonly agents: readonly BoardAgent[];
}

function DirectiveDialog({ directives, agents, onClose }: Props & { onClose: () => void }): VNode {
  const { act } = useLive();
  const [to, setTo] = useState("");
  const [text, setText] = useState("");
  const addressee = to.trim() || EVERYONE;
  const replaced = directives.find(
    (each) => each.from === DASHBOARD_LABEL && each.to.toLowerCase() === addressee.toLowerCase(),
  );
  const names = new Set([...agents.map(({ name }) => name), ...directives.map((each) => each.to)]);
  async function leave(): Promise<void> {
    const directive = { directives: text, handoffTo: to.trim() || undefined };
    if (await act("update_plan", directive, `Left a directive for ${addressee}.`)) onClose();
  }
  return (
    <Dialog title="Leave a directive" onClose={onClose}>
      <label class="field">
        For
        <input
          list="addressees"
          placeholder={EVERYONE}
          value={to}
          onInput={(event) => setTo(event.currentTarget.value)}
        />
      </label>
      <datalist id="addressees">
        {[...names].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <label class="field">
        Directive
        <textarea
          autofocus
          rows={4}
          maxLength={LIMITS.handoffTextCharacters}
          placeholder="An agent hears this in its next reply."
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      {replaced && <p class="small soft">This replaces your present directive for {replaced.to}.</p>}
      <footer>
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="primary" disabled={text.trim() === ""} onClick={leave}>
          Leave directive
        </Button>
      </footer>
    </Dialog>
  );
}

function DirectiveNote({ to, from, text }: Directive): VNode {
  const { act, pulse } = useLive();
  const withdraw = (): Promise<boolean> =>
    act(
      "update_plan",
      { directives: "", handoffTo: to, directiveFrom: from ?? undefined },
      `Withdrew the directive for ${to}.`,
    );
  // Unsigned text was typed into the file, where no tool replaces it.
  const canWithdraw = from !== null && !pulse.readOnly;
  return (
    <article class="note directive">
      <div class="line">
        <p class="small soft">
          For <strong>{to}</strong>
          {from && `, from ${from}`}
        </p>
        {canWithdraw && (
          <Button kind="quiet" label={`Withdraw the directive for ${to}`} onClick={withdraw}>
            Withdraw
          </Button>
        )}
      </div>
      <p class="prose">{text}</p>
    </article>
  );
}

export function Directives({ directives, agents }: Props): VNode {
  const { readOnly } = useLive().pulse;
  const [writing, setWriting] = useState(false);
  const write = (
    <Button disabled={readOnly} onClick={() => setWriting(true)}>
      Leave a directive
    </Button>
  );
  return (
    <Panel title="Directives" aside={write}>
      <div class="padded stack">
        {directives.length === 0 && <p class="soft">Tell one agent, or all of them, what to keep in mind next.</p>}
        {directives.map((directive) => (
          <DirectiveNote key={`${directive.to} ${directive.from}`} {...directive} />
        ))}
      </div>
      {writing && <DirectiveDialog directives={directives} agents={agents} onClose={() => setWriting(false)} />}
    </Panel>
  );
}
