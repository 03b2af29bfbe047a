import { BatonError, invalid } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { FrameAt, ItemPage, ItemRange, StackFrame } from "../../execution/debug/debugger.js";
import type { DebugSession } from "../../execution/debug/session.js";

const FRAMES_SEARCHED = 60;
const FRAME_ID = /^s(\d{1,9})\.t(\w+)\.f(\d{1,9})$/;

export type NamedFrame = StackFrame & { readonly frameId: string };

export function showPlace({ function: name, path, line }: StackFrame): string {
  return path === undefined ? showName(name) : `${showName(path)}${line ? `:${line}` : ""} (${showName(name)})`;
}

export const showFrame = (frame: NamedFrame): string => `${frame.frameId} ${showPlace(frame)}`;

export function frameIdOf(session: DebugSession, { threadId, depth }: FrameAt): string {
  return `s${session.stopNumber}.t${threadId}.f${depth}`;
}

export function frameOf(session: DebugSession, frameId: string): FrameAt {
  const [, stopNumber, threadId, depth] = FRAME_ID.exec(frameId) ?? [];
  if (threadId === undefined) {
    throw invalid(`${showName(frameId)} is not a frameId.`, "Copy one from the stack.");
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

export async function stackOf(
  session: DebugSession,
  threadId: string,
  range: ItemRange,
): Promise<ItemPage<NamedFrame>> {
  const { items, total } = await session.demandLive().stack(threadId, range);
  const named = items.map((frame, at) => ({
    frameId: frameIdOf(session, { threadId, depth: range.from + at }),
    ...frame,
  }));
  return { items: named, total };
}

/** The innermost frames of a thread. The focus is the first of them in the workspace, whose variables are of most use. */
export async function topOfStack(
  session: DebugSession,
  threadId: string,
): Promise<{ frames: readonly NamedFrame[]; focus: number; total: number }> {
  const { items: frames, total } = await stackOf(session, threadId, { from: 0, count: FRAMES_SEARCHED });
  const own = frames.findIndex(({ path }) => path !== undefined);
  return { frames, focus: Math.max(own, 0), total };
}
