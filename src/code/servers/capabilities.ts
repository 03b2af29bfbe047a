import { type ClientCapabilities, DiagnosticTag, SymbolKind } from "vscode-languageserver-protocol";

const tagSupport = { valueSet: [DiagnosticTag.Unnecessary] };

/** What Baton tells a server that it understands. Positions are in UTF-16 units, the protocol's default. */
export function clientCapabilities(publishes: boolean): ClientCapabilities {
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
        codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix", "source.organizeImports"] } },
        dataSupport: true,
        resolveSupport: { properties: ["edit"] },
      },
      // Pyright answers requests for problems only to a client that lets it register them.
      diagnostic: { dynamicRegistration: true, tagSupport },
      ...(publishes && { publishDiagnostics: { tagSupport } }),
    },
  };
}
