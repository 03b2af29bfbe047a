import {
  type ClientCapabilities,
  DiagnosticTag,
  SymbolKind,
  type TextDocumentClientCapabilities,
} from "vscode-languageserver-protocol";

const tagSupport = { valueSet: [DiagnosticTag.Unnecessary] };

/** Asks a server to push diagnostics. Left out where Baton pulls them, to spare the server that work. */
export const PUBLISHED_PROBLEMS: TextDocumentClientCapabilities = { publishDiagnostics: { tagSupport } };

/** What Baton tells a server that it understands. Positions are in UTF-16 units, the protocol's default. */
export function clientCapabilities(more: TextDocumentClientCapabilities = {}): ClientCapabilities {
  return {
    window: { workDoneProgress: true },
    workspace: {
      applyEdit: true,
      configuration: true,
      workspaceFolders: true,
      workspaceEdit: { documentChanges: true, resourceOperations: ["create", "rename", "delete"] },
      didChangeWatchedFiles: { dynamicRegistration: true },
      executeCommand: {},
      symbol: {},
    },
    textDocument: {
      synchronization: {},
      definition: {},
      references: {},
      implementation: {},
      documentHighlight: {},
      callHierarchy: {},
      typeHierarchy: {},
      formatting: {},
      rename: {},
      hover: { contentFormat: ["markdown"] },
      documentSymbol: { hierarchicalDocumentSymbolSupport: true, symbolKind: { valueSet: Object.values(SymbolKind) } },
      codeAction: {
        codeActionLiteralSupport: {
          codeActionKind: { valueSet: ["quickfix", "quickassist", "refactor", "source.organizeImports"] },
        },
        dataSupport: true,
        resolveSupport: { properties: ["edit"] },
      },
      diagnostic: { tagSupport },
      ...more,
    },
  };
}
