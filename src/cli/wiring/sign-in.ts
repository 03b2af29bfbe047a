import type { Request, RequestHandler } from "express";
import type { CredentialSource } from "../../auth/credentials.js";
import type { Tokens } from "../../auth/tokens/tokens.js";
import type { PublicAddress } from "../../http/address.js";
import type { Core } from "./core.js";

/** The HTTP side of OAuth. */
export interface SignIn {
  /** Accepts access tokens, and lists and revokes the grants behind them. */
  readonly sources: readonly CredentialSource[];
  readonly routes: readonly RequestHandler[];
  /** The parameters of a 401's challenge, such as `resource_metadata`. */
  readonly challenge: (request: Request) => Readonly<Record<string, string>>;
  /** Rows for the start-up banner, as label and text. */
  readonly banner: () => readonly (readonly [string, string])[];
  close(): Promise<void>;
}

export async function wireSignIn(_core: Core, _tokens: Tokens, _address: PublicAddress): Promise<SignIn> {
  return { sources: [], routes: [], challenge: () => ({}), banner: () => [], close: async () => {} };
}

/** The grants, for `baton token list` and `revoke`, which run beside the server and serve no route. */
export async function storedGrants(_core: Core, _tokens: Tokens): Promise<readonly CredentialSource[]> {
  return [];
}
