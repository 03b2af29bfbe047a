import { serveJobs } from "../../base/process/worker-jobs.js";
import type { ConvertedDocument, DocumentFormat } from "./formats.js";
import { MarkdownWriter } from "./markdown.js";
import { mismatch } from "./signature.js";

const CONVERTERS = {
  docx: () => import("./word/convert.js"),
  xlsx: () => import("./excel/convert.js"),
  pdf: () => import("./pdf.js"),
};

/** A refusal's message lacks its subject, the file's name, because the result is cached by content, for any name. */
async function convert({ format, bytes }: { format: DocumentFormat; bytes: Uint8Array }): Promise<ConvertedDocument> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const refusal = mismatch(format, buffer);
  if (refusal) throw refusal;
  const out = new MarkdownWriter();
  await (await CONVERTERS[format]()).convert(buffer, out);
  return { format, ...out.finish() };
}

const jobs = { convert };
export type DocumentJobs = typeof jobs;
serveJobs(jobs);
