import type { Store } from "../../store/store.js";

/** Where the workspace was last served, for commands that run beside the server. */
export interface LastAddress {
  readonly local: string;
  readonly outside: string | undefined;
}

export function rememberAddress(store: Store, { local, outside }: LastAddress): void {
  store.setFact("address", JSON.stringify({ local, outside }));
}

export function lastAddress(store: Store): LastAddress | undefined {
  const saved = store.fact("address");
  return saved === undefined ? undefined : (JSON.parse(saved) as LastAddress);
}
