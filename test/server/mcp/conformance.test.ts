import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { expect, test } from "vitest";
import { spawnBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";
import { OWNER_TOKEN } from "../../support/site.js";

/** Scenarios that call the suite's own fixture tools, prompts or resources, which a real server does not have. */
const NEEDS_FIXTURES = new RegExp(
  [
    "^tools-call-",
    "^elicitation-",
    "^prompts-get-",
    "^resources-(read|templates-read)",
    "^json-schema-2020-12$",
    "^http-custom-header-server-validation$",
    "^input-required-result-(basic|request-state|multi|non-tool|result-type|tampered|capability)",
  ].join("|"),
);
/** Scenarios for optional capabilities that Baton does not declare. */
const NOT_DECLARED = /^(logging-|completion-|tasks-|resources-(un)?subscribe$)/;

const SHARED = [
  "tools-list",
  "prompts-list",
  "resources-list",
  "dns-rebinding-protection",
  "server-sse-multiple-streams",
];
const MUST_RUN = {
  "2025-11-25": [...SHARED, "server-initialize", "ping", "server-session-lifecycle"],
  "2026-07-28": [...SHARED, "server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found"],
};

/** The suite cannot send a token, so this adds one and changes nothing else. */
async function withToken(url: string) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${OWNER_TOKEN}` };
    const forwarded = request(url, { method: incoming.method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => outgoing.writableEnded || forwarded.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as any).port}/mcp`;
}

test.for(Object.entries(MUST_RUN))("every official scenario of %s that applies passes", async ([version, names], t) => {
  const { NODE_22, MCP_CONFORMANCE } = process.env;
  if (!NODE_22 || !MCP_CONFORMANCE) return t.skip("needs NODE_22 and MCP_CONFORMANCE, which .ci/run sets");
  const url = await withToken((await spawnBaton()).url);
  const results = temporaryFolder();
  const args = [MCP_CONFORMANCE, "server", "--url", url, "--requirements", version, "-o", results.root];
  await once(spawn(NODE_22, args, { stdio: "ignore", cwd: results.root }), "exit");

  const applying = readdirSync(results.root)
    .map((folder) => ({ folder, name: /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)![1]! }))
    .filter(({ name }) => !NEEDS_FIXTURES.test(name) && !NOT_DECLARED.test(name));
  const failures = applying.flatMap(({ folder, name }) =>
    JSON.parse(results.read(`${folder}/checks.json`))
      .filter((check: any) => check.status === "FAILURE" && !check.errorMessage?.includes("diagnostic tool 'test_"))
      .map((check: any) => `${name}: ${check.id}: ${check.errorMessage}`),
  );
  expect(applying.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
  expect(failures).toEqual([]);
});
