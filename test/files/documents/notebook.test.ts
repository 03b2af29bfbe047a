import { beforeAll, expect, test } from "vitest";
import type { TestClient } from "../../support/client.js";
import { serve, utf16 } from "../reading/served.js";

const plot = { output_type: "display_data", data: { "image/png": "iVBORw0K".repeat(90), "text/plain": ["<Figure>"] } };
const log = { output_type: "stream", text: Array.from({ length: 100 }, (_, step) => `\u001b[1m0%\rstep ${step}\n`) };
const NOTEBOOK = {
  cells: [
    { cell_type: "markdown", source: "# Sales\n```\nx\n```" },
    { cell_type: "code", source: ["import re\n", 'load("größe", r"\\d")\n', "show()"], outputs: [plot] },
    { cell_type: "code", source: [], outputs: [log, { output_type: "error", ename: "KeyError", evalue: "'a'" }] },
    { cell_type: "markdown", source: `![logo](data:image/gif;base64,${"R0lG".repeat(90)})` },
  ],
  metadata: { language_info: { name: "python" } },
};
const json = JSON.stringify(NOTEBOOK, null, 1);
const VARIANTS = {
  "plain.ipynb": json,
  "escaped.ipynb": json.replace("ö", "\\u00f6").replaceAll("\n", "\r\n"),
  "wide.ipynb": utf16(json),
};

let client: TestClient;
beforeAll(async () => {
  const odd = { "odd/cut.ipynb": json.slice(0, 50), "odd/a.json": json, "odd/old.ipynb": "null" };
  const loose = { "odd/loose.ipynb": '{"cells": [null, {"source": 1, "outputs": [7, {"data": null}]}]}' };
  ({ client } = await serve({ ...VARIANTS, ...odd, ...loose, "one-line.ipynb": JSON.stringify(NOTEBOOK) }));
});

test.each(Object.keys(VARIANTS))("%s is read by cell, and its code is found as it was typed", async (path) => {
  const { content } = await client.ok("read_file", { path, view: "cells" });
  expect(content).toContain("# Cell 1\n\n````markdown\n# Sales\n```\nx\n```\n````\n");
  expect(content).toContain("step 9\n[80 lines left out]\nstep 90\n");
  expect(content).toContain("![logo](data:image/gif;base64,[left out])");
  expect(content).toContain("step 99\nKeyError: 'a'\n");
  expect((await client.ok("read_file", { path, view: "cells", symbol: "Cell 2" })).content.trim()).toBe(
    '# Cell 2\n\n```python\nimport re\nload("größe", r"\\d")\nshow()\n```\n\n```output\n<Figure>\n[image/png left out]\n```',
  );

  const { matches, notes } = await client.ok("search_files", { path, query: 'load("größe", r"\\d")' });
  expect(matches).toMatchObject([{ text: 'load("größe", r"\\d")' }]);
  expect(notes).toEqual([expect.stringContaining("JSON escapes")]);
  const plain = await client.ok("read_file", { path, startLine: matches[0].line, maxLines: 1 });
  expect(plain).toMatchObject({
    content: expect.stringContaining("load("),
    notes: [expect.stringContaining('"cells"')],
  });
});

test("a search of a folder covers the code of notebooks, and not their images", async () => {
  const count = async (query: string, more = {}) =>
    (await client.ok("search_files", { query, glob: "*.ipynb", ...more })).totalMatches;
  expect(await count('("größe"')).toBe(4);
  expect(await count("^import re$", { regex: true })).toBe(3);
  expect(await count("iVBORw0K")).toBe(0);
});

test("the view says why it cannot show a file, and passes over odd cells", async () => {
  const refusal = async (path: string) => (await client.fails("read_file", { path, view: "cells" })).message;
  expect(await refusal("odd/cut.ipynb")).toContain("not valid JSON");
  expect(await refusal("odd/old.ipynb")).toContain("no list of cells");
  expect(await refusal("odd/a.json")).toContain("no .ipynb file");
  expect((await client.ok("read_file", { path: "odd/loose.ipynb", view: "cells" })).content).toContain("# Cell 2");
});
