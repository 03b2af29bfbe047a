import { SECOND } from "../../base/clock.js";
import { isObject } from "../../base/collections.js";
import { VERSION } from "../../base/installation.js";
import { resourceOf } from "../../server/auth/oauth/addresses.js";
import { discoverKeys } from "../../server/auth/oidc/provider-keys.js";
import { isLoopback, localOrigin } from "../../server/http/address.js";
import type { Core } from "../wiring/core.js";
import { lastAddress } from "../wiring/last-address.js";
import { type DoctorFinding, fail, note, ok, reasonOf } from "./finding.js";
import { checkTunnelState } from "./tunnel.js";

const TIMEOUT_MS = 10 * SECOND;

interface HttpAnswer {
  readonly status: number;
  readonly body: Readonly<Record<string, unknown>>;
}

/** Probes the server's addresses. No credential is sent. */
export async function checkAddresses({ settings, store }: Core): Promise<DoctorFinding[]> {
  const last = lastAddress(store);
  const { host, port } = settings;
  const origin = last?.local ?? (port === 0 ? undefined : localOrigin(host, port));
  const health = origin === undefined ? undefined : await ask(`${origin}/health`).catch(() => undefined);
  const server = checkServer(origin, health);
  const isRunning = health !== undefined && isBaton(health);
  const tunnel = checkTunnelState(last, isRunning);
  const outside = settings.publicUrl ?? (isRunning ? last?.outside : undefined);
  const others = await Promise.all([
    // Of a tunnel that is known to be down, a probe would only give worse advice.
    ...(outside === undefined || tunnel?.status === "fail" ? [] : [checkOutside(outside, isRunning)]),
    ...(settings.oidcIssuer === undefined ? [] : [checkProvider(settings.oidcIssuer)]),
  ]);
  return [server, ...(tunnel === undefined ? [] : [tunnel]), ...others];
}

async function ask(url: string): Promise<HttpAnswer> {
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body: unknown = await response.json().catch(() => undefined);
  return { status: response.status, body: isObject(body) ? body : {} };
}

const isBaton = ({ body }: HttpAnswer): boolean =>
  typeof body.version === "string" && ["ok", "degraded", "unavailable"].includes(String(body.status));

function checkServer(origin: string | undefined, health: HttpAnswer | undefined): DoctorFinding {
  const subject = "Server";
  if (health === undefined) {
    const detail = origin === undefined ? "It is not running." : `Nothing answers at ${origin}.`;
    return note(subject, detail, "Start Baton, unless a client starts it with --stdio.");
  }
  if (!isBaton(health)) return fail(subject, `Another program answers at ${origin}.`, "Stop it, or set PORT.");
  const { status, reason = "It cannot reach its workspace or state folder." } = health.body;
  if (status === "degraded")
    return fail(subject, `${origin} works in part. ${String(reason)}`, "Free or mend that disk.");
  if (status !== "ok")
    return fail(subject, `${origin} is out of service. ${String(reason)}`, "Put it back, or restart Baton.");
  const version = String(health.body.version);
  return ok(subject, `${version} at ${origin}${version === VERSION ? "" : `; restart it to run ${VERSION}`}`);
}

async function checkOutside(origin: string, isRunning: boolean): Promise<DoctorFinding> {
  const subject = "Public address";
  const forward = isRunning ? "Make the tunnel or proxy forward every path to Baton." : "Start Baton, and ask again.";
  try {
    const health = await ask(`${origin}/health`);
    if (!isBaton(health)) return fail(subject, `${origin}/health gives ${health.status}, not from Baton.`, forward);
    const { status, body } = await ask(`${origin}/.well-known/oauth-protected-resource/mcp`);
    if (status === 403 || (status === 200 && body.resource !== resourceOf(origin))) {
      const fix = `Restart Baton with PUBLIC_URL=${origin}. If the proxy rewrites Host, add that name to ALLOWED_HOSTS.`;
      return fail(subject, `The Baton behind ${origin} does not know that address as its own.`, fix);
    }
    if (status !== 200) return fail(subject, `${origin}/.well-known/ gives ${status}, so sign-in fails.`, forward);
  } catch (error) {
    const fix = isRunning ? "Check its DNS name and certificate, and that the tunnel or proxy runs." : forward;
    return fail(subject, `${origin} cannot be reached: ${reasonOf(error)}`, fix);
  }
  const { protocol, hostname } = new URL(origin);
  if (protocol === "https:" || isLoopback(hostname)) return ok(subject, origin);
  return fail(subject, `${origin} carries tokens unencrypted.`, "Put TLS in front, and use its https address.");
}

async function checkProvider(issuer: string): Promise<DoctorFinding> {
  try {
    await discoverKeys(issuer);
    return ok("Identity provider", issuer);
  } catch (error) {
    const fix = "Set OIDC_ISSUER to the `issuer` of the provider's discovery document, and check that it is up.";
    return fail("Identity provider", `${issuer} cannot be used: ${reasonOf(error)}`, fix);
  }
}
