// Who can get in. But for the server's owner, a visitor gets the same answers whichever other projects there are.
import * as z from "zod";
import { OWNER, type Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { foldName } from "../../base/identity.js";
import {
  EVERY_PROJECT,
  keyOf,
  ownsServer,
  type ProjectEntry,
  rightsByProject,
  rightsIn,
} from "../../base/project-rights.js";
import { showName } from "../../base/wording.js";
import { BUILD } from "../../project/runs/run-table.js";
import type { Reply, Tool } from "../../tools/tool.js";
import type { CredentialInfo } from "../auth/credentials.js";
import { changeRights } from "../auth/granting.js";
import { OFFERED_ROLES } from "../auth/oauth/approver.js";
import { OUTSIDE_PREFIX } from "../auth/oidc/claims.js";
import type { AccessSummary } from "./api.js";
import { action, CONTROLS_ACCESS, view, type ViewHandler } from "./handlers.js";
import type { DashboardParts } from "./parts.js";

const MOST_SESSIONS = 50;

/** The part of the server that a visitor looks after. */
interface Reach {
  /** The project that is shown. */
  readonly entry: ProjectEntry;
  /** The projects that the visitor owns. Absent for the server's owner. */
  readonly within: readonly ProjectEntry[] | undefined;
  /** Those with rights in any of them. */
  readonly credentials: readonly CredentialInfo[];
}

const isInReach = (principal: Principal, within: Reach["within"]): boolean =>
  within?.some((entry) => rightsIn(principal, entry, entry.isFirst)) ?? true;

const withName = (name: string, all: readonly CredentialInfo[]): CredentialInfo[] =>
  all.filter((each) => foldName(each.name) === foldName(name));

function reachOf({ pipeline: { router }, credentials }: DashboardParts, visitor: Principal): Reach {
  const { whole = visitor } = visitor;
  const owned = router.accessOf(whole).filter(({ principal }) => principal.role === "owner");
  const within = ownsServer(whole) ? undefined : owned.map(({ entry }) => entry);
  const { entry } = router.choose(visitor, undefined);
  return { entry, within, credentials: credentials.list().filter((each) => isInReach(each, within)) };
}

function summaryFor(parts: DashboardParts, visitor: Principal): AccessSummary {
  const { settings, noAuth, sessions, signIns, tokens } = parts;
  const { entry, within, credentials } = reachOf(parts, visitor);
  const names = new Set([visitor.name, ...credentials.map(({ name }) => name)]);
  // The owner's token goes with the first project. So do a provider's users, unless a rule gives some only another.
  const ownsFirst = within?.some(({ isFirst }) => isFirst);
  const allUseFirst = settings.oidcRoles.every(({ project = EVERY_PROJECT }) => project === EVERY_PROJECT);
  const goesWithFirst = (name: string): boolean =>
    name === OWNER.name || (allUseFirst && name.startsWith(OUTSIDE_PREFIX));
  const isShown = (name: string): boolean => !within || names.has(name) || (!!ownsFirst && goesWithFirst(name));
  return {
    noAuth,
    credentials: credentials.map((info) => {
      const { name, kind, client, created, expires } = info;
      return { name, kind, client, created, expires, ...rightsIn(info, entry, entry.isFirst) };
    }),
    // Runs are shown apart, and their sessions are of no use once they have ended.
    sessions: sessions.recent(MOST_SESSIONS, (name) => name !== BUILD.name && isShown(name)),
    browsers: signIns.list().flatMap(({ id, tokenId, userAgent, created }) => {
      const holder = tokens.holderOf(tokenId);
      const isListed = holder !== undefined && isShown(holder.name) && isInReach(holder, within);
      return isListed ? [{ id, principal: holder.name, userAgent, created }] : [];
    }),
  };
}

export function accessView(parts: DashboardParts): ViewHandler<AccessSummary> {
  return view({}, (_query, { principal }) => summaryFor(parts, principal));
}

export function accessActions(parts: DashboardParts): Record<"revoke" | "grant" | "end_session" | "sign_out", Tool> {
  const { credentials, sessions, signIns, store, audit } = parts;
  const byId = z.object({ id: z.string() });
  /** `created` tells the credential that the owner saw from a later one of its name. */
  const byName = z.object({ name: z.string(), created: z.number().optional() });
  const withRole = byName.extend({ role: z.enum([...OFFERED_ROLES, "none"]) });

  const missing = (what: string): BatonError =>
    new BatonError("NOT_FOUND", `There is no ${what}.`, "It may have ended already.");
  const ended = async (amount: number, what: string): Promise<Reply> => {
    if (amount === 0) throw missing(what);
    await store.flush();
    return { data: { ended: amount }, text: `Ended ${amount}.` };
  };
  /** The visitor's reach, with only the credentials of one name. */
  const demandNamed = (visitor: Principal, { name, created }: z.output<typeof byName>): Reach => {
    const reach = reachOf(parts, visitor);
    const named = withName(name, reach.credentials);
    if (named.length === 0) throw missing(`token or grant named ${showName(name.slice(0, 100))}`);
    if (created === undefined || named.some((each) => each.created === created))
      return { ...reach, credentials: named };
    throw new BatonError("CONFLICT", `${name} has a new credential by now, so nothing was changed.`, "Look again.");
  };
  const mayEnd = (visitor: Principal, id: string): boolean => {
    if (ownsServer(visitor.whole ?? visitor)) return true;
    const shown = summaryFor(parts, visitor);
    return [...shown.sessions.items, ...shown.browsers].some((each) => each.id === id);
  };
  return {
    // A name with rights beyond the visitor's projects keeps those, and the reply does not tell.
    revoke: action("revoke", CONTROLS_ACCESS, byName, async (request, { call: { caller } }) => {
      const [{ name }, by] = [request, caller.principal.name];
      const { within, credentials: named } = demandNamed(caller.principal, request);
      const keys = withName(name, credentials.list()).flatMap((each) => Object.keys(rightsByProject(each)));
      if (within && keys.some((key) => !within.map(keyOf).includes(key)))
        await changeRights(
          parts,
          { name, by },
          within.map((entry) => [entry, undefined]),
        );
      else audit.noteEvent({ event: "revoked", name, ended: credentials.revoke(name), by });
      return ended(named.length, "such credential");
    }),
    grant: action("grant", CONTROLS_ACCESS, withRole, async (request, { call: { caller } }) => {
      const { name, role } = request;
      const { entry, within } = demandNamed(caller.principal, request);
      const rights = role === "none" ? undefined : { role };
      await changeRights(parts, { name, by: caller.principal.name, within }, [[entry, rights]]);
      return { data: {}, text: `Changed the rights of ${name}.` };
    }),
    end_session: action("end_session", CONTROLS_ACCESS, byId, ({ id }, { call }) =>
      ended(Number(mayEnd(call.caller.principal, id) && sessions.end(id)), "such session"),
    ),
    sign_out: action("sign_out", CONTROLS_ACCESS, byId, ({ id }, { call }) =>
      ended(Number(mayEnd(call.caller.principal, id) && signIns.end(id)), "such sign-in"),
    ),
  };
}
