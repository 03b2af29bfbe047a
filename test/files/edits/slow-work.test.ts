import { expect, test } from "vitest";
import { Edits } from "../../../src/files/edits/edits.js";
import { Search } from "../../../src/files/search/search.js";
import { callBy, openEngine } from "../changes/engine.js";

test("a regular expression runs before the write lock is taken", async () => {
  const { core, changes } = await openEngine({ files: { a: "text" } });
  const edits = new Edits({ ...core, changes, search: new Search(core) });
  await changes.exclusive(callBy(), async () => {
    // It would wait for ever if it needed the lock to find that nothing matches.
    const edit = edits.one(callBy(), { op: "regex", path: "a", pattern: "absent", replacement: "" }, {});
    await expect(edit).rejects.toMatchObject({ code: "NO_MATCH" });
  });
});
