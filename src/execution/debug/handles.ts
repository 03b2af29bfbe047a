import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { FrameAt } from "./debugger.js";
import type { DebugSession } from "./session.js";

const FRAME_ID = /^s(\d{1,9})\.t(\w+)\.f(\d{1,9})$/;

export function frameIdOf(session: DebugSession, { threadId, depth }: FrameAt): string {
  return `s${session.stopNumber}.t${threadId}.f${depth}`;
}

export function frameOf(session: DebugSession, frameId: string): FrameAt {
  const [, stopNumber, threadId, depth] = FRAME_ID.exec(frameId) ?? [];
  if (threadId === undefined) {
    throw new BatonError("INVALID_ARGUMENT", `${showName(frameId)} is not a frameId.`, "Copy one from the stack.");
  }
  demandSameStop(session, Number(stopNumber), "frameId");
  return { threadId, depth: Number(depth) };
}

/** Once the program has moved, the same position would silently mean another frame or value. */
export function demandSameStop(session: DebugSession, stopNumber: number, handle: "frameId" | "cursor"): void {
  session.demandLive();
  if (session.stop !== undefined && stopNumber === session.stopNumber) return;
  throw new BatonError(
    "CONFLICT",
    `This ${handle} is from an earlier stop, and the program has moved since.`,
    `Leave it out, or take a new ${handle} at the current stop.`,
  );
}
