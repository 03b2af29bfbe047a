import { checkBox, linked, placeholder } from "../markdown.js";
import type { Relationship } from "../office/archive.js";
import { describeGraphic } from "../office/graphics.js";
import { asDrawn } from "../office/symbols.js";
import { child, descendants, type Element, isOn, valueOf } from "../office/xml.js";
import { inScript, scriptOf } from "../superscripts.js";

export type NoteKind = "footnote" | "endnote" | "comment";

export interface TextRunContext {
  readonly notes: Set<string>;
  readonly links: ReadonlyMap<string, Relationship>;
  /** Gives the marker for a reference to a note. */
  cite(kind: NoteKind, id: string): string;
  /** The run and the styles that format it, the one that wins first. */
  formatsOf(run: Element): Element[];
  /** The text of the paragraphs and tables in a text box. */
  boxText(box: Element): string;
}

export const TRACKED_CHANGES =
  "The document has tracked changes. They are shown as accepted: insertions are in, deletions are out.";

/** In half points. A mark can be raised by its position alone, but a smaller shift only aligns text. */
const LEAST_RISE = 5;

const CHARACTERS = new Map(Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }));

/** Without these, one half would read as 12. */
const EQUATION_PARTS = new Map<string, (text: string) => string>([
  ["num", (text) => `(${text})/`],
  ["den", (text) => `(${text})`],
  ["sup", (text) => text && `^(${text})`],
  ["sub", (text) => text && `_(${text})`],
  ["deg", (text) => text && `${text}: `],
  ["rad", (text) => `√(${text})`],
  ["d", (text) => `(${text})`],
]);

/** What a reader sees of a paragraph's content. Bold and italics are dropped, as their marks would defeat a search. */
export function runText(element: Element, context: TextRunContext): string {
  const { name, attributes } = element;
  const inner = (): string => element.children.map((part) => runText(part, context)).join("");
  switch (name) {
    case "t":
      return element.text;
    case "r":
      return formatted(element, context);
    case "pPr":
    case "rPr":
    case "sdtPr":
    case "Fallback":
      return "";
    case "rt":
      context.notes.add("Reading aids above the text, such as furigana, are left out.");
      return "";
    case "checkBox":
      return checkBox(isOn(child(element, "checked") ?? child(element, "default")));
    case "ddList": {
      const chosen = Number(valueOf(element, "result") ?? valueOf(element, "default") ?? 0);
      return descendants(element, "listEntry")[chosen]?.attributes.val ?? "";
    }
    case "del":
    case "moveFrom":
      context.notes.add(TRACKED_CHANGES);
      return "";
    case "ins":
    case "moveTo":
      context.notes.add(TRACKED_CHANGES);
      return inner();
    case "footnoteReference":
      return context.cite("footnote", attributes.id ?? "");
    case "endnoteReference":
      return context.cite("endnote", attributes.id ?? "");
    case "commentReference":
      return context.cite("comment", attributes.id ?? "");
    case "hyperlink":
      return linked(inner(), context.links.get(attributes.id ?? "")?.target);
    case "drawing":
    case "pict":
    case "object":
      return graphic(element, context);
    case "oMath":
      context.notes.add("Equations are shown on one line, and may lack brackets and signs such as a sum.");
      return inner();
    case "sym": {
      // A code above one byte is a character of Unicode, such as the ☒ of a check box.
      const code = Number.parseInt(attributes.char ?? "", 16);
      return asDrawn(String.fromCharCode(code > 0xff ? code : 0xf000 | code), attributes.font, context.notes);
    }
    default:
      return CHARACTERS.get(name) ?? EQUATION_PARTS.get(name)?.(inner()) ?? inner();
  }
}

function formatted(run: Element, context: TextRunContext): string {
  const formats = context.formatsOf(run).flatMap((holder) => child(holder, "rPr")?.children ?? []);
  const format = (name: string): Element | undefined => formats.find((one) => one.name === name);
  if (isOn(format("vanish"))) {
    context.notes.add("Hidden text is left out.");
    return "";
  }
  const font = format("rFonts")?.attributes.ascii;
  const isLifted = Number(valueOf(format("position"))) >= LEAST_RISE && /^\S{1,3}$/.test(child(run, "t")?.text ?? "");
  const script = scriptOf(valueOf(format("vertAlign"))) ?? (isLifted ? "raised" : undefined);
  const text = run.children
    .map((part) =>
      part.name === "t" ? inScript(asDrawn(part.text, font, context.notes), script) : runText(part, context),
    )
    .join("");
  return text && (isOn(format("strike")) || isOn(format("dstrike"))) ? `~~${text}~~` : text;
}

function graphic(element: Element, context: TextRunContext): string {
  const boxes = descendants(element, "txbxContent");
  if (boxes.length > 0) return ` [Text box: ${boxes.map((box) => context.boxText(box)).join(" ")}] `;
  // This is how a watermark such as DRAFT is stored.
  const art = descendants(element, "textpath").find(({ attributes }) => attributes.string)?.attributes.string;
  return art === undefined ? describeGraphic(element, context.notes) : placeholder("Text box", art);
}
