// Who can get in. The owner of only some projects sees and changes only what concerns the one at hand.
import * as z from "zod";
import type { Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { foldName } from "../../base/identity.js";
import { type ProjectEntry, rightsIn } from "../../base/project-rights.js";
import { showName } from "../../base/wording.js";
import type { Reply, Tool } from "../../tools/tool.js";
import type { CredentialInfo } from "../auth/credentials.js";
import { changeRights } from "../auth/granting.js";
import { OFFERED_ROLES } from "../auth/oauth/approver.js";
import type { AccessSummary, ShownCredential } from "./api.js";
import { action, CONTROLS_ACCESS, view, type ViewHandler } from "./handlers.js";
import type { DashboardParts } from "./parts.js";

const MOST_SESSIONS = 50;

/** What a visitor may know of the server's credentials. */
interface Reach {
  readonly entry: ProjectEntry;
  readonly ownsAll: boolean;
  readonly credentials: readonly ShownCredential[];
}

function reachOf({ pipeline: { router }, credentials }: DashboardParts, visitor: Principal): Reach {
  const { entry } = router.choose(visitor, undefined);
  const owned = router.accessOf(visitor.whole ?? visitor).filter(({ principal }) => principal.role === "owner");
  const ownsAll = owned.length === router.projects.all().length;
  const show = (info: CredentialInfo): ShownCredential[] => {
    const { name, kind, client, created, expires } = info;
    const rights = rightsIn(info, entry, entry.isFirst);
    return rights === undefined && !ownsAll ? [] : [{ name, kind, client, created, expires, ...rights }];
  };
  return { entry, ownsAll, credentials: credentials.list().flatMap(show) };
}

function summaryFor(parts: DashboardParts, visitor: Principal): AccessSummary {
  const { noAuth, sessions, signIns, tokens } = parts;
  const { ownsAll, credentials } = reachOf(parts, visitor);
  const isShown = ({ principal }: { principal: string }): boolean =>
    ownsAll || credentials.some(({ name }) => name === principal);
  const browsers = signIns.list().flatMap(({ id, tokenId, userAgent, created }) => {
    const holder = tokens.holderOf(tokenId);
    return holder === undefined ? [] : [{ id, principal: holder.name, userAgent, created }];
  });
  const items = sessions.recent(MOST_SESSIONS).filter(isShown);
  const total = ownsAll ? sessions.count() : items.length;
  return { noAuth, ownsAll, credentials, sessions: { items, total }, browsers: browsers.filter(isShown) };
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
  const demandShown = (visitor: Principal, { name, created }: z.output<typeof byName>): Reach => {
    const reach = reachOf(parts, visitor);
    const present = reach.credentials.filter((each) => foldName(each.name) === foldName(name));
    if (present.length === 0) throw missing(`token or grant named ${showName(name.slice(0, 100))}`);
    if (created === undefined || present.some((each) => each.created === created)) return reach;
    throw new BatonError("CONFLICT", `${name} has a new credential by now, so nothing was changed.`, "Look again.");
  };
  const mayEnd = (visitor: Principal, id: string): boolean => {
    const shown = summaryFor(parts, visitor);
    return shown.ownsAll || [...shown.sessions.items, ...shown.browsers].some((each) => each.id === id);
  };
  const grant = async (visitor: Principal, request: z.output<typeof withRole>): Promise<Reply> => {
    const { name, role } = request;
    const { entry } = demandShown(visitor, request);
    await changeRights(parts, { name, by: visitor.name }, [[entry, role === "none" ? undefined : { role }]]);
    return { data: {}, text: `Changed the rights of ${name}.` };
  };

  return {
    revoke: action("revoke", CONTROLS_ACCESS, byName, (request, { call: { caller } }) => {
      const { name } = request;
      if (!demandShown(caller.principal, request).ownsAll) return grant(caller.principal, { ...request, role: "none" });
      const amount = credentials.revoke(name);
      audit.noteEvent({ event: "revoked", name, ended: amount, by: caller.principal.name });
      return ended(amount, "such credential");
    }),
    grant: action("grant", CONTROLS_ACCESS, withRole, (request, { call }) => grant(call.caller.principal, request)),
    end_session: action("end_session", CONTROLS_ACCESS, byId, ({ id }, { call }) =>
      ended(Number(mayEnd(call.caller.principal, id) && sessions.end(id)), "such session"),
    ),
    sign_out: action("sign_out", CONTROLS_ACCESS, byId, ({ id }, { call }) =>
      ended(Number(mayEnd(call.caller.principal, id) && signIns.end(id)), "such sign-in"),
    ),
  };
}
