import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { LIMITS } from "../../../../base/limits.js";
import { splitList } from "../../../../base/text/lists.js";
import type { Results, TokenRole } from "../../api.js";
import { useLive } from "../data/live.js";
import { Button } from "../ui/controls.js";
import { Copyable } from "../ui/copy.js";
import { Panel } from "../ui/layout.js";
import { SelectField } from "../ui/select.js";

type Made = Results["create_token"];

const ROLES: readonly [TokenRole, string][] = [
  ["builder", "Builder"],
  ["planner", "Planner"],
  ["reader", "Reader"],
];
const LIFETIMES: readonly [string, string][] = [
  ["1d", "In a day"],
  ["30d", "In 30 days"],
  ["1y", "In a year"],
  ["", "Never"],
];

function TokenForm({ onMade }: { onMade: (made: Made) => void }): VNode {
  const { act } = useLive();
  const [name, setName] = useState("");
  const [role, setRole] = useState<TokenRole>("builder");
  const [expires, setExpires] = useState("30d");
  const [paths, setPaths] = useState("");
  const [busy, setBusy] = useState(false);

  function submit(event: Event): void {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    const globs = splitList(paths);
    void act("create_token", { name, role, expires, paths: paths.trim() === "" ? undefined : globs }, (made) => {
      onMade(made);
      return `Made a token for ${made.name}.`;
    }).finally(() => setBusy(false));
  }
  return (
    <form class="stack" onSubmit={submit}>
      <p class="soft">For a script, or a client that cannot sign in through a browser.</p>
      <label class="field">
        Name
        <input
          required
          autocapitalize="off"
          maxLength={LIMITS.nameCharacters}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <div class="fields">
        <SelectField label="Role" value={role} options={ROLES} onChange={setRole} />
        <SelectField label="Expires" value={expires} options={LIFETIMES} onChange={setExpires} />
      </div>
      <label class="field">
        Only these paths
        <input
          autocapitalize="off"
          spellcheck={false}
          placeholder="All files, or for example docs/**, *.md"
          value={paths}
          onInput={(event) => setPaths(event.currentTarget.value)}
        />
      </label>
      <div class="buttons">
        <button class="button primary" aria-busy={busy}>
          Make the token
        </button>
      </div>
    </form>
  );
}

function ShownOnce({ name, token, onDone }: Made & { onDone: () => void }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    element.current?.querySelector("button")?.focus();
    element.current?.scrollIntoView({ block: "center" });
  }, []);
  return (
    <div ref={element} class="stack">
      <p>
        Copy the token of <strong>{name}</strong> now. It is not shown again.
      </p>
      <Copyable label="the token" text={token} />
      <p class="soft">
        A client sends it in the header <code>Authorization: Bearer</code>.
      </p>
      <div class="buttons">
        <Button onClick={onDone}>Done</Button>
      </div>
    </div>
  );
}

export function NewToken({ objection }: { objection: string | null }): VNode {
  const [made, setMade] = useState<Made>();
  return (
    <Panel title="New token">
      <div class="padded">
        {objection !== null && <p class="soft">{objection}</p>}
        {objection === null &&
          (made ? <ShownOnce {...made} onDone={() => setMade(undefined)} /> : <TokenForm onMade={setMade} />)}
      </div>
    </Panel>
  );
}
