import type { Stats } from "node:fs";
import type { Naming } from "./naming.js";

declare const checked: unique symbol;

/** A folder that the workspace shows: the root itself, or another one under a top-level name. */
export interface Mount {
  /** Empty for the root. */
  readonly name: string;
  /** Its absolute location, after links. */
  readonly real: string;
  readonly readOnly: boolean;
  /** Whether it is on a local disk, where small reads are synchronous. Decided once, when the workspace opens. */
  readonly isLocal: boolean;
  readonly naming: Naming;
  /** The folder as it was found at the start. */
  readonly opened: { readonly stats: Stats; readonly diskType: number | undefined };
}

/** A path that has passed every check for one caller. Only a Workspace makes one, or a draft for a name in its plan. */
export interface CheckedPath {
  readonly [checked]: true;
  /** The name to show: relative to the root, with `/`, and `.` for the root itself. */
  readonly relative: string;
  /** The same in the caller's spelling, which may be the one that an earlier commit has. */
  readonly given: string;
  /** The workspace's name for the real location. It differs from `relative` after a link, and identifies the file. */
  readonly realRelative: string;
  /** The absolute location on the host, after links. It never goes into a reply. */
  readonly real: string;
  readonly mount: Mount;
}

export type Access = "read" | "write";
export type EntryKind = "file" | "folder";
