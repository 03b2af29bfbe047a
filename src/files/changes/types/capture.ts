import type { ChangeResult } from "./draft.js";

/** What a path held before git or a command ran. */
export type Former =
  | { readonly kind: "file"; readonly content: Uint8Array | AsyncIterable<Uint8Array>; readonly mode?: number }
  | { readonly kind: "link"; readonly target: string };

export interface Candidate {
  /** A workspace name, as git or a walk gives it. */
  readonly path: string;
  /** Absent when there was nothing. */
  readonly before?: Former;
}

/** Journals what git or a command writes for itself. One that is never finished needs no cleaning up. */
export interface Capture {
  /** Whether the path was among those kept at the start, so that `finish` needs no candidate for it. */
  covers(path: string): boolean;
  /**
   * Compares the paths kept at the start, and these others, with the disk, and journals what differs as one change.
   * It leaves out closed paths, and what other calls changed through Baton meanwhile. A candidate's content is read
   * before the next candidate is asked for.
   */
  finish(others?: Iterable<Candidate> | AsyncIterable<Candidate>): Promise<ChangeResult>;
}
