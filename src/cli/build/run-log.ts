import { writeFile } from "node:fs/promises";
import { LIMITS } from "../../base/limits.js";
import type { Environment } from "../../base/process/environment.js";

const CUT = "[The start of this log was dropped.]\n";
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
const PASSWORD_IN_URL = /(?<=:\/\/[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)/g;
const SHORTEST_SECRET = 8;
const END_LINES = 20;
const END_CHARACTERS = 2_000;

/**
 * What a run has printed, without its token, its environment's secrets or the password of any URL. It is gathered in
 * memory, so a flood of output costs few writes.
 */
export class RunLog {
  private text = "";
  private saved = 0;

  private readonly secrets: readonly string[];

  constructor(
    private readonly path: string,
    environment: Environment,
  ) {
    this.secrets = Object.entries(environment).flatMap(([name, value = ""]) =>
      SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? value : [],
    );
  }

  masked(text: string): string {
    return [...this.secrets, PASSWORD_IN_URL].reduce<string>(
      (rest, secret) => rest.replaceAll(secret, "[secret]"),
      text,
    );
  }

  add(line: string): void {
    this.text += `${this.masked(line)}\n`;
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
