import { LIMITS } from "../../base/limits.js";
import { boolean, integer, listOf, oneOf, origin, text } from "./setting.js";

const SHORTEST_TOKEN = 16;
const PLACEHOLDER = /change[-_ ]?(me|this)|replace[-_ ]?(me|this)|^<.*>$|^your[-_ ]/i;

function ownerToken(value: string): string {
  if (value.length < SHORTEST_TOKEN) throw new Error(`must have at least ${SHORTEST_TOKEN} characters`);
  if (PLACEHOLDER.test(value)) throw new Error("is a placeholder. Leave it empty and Baton makes a token");
  if (!/^[!-~]+$/.test(value)) throw new Error("must hold only ASCII and no spaces, to fit in an HTTP header");
  return value;
}

function hostName(value: string): string {
  const address = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(address) && !value.includes("*")) return new URL(address).hostname;
  throw new Error("must list host names, such as baton.example.com");
}

/** The forms of Express's "trust proxy". `true` means one hop, since to trust all would let a caller pick its address. */
function proxies(value: string): number | string[] {
  if (/^\d+$/.test(value)) return Number(value);
  if (/^(true|yes|on|false|no|off)$/i.test(value)) return boolean(value) ? 1 : 0;
  const list = listOf(text)(value);
  if (list.every((item) => /^(loopback|linklocal|uniquelocal|[\da-f]*[.:][\da-f.:]*(\/\d+)?)$/i.test(item)))
    return list;
  throw new Error("must be a number of proxies, or a list of addresses, subnets and loopback");
}

function webhookUrl(value: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol)) {
    throw new Error("must be an http or https address, such as https://ntfy.sh/TOPIC");
  }
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch {
    throw new Error("must have %25 for a % in its name or password");
  }
  return url.href;
}

export const SERVER_SETTINGS = {
  port: { variable: "PORT", about: "0 picks a free port.", parse: integer(0, 65_535), fallback: "3000" },
  host: { variable: "HOST", about: "The address to listen on.", parse: text, fallback: "127.0.0.1" },
  ownerToken: {
    variable: "AUTH_TOKEN",
    about: `The owner's token, of at least ${SHORTEST_TOKEN} characters. By default Baton makes one and keeps it.`,
    parse: ownerToken,
    secret: true,
  },
  publicUrl: { variable: "PUBLIC_URL", about: "The address outside a tunnel or proxy.", parse: origin },
  allowedHosts: {
    variable: "ALLOWED_HOSTS",
    about: "Host names to answer to, besides loopback and the public address.",
    parse: listOf(hostName),
    fallback: "",
  },
  allowedOrigins: {
    variable: "ALLOWED_ORIGINS",
    about: "Web pages that may call, besides loopback, the public address, claude.ai, claude.com and chatgpt.com.",
    parse: listOf(origin),
    fallback: "",
  },
  trustProxy: {
    variable: "TRUST_PROXY",
    about: "The proxies whose X-Forwarded-For is believed: their number, or addresses and subnets.",
    parse: proxies,
    fallback: "loopback",
  },
  rateLimit: {
    variable: "RATE_LIMIT",
    about: "Calls a minute for each principal. 0 is off.",
    parse: integer(0),
    fallback: "6000",
  },
  pageBytes: {
    variable: "PAGE_BYTES",
    about: "Bytes of content in one page of a reply. Lower it for a client that cuts long replies.",
    parse: integer(8_000, LIMITS.pageBytes),
    fallback: String(LIMITS.pageBytes),
  },
  sessionIdleSeconds: {
    variable: "SESSION_IDLE_SECONDS",
    about: "How long an unused session lasts.",
    parse: integer(1),
    fallback: "604800",
  },
} as const;

export const NOTIFY_SETTINGS = {
  notifyUrl: {
    variable: "NOTIFY_URL",
    about: "An ntfy topic or a webhook that is told when the work needs you. Keep it secret.",
    parse: webhookUrl,
    secret: true,
  },
  notifyFormat: {
    variable: "NOTIFY_FORMAT",
    about: "What that address takes: ntfy, slack or json.",
    parse: oneOf(["ntfy", "slack", "json"]),
    fallback: "ntfy",
  },
} as const;

export const AUDIT_SETTINGS = {
  auditMegabytes: {
    variable: "AUDIT_MEGABYTES",
    about: "Disk space for the record of calls, past which the oldest go. The rest of the audit may add half as much.",
    parse: integer(1, 100_000),
    fallback: "64",
  },
} as const;
