import type { VNode } from "preact";
import type { Connecting } from "../../api.js";
import { sweepOf, useLive, useView } from "../data/live.js";
import { setQuery, useRoute } from "../data/route.js";
import { Copyable } from "../ui/copy.js";
import { Await, Panel } from "../ui/layout.js";
import { Select } from "../ui/select.js";
import { NewToken } from "./new-token.js";
import { Pairing } from "./pairing.js";

function Step({ step, number }: { step: string; number: number }): VNode {
  const [sentence, ...toPaste] = step.split("\n");
  return (
    <li>
      <p>{sentence}</p>
      {toPaste.length > 0 && <Copyable label={`the text of step ${number}`} text={toPaste.join("\n")} />}
    </li>
  );
}

function Steps({ clients }: Connecting): VNode {
  const { client: wanted } = useRoute().query;
  const client = clients.find(({ name }) => name === wanted) ?? clients[0];
  const choice = (
    <Select
      label="Client"
      value={client?.name ?? ""}
      options={clients.map(({ name, title }) => [name, title])}
      onChange={(name) => setQuery({ client: name })}
    />
  );
  return (
    <Panel title="Steps" aside={choice}>
      <ol class="steps padded">
        {client?.steps.map((step, index) => (
          <Step key={step} step={step} number={index + 1} />
        ))}
      </ol>
    </Panel>
  );
}

function Addresses({ localUrl, publicUrl }: Connecting): VNode {
  return (
    <Panel title="Address">
      <div class="padded stack">
        {publicUrl !== undefined && (
          <>
            <p class="soft">For a client anywhere:</p>
            <Copyable label="the public address" text={publicUrl} />
          </>
        )}
        {localUrl !== publicUrl && (
          <>
            <p class="soft">For a client on Baton's machine:</p>
            <Copyable label="the local address" text={localUrl} />
          </>
        )}
      </div>
    </Panel>
  );
}

export function ConnectPage(): VNode {
  const view = useView("connect", {}, sweepOf(useLive().pulse));
  return (
    <>
      <header class="toolbar">
        <h1>Connect an agent</h1>
      </header>
      <Await view={view}>
        {(summary) => (
          <div class="halves">
            <div class="stack">
              <Steps {...summary} />
              <Pairing objection={summary.noPairing} />
            </div>
            <div class="stack">
              <Addresses {...summary} />
              <NewToken objection={summary.noTokens} />
            </div>
          </div>
        )}
      </Await>
    </>
  );
}
