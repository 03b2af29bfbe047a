import { BatonError, invalid } from "../../errors.js";
import { LIMITS } from "../../limits.js";
import { count } from "../../wording.js";
import { FILE_HEADER, parseBeginPatch } from "./begin-patch.js";
import { type FilePatch, PatchLines } from "./file-patch.js";
import { parseUnifiedPatch } from "./unified-patch.js";

/** Reads a unified diff, a git diff or the `*** Begin Patch` form. Text around it, such as a fence, is ignored. */
export function parsePatch(patch: string): FilePatch[] {
  const text = patch.replace(/^\ufeff/, "");
  // A diff of a CRLF file has CR only in its hunks. A CR after a header means that the patch itself was saved with CRLF.
  const isSavedWithCrlf = /^(?:diff |--- |\*\*\* )[^\r\n]*(\r?)\n/m.exec(text)?.[1] === "\r";
  const lines = (isSavedWithCrlf ? text.replaceAll("\r\n", "\n") : text).split("\n");
  if (lines.at(-1) === "") lines.pop();

  const parse = lines.some((line) => FILE_HEADER.test(line)) ? parseBeginPatch : parseUnifiedPatch;
  const files = parse(new PatchLines(lines));
  if (files.length === 0) {
    throw invalid(
      "The patch names no file.",
      "Send a unified diff with --- and +++ lines, or *** Begin Patch with *** Update File: PATH.",
    );
  }
  if (files.reduce((sum, { hunks }) => sum + Math.max(1, hunks.length), 0) > LIMITS.editsPerCall) {
    throw new BatonError("TOO_LARGE", `The patch has more than ${count(LIMITS.editsPerCall, "hunk")}.`, "Split it.");
  }
  return files;
}
