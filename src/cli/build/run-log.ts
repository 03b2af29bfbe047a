import { writeFile } from "node:fs/promises";
import { LIMITS } from "../../base/limits.js";

const CUT = "[The start of this log was dropped.]\n";
const END_LINES = 20;
const END_CHARACTERS = 2_000;

/** What a run has printed, without its token. It is gathered in memory, so a flood of output costs few writes. */
export class RunLog {
  private text = "";
  private saved = 0;

  constructor(
    private readonly path: string,
    private readonly secret: string,
  ) {}

  withoutToken(text: string): string {
    return text.replaceAll(this.secret, "[token]");
  }

  add(line: string): void {
    this.text += `${this.withoutToken(line)}\n`;
    if (this.text.length <= LIMITS.runLogCharacters) return;
    this.text = CUT + this.text.slice(-LIMITS.runLogCharacters / 2);
    this.saved = 0;
  }

  /** A log that cannot be written must not end its run. */
  async save(): Promise<void> {
    const { text, saved } = this;
    if (saved === text.length) return;
    this.saved = text.length;
    await writeFile(this.path, text.slice(saved), { flag: saved === 0 ? "w" : "a", mode: 0o600 }).catch(() => {
      this.saved = 0;
    });
  }

  get end(): string {
    return this.text.slice(-END_CHARACTERS).trimEnd().split("\n").slice(-END_LINES).join("\n");
  }
}
