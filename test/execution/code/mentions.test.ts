import { expect, test } from "vitest";
import { filesMentioning } from "../../../src/execution/code/sources/mentions.js";
import { Search } from "../../../src/files/search/search.js";
import { Workspace } from "../../../src/files/workspace/workspace.js";
import { docx, paragraph } from "../../files/documents/samples.js";
import { temporaryFolder } from "../../support/folder.js";

test("no document counts among the files that mention a name", async () => {
  const document = docx(paragraph("total"));
  const root = temporaryFolder({ "a.ts": "total", "b.docx": document, "c.docm": document }).path(".");
  const workspace = await Workspace.open({ root, readOnly: true, mounts: [], protectedPaths: [], allowedSecrets: [] });
  const search = new Search({ workspace, settings: { ignoredPaths: [], hostEnvironment: {} } });
  expect(await filesMentioning({ workspace, search }, "total", new AbortController().signal)).toEqual(["a.ts"]);
});
