import { expect } from "vitest";
import type { TestClient } from "../support/client.js";
import { distinct, shapeOf } from "./compare.js";

/** Arguments whose value chooses what a tool does, and so what it returns. */
export const SELECTOR = /^(action|analysis|direction|kind|mode|scope|view)$/;

/** What one tour saw, by label. A label that comes up several times keeps each different answer. */
export class Recorder {
  readonly seen: Record<string, unknown[]> = {};

  /** Holds a value exactly. */
  value(label: string, value: unknown) {
    this.seen[label] = distinct([...(this.seen[label] ?? []), value]);
  }

  /** Calls tools, and holds each result's shape under a label such as `read_file(path view=outline)`. */
  calling(client: TestClient) {
    const record = async (tool: string, args: object, code?: string) => {
      const { structuredContent, content, isError, text } = await client.call(tool, args);
      expect(isError && structuredContent.error.code, `${tool}: ${text}`).toBe(code);
      const names = Object.entries(args).map(([name, value]) => (SELECTOR.test(name) ? `${name}=${value}` : name));
      // Hints come and go like any wording, but a reply that was cut always says how to get the rest.
      const { notes: _, ...fields } = structuredContent;
      const label = `${tool}(${names.join(" ")})`;
      this.value(label, shapeOf(fields.truncated ? structuredContent : fields));
      for (const part of content) if (part.type !== "text") this.value(`${label} content`, shapeOf(part));
      return structuredContent;
    };
    return {
      ok: (tool: string, args: object = {}) => record(tool, args),
      fails: (code: string, tool: string, args: object = {}) => record(tool, args, code),
    };
  }
}
