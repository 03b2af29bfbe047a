import type { ErrorOut } from "oidc-provider";
import type { Principal } from "../../../base/caller.js";
import { LIMITS } from "../../../base/limits.js";
import { describeRights, type ProjectEntry } from "../../../base/project-rights.js";
import { listSome } from "../../../base/wording.js";
import { splitList } from "../../../base/text/lists.js";
import { type Choice, OFFERED_ROLES } from "../../auth/oauth/approver.js";
import { isFetchFailure } from "../../auth/oauth/unverified-clients.js";
import { html, type Html, page } from "./layout.js";

/** A client's request, as a person needs to see it. The client chose every text in it. */
export interface AccessRequest {
  readonly clientName: string;
  /** Who vouches for the name: the host of the client's metadata document, or the operator. */
  readonly vouchedBy: string | undefined;
  readonly redirectUri: string;
  readonly formToken: string;
}

const ABOUT_ROLE = {
  reader: ["Reader", "Reads and searches. Changes nothing."],
  planner: ["Planner", "Also plans, hands over work and edits Markdown files."],
  builder: ["Builder", "Edits any file, commits, and uses every tool that is on."],
} as const;

function destinationOf(redirectUri: string): string {
  const { protocol, hostname, host } = new URL(redirectUri);
  if (protocol === "http:") return `A program on this device (${hostname})`;
  return protocol === "https:" ? host : `The app that opens ${protocol}// links`;
}

function summary({ clientName, vouchedBy, redirectUri }: AccessRequest): Html {
  const origin = vouchedBy === undefined ? "The client gave this name itself." : `Named by ${vouchedBy}.`;
  return html`<dl>
    <div>
      <dt>Client</dt>
      <dd><bdi>${clientName}</bdi><small>${origin}</small></dd>
    </div>
    <div>
      <dt>Access goes to</dt>
      <dd>${destinationOf(redirectUri)}<small>${new URL(redirectUri).href}</small></dd>
    </div>
  </dl>`;
}

function form(access: AccessRequest, problem: string | undefined, fields: Html, action: string): Html {
  return html`${summary(access)} ${problem !== undefined && html`<p role="alert">${problem}</p>`}
    <form method="post">
      <input type="hidden" name="formToken" value="${access.formToken}" />
      ${fields}
      <div class="buttons">
        <button>${action}</button>
        <button name="deny" value="yes" formnovalidate>Deny</button>
      </div>
    </form>`;
}

/** Anyone can open this page, so it says nothing about the workspace. */
export function proofPage(access: AccessRequest, problem?: string): string {
  const fields = html`<p>Go on only if you started this yourself, just now.</p>
    <label for="secret">Pairing code or token</label>
    <input id="secret" name="secret" type="password" autocomplete="off" aria-describedby="hint" required />
    <small id="hint">
      The code is in Baton's terminal, and <code>baton pair</code> or the dashboard's Connect page makes a new one. The
      owner's token works too. A teammate's token approves at once, with its own name and rights.
    </small>`;
  return page(
    "Approve access",
    html`<h1>A client asks to use your workspace</h1>
      ${form(access, problem, fields, "Continue")}`,
  );
}

/** The first project's field is the only one that a server with one project has. */
const fieldOf = (kind: "role" | "paths", { isFirst, name }: ProjectEntry): string =>
  isFirst ? kind : `${kind}:${name}`;

/** Reads the form of `choicePage`. */
export function choiceIn(field: (name: string) => string, projects: readonly ProjectEntry[]): Choice {
  const limits = projects.map((entry) => [entry.name, splitList(field(fieldOf("paths", entry)))] as const);
  return {
    name: field("name"),
    roles: new Map(projects.map((entry) => [entry.name, field(fieldOf("role", entry))])),
    paths: new Map(limits.filter(([, paths]) => paths.length > 0)),
  };
}

