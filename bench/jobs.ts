import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "./clients/client.js";
import type { Job } from "./race.js";
import { editable, KB, revisionLine, sourceCode } from "./samples/text.js";

/** It has more than one page of matches in the tree. */
export const QUERY = "createContext";

export type AddFile = (name: string, content: string | Buffer) => string;

/** Reads a 4 KB file of its own. */
export function reading(client: Client, add: AddFile, name: string, tool = "read_file"): Job {
  const text = sourceCode(name, 4 * KB);
  const path = add(`${name}.ts`, text);
  return async () => assert.equal((await client.call(tool, { path })).content, text);
}

/** A file in which one client changes one line again and again. An edit that was lost makes the next one fail. */
export class EditedFile {
  readonly path: string;
  revision = 0;

  constructor(
    add: AddFile,
    private readonly name: string,
    private readonly bytes = 4 * KB,
  ) {
    this.path = add(name, editable(name, bytes));
  }

  async editWithBaton(client: Client, more: object = {}): Promise<void> {
    const [before, after] = [revisionLine(this.revision), revisionLine(this.revision + 1)];
    const args = { path: this.path, old_str: before, new_str: after, ...more };
    const { changeId, diff } = await client.call<{ changeId?: string; diff: string }>("str_replace", args);
    assert.ok(changeId && diff.includes(`+${after}`), diff);
    this.revision++;
  }

  async editWithPeer(client: Client): Promise<void> {
    const [oldText, newText] = [revisionLine(this.revision), revisionLine(this.revision + 1)];
    const args = { path: this.path, edits: [{ oldText, newText }] };
    const { content } = await client.call<{ content: string }>("edit_file", args);
    assert.ok(content.includes(`+${newText}`), content);
    this.revision++;
  }

  checkOnDisk(root: string): void {
    const isRight = readFileSync(join(root, this.path), "utf8") === editable(this.name, this.bytes, this.revision);
    assert.ok(isRight, `${this.path} is not as its last edit left it`);
  }
}
