import { expect } from "vitest";
import { startBaton } from "../../support/baton.js";
import { startInRepository } from "../../support/git.js";
import { INITIALIZE, type RawOptions, rpc, send } from "../../support/raw-http.js";
import { SignIn } from "../../support/sign-in.js";
import { OWNER_TOKEN, type Site } from "../../support/site.js";
import { shapeOf } from "../compare.js";
import type { Recorder } from "../recorder.js";

const HEADERS = ["mcp-session-id", "www-authenticate", "set-cookie"];
const ANONYMOUS = { headers: { authorization: undefined } };

function hold(record: Recorder, label: string, reply: any) {
  const { status, headers, json } = reply;
  const type = headers["content-type"]?.split(";")[0];
  // Hints come and go like any wording.
  const body = json ? shapeOf({ ...json, ...(json.notes && { notes: [] }) }) : undefined;
  record.value(label, { status, type, headers: HEADERS.filter((name) => name in headers), body });
  return reply;
}

/** Requests as the owner, each held under its method, its path and the names in its query. */
function requesting(record: Recorder, site: Site) {
  return async (route: string, body?: object, options?: RawOptions) => {
    const [method, path] = route.split(" ");
    return hold(record, route.replaceAll(/=[^&]*/g, ""), await send(site.origin + path, body, { method, ...options }));
  };
}

