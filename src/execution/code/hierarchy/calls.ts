import type {
  CallHierarchyIncomingCall,
  CallHierarchyItem,
  CallHierarchyOutgoingCall,
} from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { noteBlindSpots, type Occurrence, occurrencesOf, usesOf } from "../references.js";
import type { Session } from "../servers/session.js";
import { declarationsIn, declaredAt, enclosing, nearestNamed, type Subject } from "../symbols/declarations.js";
import { identityOf, moduleOf, type Relative, subjectOf } from "./items.js";

type Direction = "callers" | "callees";

const BEFORE_CALL = /(?:\bnew\s+[\w.$]*|@|(?<![\w$])<)$/;
const AFTER_CALL = /^\s*(?:\?\.|!)?\s*(?:<[^;]*?>\s*)?[(`]/;
const NEARBY_CHARACTERS = 200;

export async function callsOf(session: Session, subject: Subject, direction: Direction): Promise<Relative[]> {
  session.demand("callHierarchyProvider", "follow calls", "Use find_references.");
  if (direction === "callers") noteBlindSpots(session);
  if (direction === "callers" && session.dialect.staysInProject) return callersByUse(session, subject);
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
    const key = identityOf(subject);
    const sites = await occurrencesOf(
      session,
      edge.fromRanges.map((range) => ({ uri, range })),
    );
    const calls = [
      ...(relatives.get(key)?.calls ?? []),
      ...sites.map(({ path, line, column }) => ({ path, line, column })),
    ];
    const next = async (): Promise<Relative[]> => {
      if (subject.library !== undefined || subject.kind === "module") return [];
      await session.loadUsesOf(subject.name);
      return step(session, other, direction);
    };
    relatives.set(key, {
      subject,
      calls: [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()],
      next,
    });
  }
  return [...relatives.values()];
}

function isCall({ source, range }: Occurrence): boolean {
  const [start, end] = [source.offsetAt(range.start), source.offsetAt(range.end)];
  return (
    AFTER_CALL.test(source.text.slice(end, end + NEARBY_CHARACTERS)) ||
    BEFORE_CALL.test(source.text.slice(Math.max(0, start - NEARBY_CHARACTERS), start))
  );
}

async function callersByUse(session: Session, callee: Subject): Promise<Relative[]> {
  await session.loadUsesOf(callee.name);
  const relatives = new Map<string, Relative>();
  for (const { source, range, ...spot } of (await usesOf(session, callee)).filter(isCall)) {
    const declarations = await declarationsIn(session, source);
    if (declaredAt(declarations, range)?.name === callee.name) continue;
    const caller = nearestNamed(enclosing(declarations, range.start));
    const subject = caller ?? moduleOf(source);
    const calls = [...(relatives.get(identityOf(subject))?.calls ?? []), spot];
    const next = async (): Promise<Relative[]> => (caller === undefined ? [] : callersByUse(session, caller));
    relatives.set(identityOf(subject), { subject, calls, next });
  }
  return [...relatives.values()];
}
