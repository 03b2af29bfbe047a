import assert from "node:assert/strict";
import type { Client } from "./clients/client.js";
import { type AddFile, EditedFile } from "./jobs.js";
import type { Job } from "./race.js";
import { pdf } from "./samples/pdf.js";
import { MB } from "./samples/text.js";

/** The work that could hold up everyone else, by name. */
export function heavyJobs(client: Client, add: AddFile): Record<string, Job> {
  const large = new EditedFile(add, "large.ts", 15 * MB);
  const trap = add("trap.txt", `${"a".repeat(64)}!\n`);
  let reports = 0;
  return {
    async "a large search"() {
      const { totalMatches } = await client.call<{ totalMatches: number }>("search_files", { query: "function" });
      assert.ok(totalMatches > 50_000);
    },
    "a 15 MB edit": () => large.editWithBaton(client),
    async "a PDF of 100 pages"() {
      const title = `Report ${++reports}`;
      const path = add("report.pdf", pdf(title, 100));
      const { content } = await client.call<{ content: string }>("read_file", { path, tail: 5 });
      assert.ok(content.includes(`${title}, page 100, line 50`), content);
    },
    async "a hostile regex"() {
      const edits = [{ op: "regex", path: trap, pattern: "^(a+)+$", replacement: "b" }];
      assert.match((await client.attempt("edit_files", { edits })).content[0]?.text ?? "", /^TIMEOUT/);
    },
  };
}
