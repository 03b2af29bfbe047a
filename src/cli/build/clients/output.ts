// What the clients share in turning their streams of JSON events into reports.
import { isObject } from "../../../base/collections.js";
import type { Fields } from "../../connect/dialects.js";
import type { Report } from "../client.js";
import { fieldsIn } from "./program.js";

const LONGEST_TEXT = 2_000;
const LONGEST_ACTION = 200;

export const stringIn = (value: unknown): string => (typeof value === "string" ? value : "");

export const listIn = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsIn) : []);

/** A line that is no event, such as a warning, goes to the log as it is. */
export function eventReader(readEvent: (event: Fields) => Report): (line: string) => Report {
  return (line) => {
    let event: unknown;
    try {
      event = JSON.parse(line);
    } catch {
      return said(line);
    }
    return isObject(event) && typeof event.type === "string" ? readEvent(event) : said(line);
  };
}

/** Keeps both ends of a long text, since a command says at its end why it failed. */
export function said(value: unknown): Report {
  const text = stringIn(value).trim();
  const half = LONGEST_TEXT / 2;
  if (text === "") return {};
  return { text: text.length > LONGEST_TEXT ? `${text.slice(0, half)}\n…\n${text.slice(-half)}` : text };
}

export function began(tool: unknown, input: unknown): Report {
  const { file_path, command, pattern, path } = fieldsIn(input);
  const name = stringIn(tool).replace(/^mcp_+baton_+/, "");
  const action = `${name} ${stringIn(file_path ?? command ?? pattern ?? path)}`.slice(0, LONGEST_ACTION);
  const oneLine = action.replaceAll(/\s+/g, " ").trim();
  return { text: `> ${oneLine}`, action: oneLine };
}

/** The text of a tool's result, which is a string or a list of blocks. */
export const textOfContent = (content: unknown): string =>
  stringIn(content) ||
  listIn(content)
    .map(({ text }) => stringIn(text))
    .join("\n");
