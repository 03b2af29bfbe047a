import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type Diagnostic,
  DiagnosticSeverity,
  DiagnosticTag,
  DocumentHighlightKind,
  FileChangeType,
  type Range,
} from "vscode-languageserver-protocol";
import type { CodeSettings } from "../parts.js";
import type { LspConnection } from "../servers/connection.js";
import type { Dialect, ServerLanguage } from "./language.js";
import { findModules, foldersOf } from "./node-package.js";

const SERVER = "typescript-language-server/lib/cli.mjs";
const COMPILER = "typescript/lib/tsserver.js";
const PROJECT_FILE = /(^|\/)[jt]sconfig[^/]*\.json$/;
const CHECKS = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync", "suggestionDiagnosticsSync"];

const KEYWORD =
  /^(break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|export|extends|false|finally|for|function|if|import|in|instanceof|new|null|return|super|switch|this|throw|true|try|typeof|var|void|while|with)$/;

/** The compiler counts from 1. */
interface CompilerSpan {
  readonly start: { readonly line: number; readonly offset: number };
  readonly end: { readonly line: number; readonly offset: number };
}

interface CompilerHighlights {
  readonly highlightSpans: readonly (CompilerSpan & { readonly kind: string })[];
}

interface CompilerDiagnostic extends CompilerSpan {
  readonly text: string;
  readonly code: number;
  readonly category: string;
  readonly reportsUnnecessary?: boolean;
}

export function typescript({ config, hostEnvironment: environment }: CodeSettings): ServerLanguage {
  return {
    name: "typescript",
    extensions: {
      ".ts": "typescript",
      ".mts": "typescript",
      ".cts": "typescript",
      ".tsx": "typescriptreact",
      ".js": "javascript",
      ".mjs": "javascript",
      ".cjs": "javascript",
      ".jsx": "javascriptreact",
    },
    install: "baton setup typescript",
    lineBreak: /\r\n|[\n\r\u2028\u2029]/g,
    isBuildFile: (path) => PROJECT_FILE.test(path) || /(^|\/)package\.json$/.test(path),
    isReserved: (name, isMember) => !isMember && KEYWORD.test(name),
    async find() {
      const { home } = config.languageServers.typescript;
      const modules = await findModules([SERVER, COMPILER], {
        home,
        program: "typescript-language-server",
        environment,
      });
      if (modules === undefined) return undefined;
      return {
        location: join(modules, SERVER),
        launch: async ({ root, files }) => ({
          command: process.execPath,
          args: [join(modules, SERVER), "--stdio"],
          readable: [modules],
          initializationOptions: {
            disableAutomaticTypingAcquisition: true,
            // The default is the project's own compiler, which is the project's code. The second, syntax-only server
            // gives partial answers while a project loads.
            tsserver: { path: join(modules, COMPILER), useSyntaxServer: "never" },
          },
          settings: {},
          attach: (connection) => dialect(connection, foldersOf(root, files, PROJECT_FILE)),
        }),
      };
    },
  };
}

function dialect(connection: LspConnection, projects: string[]): Dialect {
  const ask = <Body>(name: string, args: object, signal?: AbortSignal): Promise<{ body?: Body } | null> =>
    connection.execute("typescript.tsserverRequest", [name, args], signal);
  return {
    loadsOnOpen: true,
    staysInProject: true,
    projects: async () => projects,
    organizeImports: (uri) => ({ command: "_typescript.organizeImports", args: [fileURLToPath(uri), { mode: "All" }] }),
    async highlights(uri, { line, character }, signal) {
      const place = { file: uri, line: line + 1, offset: character + 1, filesToSearch: [fileURLToPath(uri)] };
      const answer = await ask<CompilerHighlights[]>("documentHighlights", place, signal);
      return (answer?.body ?? [])
        .flatMap(({ highlightSpans }) => highlightSpans)
        .map((span) => ({
          range: toRange(span),
          kind: span.kind === "reference" ? DocumentHighlightKind.Read : DocumentHighlightKind.Write,
        }));
    },
    async awaitChanges(changes) {
      // The compiler watches the disk itself, and may not have noticed yet. An open file has been sent in full.
      const isKnown = changes.every(
        ({ type, uri }) => type === FileChangeType.Changed && connection.documents.has(uri),
      );
      if (!isKnown) await ask("reloadProjects", {});
    },
    async diagnose(uri, signal) {
      const answers = await Promise.all(CHECKS.map((check) => ask<CompilerDiagnostic[]>(check, { file: uri }, signal)));
      return answers.flatMap((answer) => answer?.body ?? []).map(toDiagnostic);
    },
  };
}

function toRange({ start, end }: CompilerSpan): Range {
  return {
    start: { line: start.line - 1, character: start.offset - 1 },
    end: { line: end.line - 1, character: end.offset - 1 },
  };
}

function toDiagnostic({ text, code, category, reportsUnnecessary, ...span }: CompilerDiagnostic): Diagnostic {
  const severities: Record<string, DiagnosticSeverity> = {
    error: DiagnosticSeverity.Error,
    warning: DiagnosticSeverity.Warning,
  };
  return {
    range: toRange(span),
    message: text,
    code,
    source: "typescript",
    severity: severities[category] ?? DiagnosticSeverity.Hint,
    tags: reportsUnnecessary ? [DiagnosticTag.Unnecessary] : [],
  };
}
