import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../support/folder.js";
import { startProject } from "./project.js";

const REFUSING = `#!/bin/sh
[ "$1" = --help ] && echo --bind-fd && exit
echo "bwrap: No permissions to create new namespace" >&2; exit 1`;

test("where no sandbox works nothing runs, and every route says why", async () => {
  const programs = temporaryFolder({ bwrap: REFUSING });
  chmodSync(programs.path("bwrap"), 0o755);
  const { baton, builder } = await startProject({
    files: { "a.test.js": "" },
    env: { PATH: programs.root + delimiter + process.env.PATH },
    config: { hooks: { beforeChange: [{ command: "true", glob: "*.txt" }] } },
  });
  const reason = process.platform === "linux" ? "No permissions to create new namespace" : "needs Linux";
  const unavailable = { code: "UNAVAILABLE", message: expect.stringContaining(reason) };
  expect(await builder.fails("run_command", { command: "touch x.txt" })).toMatchObject(unavailable);
  expect(await builder.fails("run_tests")).toMatchObject(unavailable);
  expect(await builder.fails("write_file", { path: "x.txt", content: "" })).toMatchObject(unavailable);
  expect(baton.exists("x.txt")).toBe(false);

  await builder.ok("update_plan", { tasks: [{ title: "Work", check: "true" }] });
  await builder.ok("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect(baton.read("PLAN_LOG.md")).toMatch(/unverified/i);
});
