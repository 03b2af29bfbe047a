import type { Actions, Failure, ResultOf, Views } from "../../api.js";

const KEY = "baton.key";
/** Longer than any call may take. */
const PATIENCE_MS = 60_000;

/** The project that this page is about. Without one in the address, it is the first. */
export const PROJECT = new URLSearchParams(location.search).get("project") ?? undefined;

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export class RequestFailed extends Error {
  /** @param status 0 when no answer came. */
  constructor(
    readonly status: number,
    readonly failure: Failure,
  ) {
    super(failure.message);
  }

  /** Whether the same request may well succeed in a moment, as while the server restarts. */
  get isTransient(): boolean {
    return this.status === 0 || this.status === 429 || this.status > 500;
  }
}

async function request<Answer>(path: string, body?: object): Promise<Answer> {
  const response = await fetch(`/dashboard/api/${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json", "X-Baton-Key": localStorage.getItem(KEY) ?? "" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => undefined);
  // A tunnel whose server is gone answers with a page of its own.
  const answer = (await response?.json().catch(() => undefined)) as (Answer & { error?: Failure }) | undefined;
  if (response?.ok && answer !== undefined) return answer;
  if (response && answer?.error) throw new RequestFailed(response.status, answer.error);
  throw new RequestFailed(0, { code: "UNAVAILABLE", message: "Baton does not answer." });
}

export function asFailure(error: unknown): RequestFailed {
  return error instanceof RequestFailed ? error : new RequestFailed(0, { code: "INTERNAL", message: String(error) });
}

export function queryString(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length === 0
    ? ""
    : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString()}`;
}

export function fetchView<Name extends keyof Views>(name: Name, query: Query = {}): Promise<Views[Name]> {
  return request(name + queryString({ ...query, project: PROJECT }));
}

export function sendAction<Name extends keyof Actions>(name: Name, args: Actions[Name]): Promise<ResultOf<Name>> {
  return request(`actions/${name}${queryString({ project: PROJECT })}`, args);
}

/** How the operator starts Baton. It needs no sign-in, and is null where it would tell a stranger of a folder. */
export async function fetchCommand(): Promise<string | null> {
  return (await request<{ command: string | null }>("command")).command;
}

export async function signIn(proof: { token: string } | { code: string }): Promise<void> {
  localStorage.setItem(KEY, (await request<{ key: string }>("sign-in", proof)).key);
}
