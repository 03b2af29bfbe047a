import { sep } from "node:path";

const MOST_CHARACTERS = 256 * 1024;
const NEXT_MESSAGE = /(?<=\n)(?=rg: )/;
const FILE_COMPLAINT = /^rg: \.[\\/](.*?): .*$/gm;
const BINARY_FILE = /^rg: DEBUG\|grep_printer.*?: ignoring \.[\\/](.*): found binary data at offset \d+\s*$/s;

const withSlashes = (name: string): string => name.replaceAll(sep, "/");

/** What ripgrep writes to its standard error. Names are relative to the folder in which it ran. */
export class Messages {
  /** All but the lines of `--debug`. */
  complaints = "";
  /** The files that it left at a NUL byte. It names them only under `--debug`. */
  readonly binary: string[] = [];
  private unfinished = "";

  get unreadable(): string[] {
    return Array.from(this.complaints.matchAll(FILE_COMPLAINT), ([, name = ""]) => withSlashes(name));
  }

  add(text: string): void {
    const messages = (this.unfinished + text).split(NEXT_MESSAGE);
    this.unfinished = messages.pop() ?? "";
    for (const message of messages) this.take(message);
  }

  end(): void {
    this.take(this.unfinished);
  }

  private take(message: string): void {
    const name = BINARY_FILE.exec(message)?.[1];
    if (name !== undefined) this.binary.push(withSlashes(name));
    else if (!message.startsWith("rg: DEBUG|") && this.complaints.length < MOST_CHARACTERS) this.complaints += message;
  }
}
