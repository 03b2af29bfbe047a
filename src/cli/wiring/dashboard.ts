import type { RequestHandler } from "express";
import type { Credentials } from "../../auth/credentials.js";
import type { Sessions } from "../../auth/sessions.js";
import type { Tokens } from "../../auth/tokens/tokens.js";
import type { PublicAddress } from "../../http/address.js";
import type { Baton } from "./baton.js";

export interface DashboardParts extends Baton {
  readonly tokens: Tokens;
  readonly credentials: Credentials;
  readonly sessions: Sessions;
  readonly address: PublicAddress;
  readonly noAuth: boolean;
}

export interface Dashboard {
  readonly routes: readonly RequestHandler[];
  /** Rows for the start-up banner, as label and text. */
  readonly banner: () => readonly (readonly [string, string])[];
}

export function wireDashboard(_parts: DashboardParts): Dashboard {
  return { routes: [], banner: () => [] };
}
