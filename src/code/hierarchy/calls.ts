import type { CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall } from "vscode-languageserver-protocol";
import { BatonError } from "../../base/errors.js";
import { noteBlindSpots, occurrencesOf } from "../references.js";
import type { Session } from "../servers/session.js";
import { keyOf } from "../symbols/by-position.js";
import type { Subject } from "../symbols/declarations.js";
import { type Relative, subjectOf } from "./items.js";

type Direction = "callers" | "callees";

export async function callsOf(session: Session, subject: Subject, direction: Direction): Promise<Relative[]> {
  session.demand("callHierarchyProvider", "follow calls", "Use find_references.");
  if (direction === "callers") noteBlindSpots(session);
  const [item] = (await session.ask<CallHierarchyItem[]>("prepareCallHierarchy", subject.anchor)) ?? [];
  if (item !== undefined) return step(session, item, direction);
  const message = `The ${subject.kind} ${subject.qualifiedName} cannot be called.`;
  throw new BatonError("INVALID_ARGUMENT", message, "Use find_references to see where it is used.");
}

async function step(session: Session, item: CallHierarchyItem, direction: Direction): Promise<Relative[]> {
  const method = direction === "callers" ? "callHierarchy/incomingCalls" : "callHierarchy/outgoingCalls";
  const edges = await session.request<(CallHierarchyIncomingCall | CallHierarchyOutgoingCall)[]>(method, { item });
  const relatives = new Map<string, Relative>();
  for (const edge of edges ?? []) {
    const other = "from" in edge ? edge.from : edge.to;
    const subject = await subjectOf(session, other);
    if (subject === undefined) continue;
    const { uri } = "from" in edge ? other : item;
    const key = `${keyOf(subject.anchor)} ${subject.name}`;
    const sites = await occurrencesOf(session, edge.fromRanges.map((range) => ({ uri, range })));
    const calls = [...(relatives.get(key)?.calls ?? []), ...sites.map(({ path, line, column }) => ({ path, line, column }))];
    const next = async (): Promise<Relative[]> => {
      if (subject.library !== undefined || subject.kind === "module") return [];
      await session.loadUsesOf(subject.name);
      return step(session, other, direction);
    };
    relatives.set(key, { subject, calls: [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()], next });
  }
  return [...relatives.values()];
}
