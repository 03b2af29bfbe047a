import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as lsp from "vscode-languageserver-protocol/node";
import type { Program } from "../../../base/process/start-program.js";
import { endsWithin, unlessAborted } from "../../../base/waiting.js";
import type { ServerLaunch } from "../languages/language.js";
import { clientCapabilities } from "./capabilities.js";
import { OpenDocuments } from "./documents.js";

const SHUTDOWN_MS = 10_000;
const KEPT_ERROR_OUTPUT = 2_000;

/** The server's process ended. */
export class ServerGone extends Error {}

/** The canonical form of a file URI. Servers differ in what they escape. */
function normalUri(uri: string): string {
  try {
    return pathToFileURL(fileURLToPath(uri)).href;
  } catch {
    return uri;
  }
}

/** The Language Server Protocol, spoken to one process. */
export class LspConnection {
  readonly documents = new OpenDocuments((method, params) => this.notify(method, params));
  /** The latest diagnostics that the server pushed, by URI. Files with none are left out. */
  readonly published = new Map<string, lsp.Diagnostic[]>();
  /** What the server says it is busy with. */
  readonly progress = new Map<string | number, string>();
  capabilities: lsp.ServerCapabilities = {};
  errorOutput = "";
  private readonly rpc: lsp.MessageConnection;
  private readonly ended = new AbortController();
  private readonly awaited = new Map<string, () => void>();
  private offeredEdits: lsp.WorkspaceEdit[] | undefined;

  constructor(
    private readonly program: Program,
    private readonly launch: ServerLaunch,
  ) {
    const { stdin, stdout, stderr } = program.child;
    this.rpc = lsp.createMessageConnection(new lsp.StreamMessageReader(stdout), new lsp.StreamMessageWriter(stdin));
    stderr.setEncoding("utf8").on("data", (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(-KEPT_ERROR_OUTPUT);
    });
    const end = (): void => {
      this.ended.abort(new ServerGone("its process ended"));
      this.rpc.dispose();
    };
    this.rpc.onClose(end);
    program.exited.then(end, end);
    this.serveRequests();
    this.rpc.listen();
  }

  get isAlive(): boolean {
    return !this.ended.signal.aborted;
  }

  async initialize(folder: string): Promise<void> {
    const uri = pathToFileURL(folder).href;
    const { capabilities } = await this.request<lsp.InitializeResult>("initialize", {
      // A server ends when it cannot see this process, as it could not from the sandbox.
      processId: null,
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(folder) }],
      capabilities: clientCapabilities(this.launch.capabilities),
      initializationOptions: this.launch.initializationOptions,
    });
    this.capabilities = capabilities;
    this.notify("initialized", {});
    this.notify("workspace/didChangeConfiguration", { settings: this.launch.settings });
  }

  async request<Result>(method: string, params: unknown, signal?: AbortSignal): Promise<Result> {
    const cancellation = new lsp.CancellationTokenSource();
    try {
      signal?.throwIfAborted();
      return await this.whileAlive(
        unlessAborted(this.rpc.sendRequest<Result>(method, params, cancellation.token), signal),
      );
    } catch (error) {
      this.ended.signal.throwIfAborted();
      if (signal?.aborted) cancellation.cancel();
      const isUnsent = error instanceof lsp.ResponseError && error.code === lsp.ErrorCodes.MessageWriteError;
      throw isUnsent ? new ServerGone("it stopped reading") : error;
    }
  }

  execute<Result>(command: string, args: readonly unknown[], signal?: AbortSignal): Promise<Result> {
    return this.request("workspace/executeCommand", { command, arguments: args }, signal);
  }

  /** Runs a command, and gives the edits that it asks Baton to make or that it returns. None is made here. */
  async editsOf(command: string, args: readonly unknown[], signal: AbortSignal): Promise<lsp.WorkspaceEdit[]> {
    const edits: lsp.WorkspaceEdit[] = (this.offeredEdits = []);
    try {
      const result = await this.execute<unknown>(command, args, signal);
      return edits.length === 0 && lsp.WorkspaceEdit.is(result) ? [result] : edits;
    } finally {
      this.offeredEdits = undefined;
    }
  }

  notify(method: string, params: object): void {
    // When this fails the server is gone, which the next request reports.
    if (this.isAlive) this.rpc.sendNotification(method, params).catch(() => {});
  }

  listen<Params>(method: string, handler: (params: Params) => void): void {
    this.rpc.onNotification(method, handler);
  }

  /** Waits for something that can happen only while the server lives. */
  whileAlive<T>(work: Promise<T>): Promise<T> {
    return unlessAborted(work, this.ended.signal);
  }

  nextPublication(uri: string): Promise<void> {
    return this.whileAlive(new Promise((resolve) => this.awaited.set(uri, resolve)));
  }

  /** Says whether the server shut down cleanly, and so saved its data. */
  async close(): Promise<boolean> {
    const leave = async (): Promise<void> => {
      await this.whileAlive(this.rpc.sendRequest("shutdown"));
      await this.rpc.sendNotification("exit");
      await this.program.exited;
    };
    let isOrderly = false;
    if (this.isAlive)
      await endsWithin(
        leave().then(() => (isOrderly = true)),
        SHUTDOWN_MS,
      );
    await this.kill();
    return isOrderly;
  }

  kill(): Promise<void> {
    return this.program.stop(0);
  }

  private serveRequests(): void {
    this.rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) =>
      items.map(({ section }) => sectionOf(this.launch.settings, section)),
    );
    this.rpc.onRequest("workspace/applyEdit", ({ edit }: lsp.ApplyWorkspaceEditParams) => {
      this.offeredEdits?.push(edit);
      return { applied: this.offeredEdits !== undefined };
    });
    // Other requests register something or offer a choice, and null is a valid answer to each.
    this.rpc.onRequest(() => null);
    this.listen<lsp.PublishDiagnosticsParams>("textDocument/publishDiagnostics", (params) => {
      const uri = normalUri(params.uri);
      if (params.diagnostics.length > 0) this.published.set(uri, params.diagnostics);
      else this.published.delete(uri);
      this.awaited.get(uri)?.();
      this.awaited.delete(uri);
    });
    this.rpc.onUnhandledProgress(({ token, value }) => {
      const { kind, title, message } = value as { kind: string; title?: string; message?: string };
      if (kind === "end") this.progress.delete(token);
      else if (message ?? title) this.progress.set(token, message ?? title ?? "");
    });
  }
}

function sectionOf(settings: object, section = ""): unknown {
  const keys = section.split(".").filter((key) => key !== "");
  return keys.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], settings) ?? null;
}
