import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Results } from "../../api.js";
import { useLive } from "../data/live.js";
import { Button } from "../ui/controls.js";
import { Copyable } from "../ui/copy.js";
import { Panel } from "../ui/layout.js";
import { When } from "../ui/marks.js";

export function Pairing({ objection }: { objection: string | null }): VNode {
  const { act, pulse } = useLive();
  const [made, setMade] = useState<Results["pair"]>();
  function show(done: Results["pair"]): string {
    setMade(done);
    return "Made a pairing code.";
  }
  const make = objection === null && <Button onClick={() => act("pair", {}, show)}>Make a code</Button>;
  return (
    <Panel title="Pairing code" aside={make}>
      <div class="padded stack">
        {made && made.expires > pulse.now ? (
          <>
            <Copyable label="the pairing code" text={made.code} />
            <p class="soft">
              It works once, and expires <When time={made.expires} />.
            </p>
          </>
        ) : (
          <p class="soft">{objection ?? "When a client signs in, Baton's approval page asks for one."}</p>
        )}
      </div>
    </Panel>
  );
}
