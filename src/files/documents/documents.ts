import { BatonError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { JobWorker } from "../../base/process/worker.js";
import { formatBytes, showName } from "../../base/wording.js";
import { ConversionCache } from "./cache.js";
import { type ConvertedDocument, formatOf, isNotebook, SPLIT_IT, unsupported } from "./formats.js";
import type { DocumentJobs } from "./worker.js";

export { type ConvertedDocument, isDocument, isNotebook } from "./formats.js";

const worker = new JobWorker<DocumentJobs>({
  script: "files/documents/worker.js",
  activity: "could not be read. Converting it",
  suggestion: SPLIT_IT,
  seconds: LIMITS.documentSeconds,
  memoryBytes: LIMITS.documentMemoryBytes,
  // The PDF library inflates each stream whole, with no limit.
  countsBuffers: true,
  idleSeconds: 5,
});

const cache = new ConversionCache();

const about = (path: string, { code, message, suggestion, retryable }: BatonError): BatonError =>
  new BatonError(code, `${showName(path)} ${message}`, suggestion, { retryable });

/** Throws `TOO_LARGE`. Call it with the file's size to refuse a document before reading its bytes. */
export function checkDocumentSize(path: string, size: number): void {
  if (size <= LIMITS.documentBytes) return;
  const message = `${showName(path)} is ${formatBytes(size)}, and documents are read up to ${formatBytes(LIMITS.documentBytes)}.`;
  throw new BatonError("TOO_LARGE", message, SPLIT_IT);
}

/**
 * A document or a notebook as Markdown, cached by its hash. Throws `NOT_TEXT` with the cause for one that is encrypted, scanned,
 * damaged or in an old format, and `TOO_LARGE` or `TIMEOUT` for one past a limit.
 */
export async function readDocument(path: string, bytes: Uint8Array, signal?: AbortSignal): Promise<ConvertedDocument> {
  const format = isNotebook(path) ? "ipynb" : formatOf(path);
  if (!format) throw about(path, unsupported(path));
  checkDocumentSize(path, bytes.length);
  const key = `${format} ${sha256(bytes)}`;
  let outcome = await cache.get(key);
  if (outcome === undefined) {
    outcome = await worker.run("convert", { format, bytes }, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!(error instanceof BatonError)) throw error;
      // Time depends on the load, and memory on when garbage is collected, so those refusals are not cached.
      if (error.code !== "NOT_TEXT") throw about(path, error);
      return error;
    });
    await cache.set(key, outcome);
  }
  if (outcome instanceof BatonError) throw about(path, outcome);
  return outcome;
}

/** The error for a text edit to a document. */
export function documentEditRefusal(path: string): BatonError {
  return new BatonError(
    "NOT_TEXT",
    `${showName(path)} is a document. Its text is a conversion, and a text edit would destroy the file.`,
    "Write the new text to a Markdown file beside it, or replace the whole file with base64 content.",
  );
}