export async function routes(record: Recorder) {
  const baton = await startBaton();
  const request = requesting(record, baton);
  await request("GET /health", undefined, ANONYMOUS);
  await request("GET /mcp");
  await request("POST /mcp", rpc("ping"), ANONYMOUS);
  await request("POST /mcp", rpc("ping"), { headers: { authorization: undefined, "x-api-key": OWNER_TOKEN } });
  for (const protocolVersion of ["2025-03-26", "2025-06-18", "2025-11-25"]) {
    const { json, headers } = await request("POST /mcp", rpc("initialize", { ...INITIALIZE.params, protocolVersion }));
    record.value("protocol versions", json.result.protocolVersion);
    const session = { headers: { "mcp-session-id": headers["mcp-session-id"] } };
    await request("DELETE /mcp", undefined, session);
    await request("POST /mcp", rpc("ping"), session);
  }

  const documents = ["oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server"];
  for (const name of [...documents, "openid-configuration"]) {
    // Clients act on the values here: the endpoints, and the methods that each supports.
    const { status, text } = await send(`${baton.origin}/.well-known/${name}`, undefined, {
      method: "GET",
      ...ANONYMOUS,
    });
    const supported = JSON.parse(text.replaceAll(baton.origin, ""), (_, value) =>
      value === false ? undefined : value,
    );
    record.value(`GET /.well-known/${name}`, { status, supported });
  }
  hold(record, "GET /oauth/jwks", await new SignIn(baton).visit("/oauth/jwks"));
  const signIn = new SignIn(baton);
  hold(record, "POST /oauth/register", await signIn.register());
  hold(record, "GET /oauth/authorize", await signIn.open());
  const first = hold(record, "POST /oauth/token with a code", await signIn.redeem(await signIn.approve())).json;
  const { refresh_token: token } = hold(
    record,
    "POST /oauth/token to refresh",
    await signIn.refresh(first.refresh_token),
  ).json;
  hold(record, "POST /oauth/revoke", await signIn.post("/oauth/revoke", { token }));
  hold(record, "POST /oauth/token to refresh", await signIn.refresh(token));

  await request("POST /hooks", { event: "call", session: "s", agent: "builder" });
  await request("POST /hooks", { event: "edit", session: "s", key: "k", paths: [baton.path(".env")] });

  await (await baton.connect()).ok("list_files");
  for (const line of (await request("GET /metrics")).text.trim().split("\n")) {
    const [, name, labels = ""] = /^(# TYPE .*|\w+)(?:\{(.*)\})?/.exec(line) ?? [];
    // Queries name buckets and outcomes, so the values of labels are held too, but for the release's own version.
    if (name)
      record.value(
        `metric ${name}`,
        labels
          .replace(/version=".*"/, "version")
          .replaceAll('"', "")
          .split(","),
      );
  }
}

export async function dashboard(record: Recorder) {
  const { baton, client } = await startInRepository({ files: { "old/a.txt": "a\n", "old/b.txt": "b\n" } });
  const request = requesting(record, baton);
  const view = async (name: string) => (await request(`GET /dashboard/api/${name}`)).json;
  const act = (name: string, body: object) => request(`POST /dashboard/api/actions/${name}`, body);

  await request("GET /dashboard", undefined, ANONYMOUS);
  await request("GET /dashboard/api/pulse", undefined, ANONYMOUS);
  const { headers, json } = await request("POST /dashboard/api/sign-in", { token: OWNER_TOKEN }, ANONYMOUS);
  const browser = { authorization: undefined, cookie: headers["set-cookie"][0].split(";")[0], "x-baton-key": json.key };
  await baton.token({ name: "guest", paths: ["docs/**"] });
  await new SignIn(baton).complete();

  await act("update_plan", { goal: "Ship", tasks: [{ title: "Build" }], directives: "Go", handoffTo: "builder" });
  await client.ok("record_decision", { title: "Text", context: "It is simple", decision: "Use text" });
  await client.ok("claim_task");
  await client.ok("write_file", { path: "new.txt", content: "new\n" });
  await client.ok("checkpoint", { summary: "Begun", phase: "Building" });
  await client.fails("str_replace", { path: "new.txt", old_str: "old", new_str: "" });
  const { changeId } = await client.ok("delete_file", { path: "old", confirm: true });

  const views = [
    "pulse",
    "board",
    "board?filter=Build&limit=1",
    "task?id=T1",
    "task?id=T9",
    "space",
    "figures?hours=1",
  ];
  const lists = [
    "changes",
    "changes?path=old&by=builder&deleted=true&before=1000",
    `change?id=${changeId}&file=0&character=0`,
  ];
  for (const name of [
    ...views,
    ...lists,
    "calls",
    "calls?agent=builder&tool=write_file&outcome=ok&before=9007199254740991",
  ])
    await view(name);
  const { sessions, browsers } = await view("access");

  await act("git_diff", { taskId: "T1" });
  await client.ok("ask", { question: "Which?", options: ["This"] });
  for (const name of ["question?id=Q1", "checkpoint?id=CP-001", "run?id=1"]) await view(name);
  await act("stop_run", { id: 1 });
  await act("update_plan", { answers: [{ id: "Q1", text: "This" }] });
  await act("undo", { changeId });
  await act("claim_task", { taskId: "T1", release: true, takeOver: true });
  await client.ok("write_file", { path: "stray.txt", content: "stray\n", agent: "stray" });
  const { digest } = (await act("preview_undo_by", { by: "stray", since: "1h" })).json;
  await act("undo_by", { by: "stray", since: "1h", expected: digest });
  await act("free_claim", { taskId: "T1", holder: "builder" });
  await view("connect");
  await act("pair", {});
  await act("create_token", { name: "script", role: "reader", paths: ["docs/**"], expires: "1d" });
  await act("free_task", { taskId: "T1", unassign: true, seen: {} });
  await act("take_back", { taskId: "T1", dryRun: true });
  await act("purge", { path: "new.txt" });
  await act("pause", { paused: true });
  expect((await request("GET /dashboard/api/pulse", undefined, { headers: browser })).status).toBe(200);
  await record.calling(client).fails("FORBIDDEN", "write_file", { path: "new.txt", content: "" });
  await act("pause", { paused: false });
  await act("revoke", { name: "guest" });
  await act("end_session", { id: sessions.items[0].id });
  await act("sign_out", { id: browsers[0].id });
  baton.write({ "PLAN_LOG.md": `${baton.read("PLAN_LOG.md")}\n<<<<<<< ours\n` });
  await view("board");
}
