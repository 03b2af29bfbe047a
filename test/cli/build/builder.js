// A builder for `--command`. It runs the script that its task has as details, in place of a model's moves.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { request } from "node:http";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { runInThisContext } from "node:vm";

const { BATON_URL, BATON_TOKEN, BATON_TASK: task, NOTES } = process.env;
const prompt = await text(process.stdin);

/** Gives the structured result, which for a refusal has `error`. */
async function call(name, args = {}) {
  // Loading `fetch` would take longer than all else that a builder does.
  const sent = request(BATON_URL, {
    method: "POST",
    agent: false,
    headers: {
      authorization: `Bearer ${BATON_TOKEN}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
  });
  sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }));
  const [response] = await once(sent, "response");
  return (await json(response)).result?.structuredContent ?? { error: { code: response.statusCode } };
}

async function finish(status = "done") {
  const result = await call("checkpoint", { summary: `Build ${task}`, status });
  return result.error?.code === "TIMEOUT" ? finish(status) : result;
}

/** Leaves something for the test, as a line of JSON. */
const note = (value) => fs.appendFileSync(`${NOTES}/${task}`, `${JSON.stringify(value)}\n`);
const turn = fs.existsSync(`${NOTES}/${task}`) ? fs.readFileSync(`${NOTES}/${task}`, "utf8").split("\n").length : 1;
note({ prompt, pid: process.pid, token: BATON_TOKEN, folder: process.cwd() });

const write = (path = `${task}.txt`, content = task) => fs.writeFileSync(path, content);
const hang = () => sleep(600_000);
const helpers = { call, finish, note, write, hang, sleep, spawn, fs, prompt, task, turn };
const script = /^Details: (?:Imported.*? )?(.*)$/m.exec(prompt)?.[1] ?? "write(); await finish()";
await runInThisContext(`async ({ ${Object.keys(helpers).join(", ")} }) => { ${script} }`)(helpers);
