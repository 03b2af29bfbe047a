import type { Range, TextEdit, WorkspaceEdit } from "vscode-languageserver-protocol";
import { addTo } from "../../../base/collections.js";
import type { CodeSession } from "../servers/session.js";
import type { SourceFile } from "../sources/source.js";
import { comparePositions } from "../symbols/declarations.js";
import { type DocumentChange, operationsOf } from "./refactoring.js";

const overlap = (a: Range, b: Range): boolean =>
  comparePositions(a.start, b.end) <= 0 && comparePositions(b.start, a.end) <= 0;

/** Gathers the edits of one rename from several answers, which all refer to the files as they are. */
export class RenameEdits {
  private readonly texts = new Map<string, TextEdit[]>();
  private readonly fileOperations: DocumentChange[] = [];

  constructor(private readonly session: CodeSession) {}

  get isEmpty(): boolean {
    return this.texts.size === 0;
  }

  covers({ uri }: Pick<SourceFile, "uri">, range: Range): boolean {
    return this.texts.get(uri)?.some((edit) => overlap(edit.range, range)) ?? false;
  }

  /** Does nothing where an earlier edit covers the place. */
  replace(source: SourceFile, range: Range, newText: string): void {
    if (!this.covers(source, range)) addTo(this.texts, source.uri, { range, newText });
  }

  move(oldUri: string, newUri: string): void {
    this.fileOperations.push({ kind: "rename", oldUri, newUri });
  }

  /** Takes a server's answer, without the places that an earlier one covers. */
  async add(answer: WorkspaceEdit): Promise<void> {
    const fresh: [uri: string, edit: TextEdit][] = [];
    /** Edits that follow a move name the file's new place. */
    const origins = new Map<string, string>();
    for (const operation of operationsOf(answer)) {
      if ("textDocument" in operation) {
        const given = origins.get(operation.textDocument.uri) ?? operation.textDocument.uri;
        const uri = (await this.session.sourceAt(given))?.uri ?? given;
        for (const edit of operation.edits) {
          if ("newText" in edit && !this.covers({ uri }, edit.range)) fresh.push([uri, edit]);
        }
      } else {
        if (operation.kind === "rename") origins.set(operation.newUri, operation.oldUri);
        this.fileOperations.push(operation);
      }
    }
    for (const [uri, edit] of fresh) addTo(this.texts, uri, edit);
  }

  toWorkspaceEdit(): WorkspaceEdit {
    const texts = [...this.texts].map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
    return { documentChanges: [...texts, ...this.fileOperations] };
  }
}
