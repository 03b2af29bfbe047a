import { serveJobs } from "../process/worker-jobs.js";
import { type ConvertedDocument, type DocumentFormat, unsupported } from "./formats.js";

async function convert({ format }: { format: DocumentFormat; bytes: Uint8Array }): Promise<ConvertedDocument> {
  throw unsupported(format);
}

const jobs = { convert };
export type DocumentJobs = typeof jobs;
serveJobs(jobs);
