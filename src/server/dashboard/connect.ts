import * as z from "zod";
import { OWNER, type Principal } from "../../base/caller.js";
import { MINUTE } from "../../base/clock.js";
import { duration } from "../../base/duration.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { keyOf, ownsServer } from "../../base/project-rights.js";
import type { Tool } from "../../tools/tool.js";
import { isoTime } from "../audit/entries.js";
import { OFFERED_ROLES } from "../auth/oauth/approver.js";
import { PairingCodes } from "../auth/oauth/pairing-codes.js";
import { nameInProject } from "../auth/tokens.js";
import type { ConnectSummary, Results } from "./api.js";
import { action, CONTROLS_ACCESS, view, type ViewHandler } from "./handlers.js";
import type { DashboardParts } from "./parts.js";

const NO_AUTH = "Baton runs with --no-auth, so a client on its machine needs none.";

const newToken = z.object({
  name: z.string(),
  role: z.enum(OFFERED_ROLES),
  paths: z.array(z.string()).optional(),
  expires: z.string().optional(),
});

function whyNoPairing({ noAuth, settings }: DashboardParts, { name }: Principal): string | null {
  if (noAuth) return NO_AUTH;
  if (settings.oidcIssuer !== undefined) return `Clients sign in at ${settings.oidcIssuer}, and need no code.`;
  // A code stands for the owner's token, so what it approves would outlast a named owner's revocation.
  return name === OWNER.name ? null : "In place of a code, give your own token on the approval page.";
}

function whyNoTokens({ noAuth }: DashboardParts, { whole }: Principal): string | null {
  if (noAuth) return NO_AUTH;
  // Baton does not learn when a provider withdraws the role, so its users must not make themselves a lasting way in.
  return whole?.latest === undefined ? "An outside provider's token cannot make one of Baton's." : null;
}

function refuseFor(reason: string | null): void {
  if (reason !== null) throw new BatonError("FORBIDDEN", reason, "See the steps on the page Connect.");
}

function lifetimeOf(span: string): number {
  const lifetime = duration(span);
  if (lifetime !== undefined) return lifetime;
  throw invalid("expires is not a span of time.", "Use a number and s, m, h, d, w or y, such as 30d.");
}

export function connectView(parts: DashboardParts): ViewHandler<ConnectSummary> {
  return view({}, (_query, { principal, project }) => ({
    ...parts.connecting(project),
    noPairing: whyNoPairing(parts, principal),
    noTokens: whyNoTokens(parts, principal),
  }));
}

/** Each secret is in its reply's data and nowhere else. The store keeps a digest. */
export function connectActions(parts: DashboardParts): Record<"pair" | "create_token", Tool> {
  const { store, clock, tokens, audit } = parts;
  return {
    pair: action("pair", CONTROLS_ACCESS, z.object({}), async (_args, { call }) => {
      refuseFor(whyNoPairing(parts, call.caller.principal));
      const expires = clock.now() + LIMITS.approvalMinutes * MINUTE;
      const data: Results["pair"] = { code: new PairingCodes(store, clock).create(), expires };
      return { data, text: "Made a pairing code." };
    }),

    create_token: action("create_token", CONTROLS_ACCESS, newToken, async (args, { call, workspace }) => {
      const { principal: maker } = call.caller;
      refuseFor(whyNoTokens(parts, maker));
      const lifetime = args.expires ? lifetimeOf(args.expires) : undefined;
      const rights = { role: args.role, paths: args.paths?.map((glob) => workspace.normalizeGlob(glob)) };
      const { entry } = parts.pipeline.router.choose(maker, undefined);
      // A plain name may be in use in a project that the maker must not learn of, nor pass for one of its agents.
      const name = ownsServer(maker.whole ?? maker) ? args.name : nameInProject(args.name.trim(), entry);
      const asked = { name, ...rights, projects: { [keyOf(entry)]: rights } };
      const token = tokens.create(asked, lifetime);
      const made = tokens.identify(token)?.principal ?? asked;
      const expires = lifetime === undefined ? undefined : isoTime(clock.now() + lifetime);
      audit.noteEvent({ event: "token_created", ...made, expires, by: maker.name });
      await store.flush();
      const data: Results["create_token"] = { name: made.name, token };
      return { data, text: "Made a token." };
    }),
  };
}
