import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { STORE_VERSION } from "../../../src/base/store/migrations.js";
import { startBaton } from "../../support/baton.js";
import { callWith, SignIn, statusWith } from "../../support/sign-in.js";
import { APPEND, LARGE, makeSample, OUTSIDE, schemaOf, serveSample } from "./sample.js";

const fileOf = (format: number) => join(import.meta.dirname, `samples/format-${format}.json`);

beforeAll(async () => {
  if (!process.env.SAVE_SAMPLE) return;
  writeFileSync(fileOf(STORE_VERSION), `${JSON.stringify(await makeSample(), undefined, 2)}\n`, { flag: "wx" });
});

describe.each(Array.from({ length: STORE_VERSION }, (_, index) => index + 1))("what format %i stored", (format) => {
  async function open() {
    const sample = JSON.parse(readFileSync(fileOf(format), "utf8"));
    const baton = await serveSample(sample);
    return { baton, ...sample.known, builder: await baton.connect({ token: sample.known.token, agent: "builder" }) };
  }

  test("ends with the same tables as a new store", async () => {
    expect(schemaOf((await open()).baton.stateFolder)).toEqual(schemaOf((await startBaton()).stateFolder));
  });

  test("still lets its clients in", async () => {
    const { baton, token, sessionId, clientId, refreshToken } = await open();
    expect((await callWith(baton, token, { "mcp-session-id": sessionId })).status).toBe(200);
    const { json } = await Object.assign(new SignIn(baton, OUTSIDE), { clientId }).refresh(refreshToken);
    expect(await statusWith(baton, json.access_token)).toBe(200);
  });

  test("has its changes, to repeat or undo, and its audit", async () => {
    const { baton, builder, changes } = await open();
    const { calls } = await baton.inside.audit.recent();
    expect(calls.map(({ changeId }: any) => changeId)).toEqual(expect.arrayContaining(Object.values(changes)));
    expect((await builder.ok("write_file", APPEND)).changeId).toBe(changes.append);
    await builder.ok("undo", { changeId: changes.edit });
    await builder.ok("undo", { changeId: changes.deletion });
    expect(baton.tree()).toMatchObject({ "app.js": "let a = 1;\n", "large.log": LARGE, "notes.txt": "once\n" });
  });

  test("knows what each agent has seen", async () => {
    const { baton, builder } = await open();
    baton.write({ "app.js": "let a = 3;\n" });
    expect((await builder.fails("write_file", { path: "app.js", content: "let a = 4;\n" })).code).toBe("CONFLICT");
  });

  test("resumes with the plan and its claims", async () => {
    const { builder } = await open();
    const resumed = await builder.ok("resume");
    expect(resumed).toMatchObject({
      goal: "Ship it",
      tasks: expect.arrayContaining([expect.objectContaining({ id: "T1", claimedBy: "builder", files: ["app.js"] })]),
      decisions: [{ id: "ADR-001", title: "Start at two" }],
      checkpoints: [{ id: "CP-001" }],
    });
    expect(JSON.stringify(resumed.directives)).toContain("Mind the semicolon.");
    expect((await builder.ok("resume", { taskId: "T2" })).task).toMatchObject({ title: "Announce", dependsOn: ["T1"] });
  });
});

test("what format 1 stored under a label in capitals counts for that label in any letter case", async () => {
  const sample = JSON.parse(readFileSync(fileOf(1), "utf8"));
  sample.store = sample.store.map((sql: string) => sql.replace("\nagent builder'", "\nagent ÄRGER'"));
  const baton = await serveSample(sample);
  const builder = await baton.connect({ token: sample.known.token, agent: "Ärger" });
  baton.write({ "app.js": "let a = 3;\n" });
  expect((await builder.fails("write_file", { path: "app.js", content: "let a = 4;\n" })).code).toBe("CONFLICT");
});
