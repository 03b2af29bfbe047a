import type { RequestedPart } from "./select.js";
import type { TextWindow } from "./window.js";

export const VIEWS = ["text", "numbered", "outline", "base64", "cells"] as const;

export interface ReadOptions extends RequestedPart {
  readonly maxLines: number;
  readonly view?: (typeof VIEWS)[number] | undefined;
  readonly symbol?: string | undefined;
  readonly encoding?: string | undefined;
  readonly knownHash?: string | undefined;
  /** Set when the file shares a reply with others: the bytes that are its share. An image is then only described. */
  readonly room?: number;
  readonly signal: AbortSignal;
}

export interface ReadFields extends Partial<TextWindow> {
  readonly hash?: string;
  readonly unchanged?: true;
  /** The lines of the window are then those of the outline, not of the file. */
  readonly outline?: true;
  readonly encoding?: string;
  readonly size?: number;
  readonly binary?: boolean;
  readonly mimeType?: string;
  /** The format that `content` was converted from. */
  readonly document?: string;
}

/** The outcome of one read. */
export interface ReadResult {
  /** For the reply. */
  readonly fields: ReadFields;
  readonly notes: readonly string[];
  /** The lines of the file that the caller got in full. */
  readonly shown: "all" | readonly (readonly [first: number, last: number])[];
  readonly image?: { readonly base64: string; readonly mimeType: string };
  /** The whole content, if the file is small enough to have been read at once. */
  readonly bytes?: Buffer | undefined;
}
