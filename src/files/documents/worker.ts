import { serveJobs } from "../../base/process/worker-jobs.js";
import { asBuffer } from "../../base/text/codecs.js";
import type { ConvertedDocument } from "./formats.js";
import { MarkdownWriter } from "./markdown.js";
import { mismatch } from "./signature.js";

type Converter = (bytes: Buffer, out: MarkdownWriter) => Promise<void> | void;

const CONVERTERS: Record<ConvertedDocument["format"], () => Promise<{ convert: Converter }>> = {
  docx: () => import("./word/convert.js"),
  xlsx: () => import("./excel/convert.js"),
  pptx: () => import("./powerpoint/convert.js"),
  pdf: () => import("./pdf/convert.js"),
  ipynb: () => import("./notebook.js"),
};

/** A refusal's message lacks its subject, the file's name, because the result is cached by content, for any name. */
async function convert({
  format,
  bytes,
}: {
  format: ConvertedDocument["format"];
  bytes: Uint8Array;
}): Promise<ConvertedDocument> {
  const buffer = asBuffer(bytes);
  const refusal = format === "ipynb" ? undefined : mismatch(format, buffer);
  if (refusal) throw refusal;
  const out = new MarkdownWriter();
  await (await CONVERTERS[format]()).convert(buffer, out);
  return { format, ...out.finish() };
}

const jobs = { convert };
export type DocumentJobs = typeof jobs;
serveJobs(jobs);
