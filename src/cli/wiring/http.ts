import { keyOf, tagOf } from "../../base/project-rights.js";
import { count } from "../../base/wording.js";
import { RUN_SECRET_PREFIX } from "../../project/runs/run-table.js";
import { type CredentialCheck, Credentials, type CredentialSource } from "../../server/auth/credentials.js";
import { Sessions } from "../../server/auth/sessions.js";
import { Tokens } from "../../server/auth/tokens.js";
import { localOrigin, PublicAddress } from "../../server/http/address.js";
import { createApp } from "../../server/http/app.js";
import { authenticate, everyoneIsOwner } from "../../server/http/guards/authenticate.js";
import { hooksRoute } from "../../server/http/hooks.js";
import { listen } from "../../server/http/listener.js";
import { mcpRoute } from "../../server/http/mcp/route.js";
import { Metrics } from "../../server/http/metrics.js";
import { ownCommand } from "../terminal.js";
import { publishAddress } from "../connect/link.js";
import { wireDashboard } from "./dashboard.js";
import { offerToRuns } from "./last-address.js";
import { adoptOwnerToken } from "./owner-token.js";
import type { Server } from "./server.js";
import { wireSignIn } from "./sign-in.js";

export interface HttpServer {
  readonly address: PublicAddress;
  readonly tokens: Tokens;
  /** Rows for the start-up banner, as label and text. */
  banner(): readonly (readonly [string, string])[];
  /** Finishes the calls in flight. It leaves the workspace open. */
  close(): Promise<void>;
}

interface ServeOptions {
  readonly noAuth: boolean;
  /** For the server that `baton build` starts. An AUTH_TOKEN in its shell does not replace the owner's token. */
  readonly isTemporary?: boolean;
}

export async function serveHttp(baton: Server, { noAuth, isTemporary }: ServeOptions): Promise<HttpServer> {
  const { settings, pipeline, audit, clock } = baton;
  const address = new PublicAddress(settings.publicUrl);
  const tokens = new Tokens(baton);
  const sessions = new Sessions(baton);
  const signIn = noAuth ? undefined : wireSignIn(baton, tokens, address);
  const credentials = new Credentials(signIn ? [runCredentials(baton), tokens, signIn.credentials] : [tokens]);
  const guard = signIn ? authenticate({ credentials, clock, challenge: signIn.challenge }) : everyoneIsOwner;
  const mcp = mcpRoute({ ...baton, sessions });
  const dashboard = wireDashboard({ ...baton, tokens, credentials, sessions, address, noAuth });
  const metrics = new Metrics(audit);
  pipeline.observe((record) => metrics.countCall(record));

  const app = createApp({
    ...baton,
    address,
    noAuth,
    authenticate: guard,
    mcp: mcp.router,
    routes: [
      ...(signIn?.routes ?? []),
      metrics.route(guard, pipeline.router),
      hooksRoute(pipeline, guard),
      ...dashboard.routes,
    ],
    onRefusal(refusal) {
      metrics.countRefusal(refusal.status);
      audit.noteRefusal(refusal);
    },
  });
  const listener = await listen(app, settings.host, settings.port);
  address.local = localOrigin(settings.host, listener.port);

  async function close(): Promise<void> {
    await listener.close(() => pipeline.drain());
    await mcp.close();
  }
  try {
    // Only once the port is bound: a second start by mistake, in a shell with another AUTH_TOKEN, must change nothing.
    const ended = noAuth || isTemporary ? 0 : await adoptOwnerToken(baton, tokens);
    baton.store.ifRoom(() => publishAddress(baton.store.folder, address.local));
    // Without authentication a run could not be told from the owner.
    if (!noAuth) offerToRuns(baton, address.local);
    const news = noAuth ? [] : ownerTokenNews(tokens, ended);
    return { address, tokens, banner: () => [...(signIn?.banner() ?? []), ...dashboard.banner(), ...news], close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** They end with their runs, so they are neither listed nor revoked by name. That of a further project ends in its tag. */
function runCredentials({ projects }: Server): CredentialSource {
  const verify = async (token: string): Promise<CredentialCheck> => {
    if (!token.startsWith(RUN_SECRET_PREFIX)) return undefined;
    const [secret = ""] = token.split(".", 1);
    const entry = projects.all().find((listed) => token === secret || token === secret + tagOf(listed));
    if (entry === undefined) return "lapsed";
    const run = await projects.use(entry, async ({ runs }) => runs.verify(secret));
    return typeof run === "object" ? { ...run, projects: { [keyOf(entry)]: { role: run.role } } } : run;
  };
  return { verify, list: () => [], revoke: () => 0 };
}

function ownerTokenNews(tokens: Tokens, ended: number): [label: string, text: string][] {
  if (ended > 0) return [["Signed out", `${count(ended, "grant")}, as the owner's token changed`]];
  if (tokens.missingOwnerId() === undefined) return [];
  const advice = `If it leaked or is gone for good, run \`${ownCommand()} token owner --rotate\``;
  return [
    ["AUTH_TOKEN", `is no longer set. Its value is refused, but all that it approved stays signed in. ${advice}`],
  ];
}
