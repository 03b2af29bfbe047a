import type { Relationship } from "../office/archive.js";
import { child, descendants, type Element, isOn } from "../office/xml.js";

export type NoteKind = "footnote" | "endnote" | "comment";

export interface TextRunContext {
  readonly notes: Set<string>;
  readonly links: ReadonlyMap<string, Relationship>;
  /** Gives the marker for a reference to a note. */
  cite(kind: NoteKind, id: string): string;
  /** The text of the paragraphs and tables in a text box. */
  boxText(box: Element): string;
}

export const TRACKED_CHANGES =
  "The document has tracked changes. They are shown as accepted: insertions are in, deletions are out.";

const CHARACTERS = new Map(Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }));

/** What a reader sees of a paragraph's content. Bold and italics are dropped, as their marks would defeat a search. */
export function runText(element: Element, context: TextRunContext): string {
  const { name, attributes } = element;
  const inner = (): string => element.children.map((part) => runText(part, context)).join("");
  switch (name) {
    case "t":
      return element.text;
    case "r":
      return formatted(element, inner, context);
    case "pPr":
    case "rPr":
    case "sdtPr":
    case "rt":
    case "Fallback":
      return "";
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
      context.notes.add("Equations are shown as their characters, without their layout.");
      return inner();
    case "sym":
      context.notes.add("Characters from symbol fonts are shown as [symbol].");
      return "[symbol]";
    default:
      return CHARACTERS.get(name) ?? inner();
  }
}

function formatted(run: Element, inner: () => string, { notes }: TextRunContext): string {
  if (isOn(child(run, "rPr", "vanish"))) {
    notes.add("Hidden text is left out.");
    return "";
  }
  const text = inner();
  return text && (isOn(child(run, "rPr", "strike")) || isOn(child(run, "rPr", "dstrike"))) ? `~~${text}~~` : text;
}

function linked(text: string, address: string | undefined): string {
  if (!address || address === text) return text;
  return `[${text}](${address.replaceAll(" ", "%20").replaceAll(")", "%29")})`;
}

function graphic(element: Element, context: TextRunContext): string {
  const boxes = descendants(element, "txbxContent");
  if (boxes.length > 0) return ` [Text box: ${boxes.map((box) => context.boxText(box)).join(" ")}] `;
  const description = descendants(element, "docPr")[0]?.attributes.descr?.replaceAll(/\s+/g, " ").trim();
  return description ? `[Picture: ${description}]` : "[Picture]";
}