function roleOfOnlyProject({ roles }: Choice): Html {
  const [chosen] = roles.values();
  const options = OFFERED_ROLES.map(
    (role) =>
      html`<label class="choice">
        <input type="radio" name="role" value="${role}" ${role === chosen && "checked"} required />
        <span>${ABOUT_ROLE[role][0]}<small>${ABOUT_ROLE[role][1]}</small></span>
      </label>`,
  );
  return html`<legend>Role</legend>
    ${options}`;
}

function roleOfEachProject({ roles, paths }: Choice, projects: readonly ProjectEntry[]): Html {
  const rows = projects.map((entry) => {
    const { name } = entry;
    const options = OFFERED_ROLES.map(
      (role) => html`<option value="${role}" ${role === roles.get(name) && "selected"}>${ABOUT_ROLE[role][0]}</option>`,
    );
    return html`<div class="project">
      <b>${name}</b>
      <select name="${fieldOf("role", entry)}" aria-label="Role in ${name}">
        <option value="">No access</option>
        ${options}
      </select>
      <input
        name="${fieldOf("paths", entry)}"
        value="${paths.get(name)?.join(", ")}"
        aria-label="Paths in ${name}"
        placeholder="Only these paths, such as docs/**"
        autocapitalize="none"
      />
    </div>`;
  });
  const meanings = Object.values(ABOUT_ROLE).map(([title, about]) => html`<small>${title}: ${about}</small>`);
  return html`<legend>Role in each project</legend>
    ${rows}${meanings}`;
}

export function choicePage(
  access: AccessRequest,
  choice: Choice,
  projects: readonly ProjectEntry[],
  known: readonly Principal[],
  problem?: string,
): string {
  const inUse = known.map((principal) => `${principal.name} (${describeRights(principal, projects)})`);
  const fields = html`<label for="name">Name</label>
    <input
      id="name"
      name="name"
      value="${choice.name}"
      maxlength="${LIMITS.nameCharacters}"
      list="names"
      autocomplete="off"
      autocapitalize="none"
      aria-describedby="hint"
      required
    />
    <datalist id="names">${known.map(({ name }) => html`<option value="${name}"></option>`)}</datalist>
    <small id="hint">
      It signs the client's changes. A name that was used before keeps its tasks and history.
      ${inUse.length > 0 && `In use: ${listSome(inUse)}.`}
    </small>
    <fieldset>${projects.length > 1 ? roleOfEachProject(choice, projects) : roleOfOnlyProject(choice)}</fieldset>`;
  return page(
    "Choose a name and role",
    html`<h1>Choose a name and role</h1>
      ${form(access, problem, fields, "Approve")}`,
  );
}

export function failurePage(cause: string, advice = "Go back to your client and connect again."): string {
  return page(
    "Sign-in stopped",
    html`<h1>Sign-in stopped</h1>
      <p role="alert">${cause}</p>
      <p>${advice}</p>`,
  );
}

export const APPROVED_PAGE = page(
  "Approved",
  html`<h1>Approved</h1>
    <p>Your client is signed in. You can close this page.</p>`,
);

export const EXPIRED_PAGE = failurePage(
  `This request is finished, older than ${LIMITS.approvalMinutes} minutes, or from another browser.`,
  "Go back to your client and connect again. The page needs cookies.",
);

/** For what the provider refuses before any approval. */
export function refusalPage({ error, error_description: cause }: ErrorOut): string {
  if (/session|expired/.test(cause ?? "")) return EXPIRED_PAGE;
  const refusal = `The client's request was refused: ${cause ?? "no reason given"} (${error}).`;
  if (isFetchFailure(cause)) {
    return failurePage(
      refusal,
      "If Baton's machine has no direct route to the internet, restart Baton with OAUTH_METADATA_DOCUMENTS=false, and connect again.",
    );
  }
  const advice = error === "invalid_client" ? "Remove the server from your client and add it again." : undefined;
  return failurePage(refusal, advice);
}
