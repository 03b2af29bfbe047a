import { Semaphore } from "../../base/semaphore.js";
import { parseCall } from "./entries.js";
import type { Segments } from "./segments.js";

/** Bounds the memory, however much audit the operator keeps: about 300,000 calls. */
const MOST_SEGMENTS = 16;

/** The measurements of one file's calls. Columns take a third of the memory that an object for each call would. */
class Columns {
  readonly time: number[] = [];
  readonly project: (string | undefined)[] = [];
  readonly tool: string[] = [];
  readonly outcome: string[] = [];
  readonly durationMs: number[] = [];
  readonly replyBytes: number[] = [];
  latest = 0;
  readUntil = 0;
}

export interface SampleSet {
  readonly files: readonly Columns[];
  /** Whether older files may hold calls of the period too. */
  readonly truncated: boolean;
}

/** Caches the measurements of calls by file, so that a later query parses only the lines added since. */
export class Samples {
  private known = new Map<number, Columns>();
  private readonly names = new Map<string, string>();
  private readonly reading = new Semaphore(1);

  constructor(private readonly segments: Segments) {}

  since(time: number): Promise<SampleSet> {
    return this.reading.run(() =>
      this.read(time).catch((error: unknown) => {
        this.known.clear();
        throw error;
      }),
    );
  }

  private async read(since: number): Promise<SampleSet> {
    const all = await this.segments.numbers();
    const numbers = all.slice(0, MOST_SEGMENTS);
    this.known = new Map(numbers.map((number) => [number, this.known.get(number) ?? new Columns()]));
    const files: Columns[] = [];
    for (const [number, columns] of this.known) {
      await this.catchUp(number, columns);
      if (columns.time.length > 0 && columns.latest < since) return { files, truncated: false };
      files.push(columns);
    }
    return { files, truncated: all.length > numbers.length };
  }

  private async catchUp(number: number, columns: Columns): Promise<void> {
    for await (const lines of this.segments.linesBackwards(number, { from: columns.readUntil })) {
      for (const { text, end } of lines) {
        columns.readUntil = Math.max(columns.readUntil, end);
        const entry = parseCall(text);
        if (entry === undefined) continue;
        const time = Date.parse(entry.time);
        if (time > columns.latest) columns.latest = time;
        columns.time.push(time);
        columns.project.push(entry.project && this.intern(entry.project));
        columns.tool.push(this.intern(entry.tool));
        columns.outcome.push(this.intern(entry.outcome));
        columns.durationMs.push(entry.durationMs);
        columns.replyBytes.push(entry.replyBytes);
      }
    }
  }

  private intern(name: string): string {
    if (!this.names.has(name)) this.names.set(name, name);
    return this.names.get(name) ?? name;
  }
}
