import type { Request } from "express";
import { isLoopback, type PublicAddress } from "../address.js";

export interface IssuerSettings {
  readonly publicUrl: string | undefined;
  readonly allowedHosts: readonly string[];
}

/**
 * The addresses at which clients sign in. A client refuses metadata for any address but the one that it was given.
 *
 * PUBLIC_URL is the only one when it is set, since a proxy may rewrite the Host header. Without it, the header is
 * believed as far as the Host check allows. A client on this machine then outlasts the addresses of a quick tunnel.
 */
export class Issuers {
  constructor(
    private readonly settings: IssuerSettings,
    private readonly address: PublicAddress,
  ) {}

  of(request: Request): string {
    const asked = `${request.secure ? "https" : "http"}://${request.headers.host}`;
    return URL.canParse(asked) && this.includes(new URL(asked).origin) ? new URL(asked).origin : this.address.origin;
  }

  includes(origin: string): boolean {
    if (origin === this.address.origin) return true;
    if (this.settings.publicUrl !== undefined) return false;
    const { hostname } = new URL(origin);
    return isLoopback(hostname) || this.settings.allowedHosts.includes(hostname);
  }
}
