/** The files that a server has open, whose text it takes from Baton and not from the disk. */
export class OpenDocuments {
  /** The least recently used first. */
  private readonly texts = new Map<string, string>();
  private version = 0;

  constructor(private readonly notify: (method: string, params: object) => void) {}

  has(uri: string): boolean {
    return this.texts.has(uri);
  }

  get uris(): string[] {
    return [...this.texts.keys()];
  }

  /** Opens a file, or replaces its text. */
  show(uri: string, languageId: string, text: string): void {
    const known = this.texts.get(uri);
    this.texts.delete(uri);
    this.texts.set(uri, text);
    if (known === text) return;
    const version = ++this.version;
    if (known === undefined) {
      this.notify("textDocument/didOpen", { textDocument: { uri, languageId, version, text } });
    } else {
      this.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    }
  }

  close(uri: string): void {
    if (this.texts.delete(uri)) this.notify("textDocument/didClose", { textDocument: { uri } });
  }

  /** Closes all but the most recently used. */
  keep(most: number): void {
    for (const uri of this.uris.slice(0, Math.max(0, this.texts.size - most))) this.close(uri);
  }
}
