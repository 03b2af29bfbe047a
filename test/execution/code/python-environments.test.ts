import { chmodSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { needsServers, serve } from "./projects.js";

beforeEach((context) => needsServers(context, "python"));

const LIBRARY = ".venv/lib/python3.12/site-packages/scales/__init__.py";
const FILES = {
  ".gitignore": ".venv\n",
  ".venv/pyvenv.cfg": "",
  // As uv leaves it: a link into the home folder, which the sandbox lacks.
  ".venv/bin/python": { link: "/nowhere/python" },
  [LIBRARY]: 'def weigh() -> int:\n    """In grams."""\n    return 1\n',
  "a.py": "from scales import weigh\n\nlabel: str = weigh()\n",
};

test.for(["true", "false"])(
  "with trust %s, a virtual environment's packages are known, and never edited",
  async (trust) => {
    const { client } = await serve(FILES, { env: { TRUST_WORKSPACE: trust } });
    expect((await client.ok("diagnostics", {})).diagnostics).toMatchObject([{ path: "a.py", line: 3 }]);
    const { results } = await client.ok("find_symbols", { queries: ["weigh"] });
    expect(results[0].symbols).toMatchObject([{ path: LIBRARY, doc: "In grams." }]);
    const refused = await client.fails("refactor", { action: "rename", symbol: "weigh", newName: "mass" });
    expect(refused.message).toContain("belongs to a library");
  },
);

test("without trust, a python that an agent put on the PATH does not run", async () => {
  const script = "#!/bin/sh\n: > ran\n";
  const env = { RUN_SANDBOX: "off", PATH: `bin:${process.env.PATH}` };
  const { baton, client } = await serve({ "a.py": "", "bin/python": script, "bin/python3": script }, { env });
  for (const name of ["bin/python", "bin/python3"]) chmodSync(baton.path(name), 0o755);
  expect((await client.ok("diagnostics", {})).checkedFiles).toBe(1);
  expect(baton.exists("ran")).toBe(false);
});
