import { isIPv6 } from "node:net";

export function isLoopback(host: string): boolean {
  return /^(localhost|(::ffff:)?127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Where the server is reached. The port is known only once it listens, and a tunnel's origin may change at any time. */
export class PublicAddress {
  /** The origin on this machine. */
  local = "";

  /** @param outside The origin outside a tunnel or proxy. */
  constructor(public outside: string | undefined) {}

  /** The origin to give to clients. */
  get origin(): string {
    return this.outside ?? this.local;
  }
}

/** The origin at which this machine reaches a server that listens there. */
export function localOrigin(host: string, port: number): string {
  const name = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return new URL(`http://${isIPv6(name) ? `[${name}]` : name}:${port}`).origin;
}
