import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { openDatabase } from "../../../src/base/store/sqlite.js";
import { STORE_FILE } from "../../../src/base/store/store.js";
import { LocalBaton, startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { Folder } from "../../support/folder.js";
import { SignIn } from "../../support/sign-in.js";

/** Large enough to be kept as a file beside the database. */
export const LARGE = "one line of a long log\n".repeat(20_000);
export const APPEND = { path: "notes.txt", content: "once\n", mode: "append", requestId: "the-append" };
const env = { PUBLIC_URL: "https://baton.test" };
export const OUTSIDE = { host: "baton.test" };
/** They belong to one machine, or would look like a leaked key. Baton makes them anew. */
const OWN_FACTS = "('root', 'boot', 'address', 'runServer', 'oauth-signing-key')";

export function schemaOf(stateFolder: string) {
  const database = openDatabase(join(stateFolder, STORE_FILE));
  const rows = database.prepare<any>("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY type DESC, name").all();
  database.close();
  return rows.map(({ sql }) => sql as string).filter((sql) => !sql.includes("sqlite_sequence"));
}

function dump(stateFolder: string) {
  const database = openDatabase(join(stateFolder, STORE_FILE));
  const column = (sql: string) => Array.from(database.prepare<any>(sql).all(), (row) => Object.values(row)[0]);
  database.exec(`DELETE FROM facts WHERE name IN ${OWN_FACTS}`);
  const rows = (column("SELECT name FROM sqlite_schema WHERE type = 'table'") as string[]).flatMap((table) => {
    const values = (column(`SELECT name FROM pragma_table_info('${table}')`) as string[]).map(
      (name) => `quote(${name})`,
    );
    return column(`SELECT 'INSERT INTO ${table} VALUES (' || ${values.join(" || ', ' || ")} || ')' FROM ${table}`);
  });
  const [version] = column("PRAGMA user_version") as number[];
  database.close();
  const isSequence = (sql: any) => sql.startsWith("INSERT INTO sqlite_sequence");
  const data = [...rows.filter(isSequence), ...rows.filter((sql) => !isSequence(sql))];
  return [...schemaOf(stateFolder), ...data, `PRAGMA user_version = ${version}`];
}

/** Uses each part of the store, and gives all that a later release would find, with what the clients would know. */
export async function makeSample() {
  const files = { "app.js": "let a = 1;\n", "large.log": `a heading\n${LARGE}`, "notes.txt": "" };
  const baton = await startBaton({ files, env });
  const planner = await baton.connect({ role: "planner", agent: "planner" });
  const tasks = [
    { id: "a", title: "Count", files: ["app.js"], details: "From two.", check: "node app.js" },
    { title: "Announce", dependsOn: ["a"] },
  ];
  await planner.ok("update_plan", { goal: "Ship it", tasks });
  await planner.ok("record_decision", { title: "Start at two", context: "One is taken.", decision: "Two." });
  await planner.ok("checkpoint", { summary: "Planned", handoffTo: "builder", directives: "Mind the semicolon." });

  const builder = await baton.connect({ role: "builder", agent: "builder" });
  await builder.ok("claim_task");
  await builder.ok("read_file", { path: "app.js" });
  const edit = await builder.ok("str_replace", { path: "app.js", old_str: "1", new_str: "2" });
  // So that undoing the deletion has to read a delta.
  await builder.ok("str_replace", { path: "large.log", old_str: "a heading\n", new_str: "" });
  const deletion = await builder.ok("delete_file", { path: "large.log", confirm: true });
  const append = await builder.ok("write_file", APPEND);
  const signIn = new SignIn(baton, OUTSIDE);
  const known = {
    token: await baton.token({ role: "builder" }),
    sessionId: builder.transport.sessionId,
    changes: { edit: edit.changeId, deletion: deletion.changeId, append: append.changeId },
    refreshToken: (await signIn.complete()).refresh_token,
    clientId: signIn.clientId,
  };
  await baton.stop();

  const state = new Folder(baton.stateFolder);
  const beside = Object.keys({ ...state.tree("contents/"), ...state.tree("audit/") });
  return {
    time: Date.now(),
    known,
    workspace: baton.tree(),
    stateFiles: Object.fromEntries(beside.map((name) => [name, state.bytes(name).toString("base64")])),
    store: dump(baton.stateFolder),
  };
}

/** Serves a saved sample, at the time when it was saved. */
export async function serveSample({ time, workspace, stateFiles, store }: any) {
  // A test clock would not do, since oidc-provider reads the date itself.
  vi.useFakeTimers({ toFake: ["Date"], now: time, shouldAdvanceTime: true });
  cleanUp(() => vi.useRealTimers());
  const baton = new LocalBaton({ files: workspace, env });
  mkdirSync(baton.stateFolder);
  const bytes = Object.entries<string>(stateFiles).map(([name, base64]) => [name, Buffer.from(base64, "base64")]);
  new Folder(baton.stateFolder).write(Object.fromEntries(bytes));
  const database = openDatabase(join(baton.stateFolder, STORE_FILE));
  database.exec(`PRAGMA foreign_keys = OFF; PRAGMA auto_vacuum = INCREMENTAL; BEGIN; ${store.join(";\n")}; COMMIT`);
  database.close();
  cleanUp(() => baton.stop());
  await baton.start();
  return baton;
}
