// `baton hook`: passes one event of a client to the server, and its answer back. Only a guard's verdict blocks the client.
import { request } from "node:http";
import type { HookReply } from "../../server/http/hooks.js";
import { type HookDialect, DIALECTS, type Fields, textIn } from "./dialects.js";
import { isFirstNotice, type Link, NOT_RUNNING, readLink, readServerFile, tokenRefused } from "./link.js";

/** A server that has not begun to read by then is suspended, as by Ctrl-Z. */
const CONTINUE_MS = 3_000;
const ANSWER_MS = 55_000;
/** For the time from a tool's end to this process's start, and for the coarsest clock of a disk. */
const SLACK_MS = 3_000;

interface Exchange {
  readonly event: object;
  /** What the client is to get for the server's reply. */
  readonly output: (reply: HookReply) => object | undefined;
}

export async function runHook(link: Link): Promise<void> {
  try {
    const dialect = Object.hasOwn(DIALECTS, link.client) ? DIALECTS[link.client] : undefined;
    if (dialect === undefined) throw new Error(`Name a client that has hooks: ${Object.keys(DIALECTS).join(", ")}.`);
    const input = await readInput();
    const session = textIn(input, "session_id");
    const exchange = exchangeFor(dialect, input);
    const output = await (exchange &&
      post(link, { ...exchange.event, session }).then(exchange.output, notice(link, session)));
    if (output !== undefined) process.stdout.write(JSON.stringify(output));
  } catch (error) {
    process.stderr.write(`baton hook: ${(error as Error).message}\n`);
    // To these clients 2 is a refusal, and 1 a hook that failed.
    process.exitCode = 1;
  }
}

function fieldsOf(value: unknown, what: string): Fields {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Fields;
  throw new Error(`${what} is not a JSON object.`);
}

async function readInput(): Promise<Fields> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk as Buffer);
  try {
    return fieldsOf(JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))), "");
  } catch {
    throw new Error("The hook's input is not a JSON object. A client sends it on standard input.");
  }
}

/** Undefined for an event or a tool that does not concern Baton. */
function exchangeFor(dialect: HookDialect, input: Fields): Exchange | undefined {
  const hookEventName = textIn(input, "hook_event_name");
  const specific = (fields: object | undefined): object | undefined =>
    fields && { hookSpecificOutput: { hookEventName, ...fields } };
  if (dialect.idle.includes(hookEventName)) return { event: { event: "idle" }, output: () => undefined };
  const isBefore = hookEventName === dialect.before;
  if (!isBefore && !dialect.after.includes(hookEventName)) return undefined;

  const tool = textIn(input, "tool_name");
  const args = fieldsOf(input.tool_input, "tool_input");
  if (isBefore && tool.startsWith(dialect.prefix)) {
    const event = { event: "call", agent: typeof args.agent === "string" ? args.agent : undefined };
    return { event, output: ({ agent }) => specific(dialect.rewrite({ ...args, agent })) };
  }
  const target = Object.hasOwn(dialect.tools, tool) ? dialect.tools[tool]?.(args, textIn(input, "cwd")) : undefined;
  if (target === undefined || (target.event === "edit" && target.paths.length === 0)) return undefined;
  // Codex announces a patch within a command as both, and ends only the patch. Gemini CLI gives its calls no id.
  const id = input.parent_tool_use_id ?? input.tool_use_id;
  const key = JSON.stringify(id ?? [target, args.command]);
  if (isBefore) {
    const [path] = target.event === "edit" ? target.paths : [];
    const name = dialect.pinned;
    const pinned = name && path && args[name] !== path ? dialect.rewrite({ ...args, [name]: path }) : undefined;
    return {
      event: { ...target, key },
      output: ({ refusal }) => (refusal ? dialect.refuse(refusal) : specific(pinned)),
    };
  }
  const since =
    typeof input.duration_ms === "number" ? performance.timeOrigin - input.duration_ms - SLACK_MS : undefined;
  return {
    event: { event: "done", key, since },
    output: ({ notes = [] }) =>
      specific(notes.length === 0 ? undefined : { additionalContext: `Baton: ${notes.join(" ")}` }),
  };
}

/** Rejects with a sentence for the user. */
function post(link: Link, event: object): Promise<HookReply> {
  return new Promise((resolve, reject) => {
    const { origin, authorization } = readLink(link);
    const body = Buffer.from(JSON.stringify({ ...event, project: readServerFile(link).project }));
    const headers = {
      authorization,
      expect: "100-continue",
      "content-type": "application/json",
      "content-length": body.length,
    };
    const outgoing = request(
      `${origin}/hooks`,
      { method: "POST", headers, agent: false, timeout: CONTINUE_MS },
      (response) => {
        const chunks: Buffer[] = [];
        response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", () => reject(new Error(NOT_RUNNING)));
        response.on("end", () => resolve(replyOf(link, response.statusCode, Buffer.concat(chunks).toString())));
      },
    );
    outgoing.on("continue", () => outgoing.setTimeout(ANSWER_MS));
    outgoing.on("timeout", () => {
      reject(new Error("Baton does not answer."));
      outgoing.destroy();
    });
    outgoing.on("error", () => reject(new Error(NOT_RUNNING))).end(body);
  });
}

async function replyOf(link: Link, status: number | undefined, text: string): Promise<HookReply> {
  // Wrong tokens get 429 once there have been many.
  if (status === 401 || (status === 429 && text.includes("wrong tokens"))) throw new Error(tokenRefused(link));
  let body: HookReply & { error?: { message?: string } };
  try {
    body = fieldsOf(JSON.parse(text), "");
  } catch {
    throw new Error(NOT_RUNNING);
  }
  if (status === 200) return body;
  throw new Error(`Baton's hook failed. ${body.error?.message ?? `Its status was ${status}.`}`);
}

/** Shows the user each problem once in a session. */
function notice(link: Link, session: string): (error: Error) => object | undefined {
  return ({ message }) =>
    isFirstNotice(link, `${session} ${message}`)
      ? {
          systemMessage: `${message} While that lasts, this client's edits are neither checked against claims nor recorded for undo.`,
        }
      : undefined;
}
