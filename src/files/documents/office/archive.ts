import { posix } from "node:path";
import { TextDecoder } from "node:util";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { BatonError, messageOf } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { formatBytes, showName } from "../../../base/wording.js";
import { damaged, encrypted, SPLIT_IT, unreadable } from "../formats.js";
import { elementParser, type Visitors } from "./xml.js";

export interface Relationship {
  readonly id: string;
  /** The last word of its type, such as `styles`. */
  readonly type: string;
  /** A part's name, or an address outside the file. */
  readonly target: string;
}

function decoderFor([first, second]: Buffer): TextDecoder {
  if (first === 0xff && second === 0xfe) return new TextDecoder("utf-16le");
  return new TextDecoder(first === 0xfe && second === 0xff ? "utf-16be" : "utf-8");
}

/** The zip of XML parts that a Word, Excel or PowerPoint file is. Parts are streamed, never held whole or written to disk. */
export class OfficeArchive {
  #unpackedBytes = 0;

  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: ReadonlyMap<string, Entry>,
  ) {}

  static async open(bytes: Buffer): Promise<OfficeArchive> {
    try {
      const zip = await fromBufferPromise(bytes, { lazyEntries: true, validateEntrySizes: true });
      const entries = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
      return new OfficeArchive(zip, entries);
    } catch {
      throw damaged("its zip archive is cut short or corrupt");
    }
  }

  /** The part that the file starts from, which must be of the expected program. */
  async mainPart(program: "Word" | "Excel" | "PowerPoint"): Promise<string> {
    const main = (await this.relationships("")).find(({ type }) => type === "officeDocument")?.target;
    const folders = { "word/": "Word", "xl/": "Excel", "ppt/": "PowerPoint" };
    const actual = Object.entries(folders).find(([folder]) => main?.startsWith(folder))?.[1] ?? program;
    if (main && actual === program) return main;
    const kind = main
      ? `a file of ${actual}`
      : this.entries.has("mimetype")
        ? "an OpenDocument file"
        : "some other zip archive";
    throw unreadable(
      `is not a file of ${program} but ${kind}.`,
      `Give it its real extension, or save it from ${program}.`,
    );
  }

  async relationships(part: string): Promise<Relationship[]> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    const found: Relationship[] = [];
    if (!this.entries.has(list.toLowerCase())) return found;
    await this.read(list, {
      Relationship: ({ attributes: { Id: id = "", Type = "", Target = "", TargetMode } }) => {
        const target =
          TargetMode === "External" ? Target : posix.resolve("/", folder, Target.replaceAll("\\", "/")).slice(1);
        found.push({ id, type: posix.basename(Type), target });
      },
    });
    return found;
  }

  /** Reads each related part of one type. There may be none. */
  async readRelated(relationships: readonly Relationship[], type: string, visitors: Visitors): Promise<void> {
    for (const related of relationships) {
      if (related.type === type && this.entries.has(related.target.toLowerCase()))
        await this.read(related.target, visitors);
    }
  }

  async read(part: string, visitors: Visitors, isDone?: () => boolean): Promise<void> {
    const entry = this.entries.get(part.toLowerCase());
    const name = showName(part.slice(0, 100));
    if (!entry) throw damaged(`its part ${name} is missing`);
    if (entry.isEncrypted()) throw encrypted();
    // The stated size can be trusted: the stream fails as soon as it yields more.
    this.#unpackedBytes += entry.uncompressedSize;
    if (this.#unpackedBytes > LIMITS.documentUnpackedBytes) {
      throw new BatonError("TOO_LARGE", `unpacks to more than ${formatBytes(LIMITS.documentUnpackedBytes)}.`, SPLIT_IT);
    }
    const parser = elementParser(visitors);
    let decoder: TextDecoder | undefined;
    try {
      for await (const chunk of (await this.zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        parser.write((decoder ??= decoderFor(chunk)).decode(chunk, { stream: true }));
        if (isDone?.()) return;
      }
      parser.close();
    } catch (error) {
      throw damaged(`its part ${name} cannot be read (${messageOf(error).slice(0, 200)})`);
    }
  }
}
