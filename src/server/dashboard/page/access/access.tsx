import type { ComponentChildren, VNode } from "preact";
import type { McpSession } from "../../../auth/sessions.js";
import type { AccessSummary, Browser, ShownCredential, TokenRole } from "../../api.js";
import { useLive, useView } from "../data/live.js";
import { linkTo } from "../data/route.js";
import { Button, Confirm } from "../ui/controls.js";
import { Await, Panel, Problem } from "../ui/layout.js";
import { Avatar, Tag, When } from "../ui/marks.js";
import { Select } from "../ui/select.js";

interface HolderProps {
  readonly name: string;
  readonly tag?: ComponentChildren;
  readonly about: ComponentChildren;
  readonly children?: ComponentChildren;
}

function Holder({ name, tag, about, children }: HolderProps): VNode {
  return (
    <li class="row holder">
      <Avatar name={name} />
      <div class="what">
        <div class="tags">
          <strong>{name}</strong> {tag}
        </div>
        <p class="soft small">{about}</p>
      </div>
      {children}
    </li>
  );
}

const ROLES: readonly [TokenRole | "none", string][] = [
  ["none", "No access"],
  ["reader", "Reader"],
  ["planner", "Planner"],
  ["builder", "Builder"],
];

function Credential({ credential }: { credential: ShownCredential }): VNode {
  const { name, role, kind, client, paths, created, expires } = credential;
  const { act, pulse } = useLive();
  const { workspace, projects } = pulse;
  const mayChoose = role !== "owner" && (projects.length > 1 || role === undefined);
  const hasExpired = expires !== undefined && expires <= pulse.now;
  const about = (
    <>
      {kind === "token" ? "Token" : `Grant to ${client ?? "a client"}`} ·{" "}
      {role ? (paths?.join(", ") ?? "all files") : "not for this project"} · made <When time={created} />
      {expires !== undefined && (
        <>
          {hasExpired ? " · expired " : " · expires "}
          <When time={expires} />
        </>
      )}
    </>
  );
  return (
    <Holder
      name={name}
      tag={hasExpired ? <Tag tone="bad">expired</Tag> : !mayChoose && <Tag tone="accent">{role}</Tag>}
      about={about}
    >
      {mayChoose && (
        <Select
          label={`Role of ${name} in ${workspace}`}
          value={role ?? "none"}
          options={ROLES}
          onChange={(chosen) => {
            const lost =
              chosen === "none" && paths ? ` A later role covers all files, not only ${paths.join(", ")}.` : "";
            void act("grant", { name, created, role: chosen }, `Changed the role of ${name} in ${workspace}.${lost}`);
          }}
        />
      )}
      <Confirm verb="Revoke" subject={name} onConfirm={() => act("revoke", { name, created }, `Revoked ${name}.`)}>
        Every token and grant of this name stops working {projects.length > 1 && "in all your projects, "}at once. The
        changes made with them stay.
      </Confirm>
    </Holder>
  );
}

function ClientSession({ id, principal, client, created, used }: McpSession): VNode {
  const { act } = useLive();
  const about = (
    <>
      {client} · opened <When time={created} /> · used <When time={used} />
    </>
  );
  return (
    <Holder name={principal} about={about}>
      <Button
        label={`End the session of ${principal}`}
        onClick={() => act("end_session", { id }, "The session ended.")}
      >
        End
      </Button>
    </Holder>
  );
}

// The first match counts, since each browser also claims to be those after it.
const BROWSERS = Object.entries({ Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ });
const SYSTEMS = Object.entries({
  Android: /Android/,
  iOS: /iPhone|iPad/,
  macOS: /Mac/,
  Windows: /Windows/,
  Linux: /Linux/,
});

function SignedInBrowser({ id, principal, userAgent, created }: Browser): VNode {
  const { act, pulse } = useLive();
  const [browser, system] = [BROWSERS, SYSTEMS].map((list) => list.find(([, mark]) => mark.test(userAgent))?.[0]);
  const about = (
    <>
      {browser ?? "A browser"} {system && `on ${system}`} · signed in <When time={created} />
    </>
  );
  return (
    <Holder name={principal} tag={id === pulse.signInId && <Tag tone="good">This browser</Tag>} about={about}>
      {id !== pulse.signInId && (
        <Button onClick={() => act("sign_out", { id }, "That browser is signed out.")}>Sign out</Button>
      )}
    </Holder>
  );
}

function Lists({ noAuth, credentials, sessions, browsers }: AccessSummary): VNode {
  const { command } = useLive().pulse;
  const owner = (
    <>
      The owner's token · replace it with <code>{command} token owner --rotate</code>
    </>
  );
  return (
    <>
      {noAuth && <Problem>Baton runs with --no-auth, so any program on this machine counts as the owner.</Problem>}
      <div class="halves">
        <Panel title="Tokens and grants" total={credentials.length + 1}>
          <ul class="rows">
            <Holder name="owner" tag={<Tag tone="review">owner</Tag>} about={owner} />
            {credentials.map((credential) => (
              <Credential key={`${credential.kind} ${credential.name} ${credential.created}`} credential={credential} />
            ))}
          </ul>
          <p class="hint">
            A client that you approve, such as claude.ai, gets a grant.{" "}
            <a class="link" href={linkTo("connect")}>
              Connect one, or make a token.
            </a>
          </p>
        </Panel>
        <div class="stack">
          <Panel title="Client sessions" total={sessions.total}>
            <ul class="rows">
              {sessions.items.map((session) => (
                <ClientSession key={session.id} {...session} />
              ))}
            </ul>
            <p class="hint">
              {sessions.total > sessions.items.length && `These are the ${sessions.items.length} used last. `}
              {sessions.total === 0
                ? "None is open. Clients of the newest protocol need no session, so look under Activity for their calls."
                : "A client can open a new session. To keep it out, revoke its credential."}
            </p>
          </Panel>
          {browsers.length > 0 && (
            <Panel title="Dashboard sign-ins" total={browsers.length}>
              <ul class="rows">
                {browsers.map((browser) => (
                  <SignedInBrowser key={browser.id} {...browser} />
                ))}
              </ul>
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

export function AccessPage(): VNode {
  const view = useView("access");
  return (
    <>
      <header class="toolbar">
        <h1>Access</h1>
      </header>
      <Await view={view}>{(access) => <Lists {...access} />}</Await>
    </>
  );
}
