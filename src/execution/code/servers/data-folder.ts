import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { isLiving } from "../../../base/process/start-program.js";
import { systemCode } from "../../../base/system-errors.js";
import type { Fingerprints } from "./fingerprints.js";

const RECORD = z.object({ setup: z.string(), files: z.array(z.tuple([z.string(), z.string()])) });
/** The folders that any working copy of this process holds. A holder file names only the process, so it cannot tell. */
const heldHere = new Set<string>();

/**
 * One server's folder in the state folder. Several Baton processes may share that, and an index has one writer, so each
 * takes the first numbered folder that no living process holds.
 */
export class DataFolder {
  /** The server writes here, and the project's build may leave links. Open a file in it only with `openExactly`. */
  readonly data: string;
  readonly setup: string;
  private readonly record: string;

  private constructor(private readonly folder: string) {
    this.data = join(folder, "data");
    this.setup = join(folder, "setup");
    this.record = join(folder, "indexed.json");
  }

  static async acquire(stateFolder: string, language: string): Promise<DataFolder> {
    for (let number = 1; ; number++) {
      const folder = join(stateFolder, "code", `${language}-${number}`);
      await mkdir(folder, { recursive: true });
      if (await hold(folder)) return new DataFolder(folder);
    }
  }

  /** The files in the saved index, if the last run had this setup and shut down cleanly. Deletes the record. */
  async takeRecord(setup: string): Promise<Fingerprints | undefined> {
    const stored = await readFile(this.record, "utf8")
      .then((text) => RECORD.parse(JSON.parse(text)))
      .catch(() => undefined);
    await rm(this.record, { force: true });
    return stored?.setup === setup ? new Map(stored.files) : undefined;
  }

  keepRecord(setup: string, fingerprints: Fingerprints): Promise<void> {
    return writeFile(this.record, JSON.stringify({ setup, files: [...fingerprints] }));
  }

  async empty(): Promise<void> {
    for (const folder of [this.data, this.setup]) {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      await mkdir(folder);
    }
  }

  async release(): Promise<void> {
    await rm(join(this.folder, "holder"), { force: true });
    heldHere.delete(this.folder);
  }
}

async function hold(folder: string): Promise<boolean> {
  if (heldHere.has(folder)) return false;
  // Added before the first await, or another working copy would take the new holder file for a stale one.
  heldHere.add(folder);
  let isHeld = false;
  try {
    isHeld = await writeHolder(join(folder, "holder"));
    return isHeld;
  } finally {
    if (!isHeld) heldHere.delete(folder);
  }
}

/** False when another living process holds the folder. A file with this process's id is from an earlier process. */
async function writeHolder(file: string): Promise<boolean> {
  const holder = await readFile(file, "utf8").catch(() => undefined);
  if (holder !== undefined) {
    if (Number(holder) !== process.pid && isLiving(Number(holder))) return false;
    await rm(file, { force: true });
  }
  try {
    await writeFile(file, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (systemCode(error) === "EEXIST") return false;
    throw error;
  }
}
