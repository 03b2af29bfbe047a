// A language server that is for ever indexing, says nothing of a file that holds "slow", and runs a line as its build.
const { execSync } = require("node:child_process");

if (process.argv[2]) execSync(process.argv[2]);

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function receive({ id, method, params }) {
  if (method === "exit") process.exit();
  if (method === "initialize") {
    send({ method: "$/progress", params: { token: 1, value: { kind: "begin", title: "Reading packages" } } });
  }
  if (id !== undefined) send({ id, result: method === "initialize" ? { capabilities: {} } : null });
  if (method === "textDocument/didOpen" && !params.textDocument.text.includes("slow")) {
    send({ method: "textDocument/publishDiagnostics", params: { uri: params.textDocument.uri, diagnostics: [] } });
  }
}

let pending = "";
process.stdin.setEncoding("latin1").on("data", (chunk) => {
  pending += chunk;
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(pending));) {
    const end = header[0].length + Number(header[1]);
    if (pending.length < end) return;
    receive(JSON.parse(pending.slice(header[0].length, end)));
    pending = pending.slice(end);
  }
});
