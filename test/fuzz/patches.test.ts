import fc from "fast-check";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { expectOrderly, mangled, RUNS } from "./mangling.js";

const FILES = { "a.txt": "one\ntwo\nthree\n", "dir/b.txt": "four\r\nfive", "c.txt": "six\n" };
const PATCHES = [
  "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n",
  'diff --git a/c.txt "b/\\303\\251.txt"\nsimilarity index 100%\nrename from c.txt\nrename to "\\303\\251.txt"\n' +
    "diff --git a/dir/b.txt b/dir/b.txt\nold mode 100644\nnew mode 100755\n--- a/dir/b.txt\n+++ b/dir/b.txt\n" +
    "@@ -2 +2 @@\n-five\n\\ No newline at end of file\n+5\n",
  "*** Begin Patch\n*** Update File: a.txt\n*** Move to: dir/a.txt\n@@ one\n-two\n+2\n three\n*** End of File\n" +
    "*** Add File: new.txt\n+new\n*** Delete File: c.txt\n*** End Patch\n",
];
const WORDS = [...new Set(PATCHES.flatMap((patch) => patch.split("\n"))), "@@", "+", "-", "/dev/null", "../", "dir"];

test("a mangled patch is refused with nothing changed, or applied as a change that undo takes back", async () => {
  const baton = await startBaton({ files: FILES, env: { RATE_LIMIT: "0" } });
  const client = await baton.connect();
  const outcomes = new Set<boolean>();
  await fc.assert(
    fc.asyncProperty(mangled(PATCHES, WORDS), async (patch) => {
      const result = await client.call("apply_patch", { patch });
      expectOrderly(result, baton.root);
      const { changeId } = result.structuredContent;
      outcomes.add(Boolean(changeId));
      if (changeId) await client.ok("undo", { changeId });
      expect(baton.tree()).toEqual(FILES);
    }),
    RUNS,
  );
  expect(outcomes.size).toBe(2);
});
