// What was filled in, typed or marked on a PDF lies above the page, and is no part of the page's own text.
import { addTo } from "../../../base/collections.js";
import { checkBox, placeholder } from "../markdown.js";
import type { Piece } from "./pieces.js";

/** The part of the PDF library's description that is read here. */
export interface Annotation {
  readonly subtype: string;
  readonly rect: readonly [left: number, bottom: number, right: number, top: number];
  readonly hidden?: boolean;
  readonly contentsObj?: { readonly str: string };
  readonly titleObj?: { readonly str: string };
  /** The page's text under a highlight or the like. */
  readonly overlaidText?: string;
  readonly fieldType?: string;
  readonly fieldName?: string;
  readonly alternativeText?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly options?: readonly { readonly exportValue: string; readonly displayValue: string }[];
  readonly password?: boolean;
  readonly checkBox?: boolean;
  readonly radioButton?: boolean;
  /** The value that the field has when this check box is on, and the same for a radio button. */
  readonly exportValue?: string;
  readonly buttonValue?: string;
}

const MARKS = new Map(
  Object.entries({
    StrikeOut: "Struck out",
    Highlight: "Highlighted",
    Underline: "Underlined",
    Squiggly: "Underlined",
    Redact: "Marked for redaction",
    Stamp: "Stamp",
    Ink: "Handwriting",
    FileAttachment: "Attached file",
  }),
);

function describeField(field: Annotation): string {
  const { fieldType, fieldValue, options } = field;
  const name = `Field ${field.alternativeText || field.fieldName || ""}`.replaceAll(/\s+/g, " ").trim();
  if (field.checkBox || field.radioButton) {
    const isOn = Boolean(fieldValue) && fieldValue !== "Off" && fieldValue === (field.exportValue ?? field.buttonValue);
    return `${checkBox(isOn)} (${name})`;
  }
  if (fieldType === "Btn") return "";
  if (fieldType === "Sig") return placeholder(name, "for a signature, which is not read");
  const values = [fieldValue ?? []]
    .flat()
    .map((value) => options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value);
  const text = values.join(", ").trim();
  return placeholder(name, text === "" ? "(empty)" : field.password ? "(hidden)" : text);
}

function describe(annotation: Annotation): string {
  const { subtype, hidden, contentsObj, titleObj, overlaidText } = annotation;
  if (hidden || subtype === "Link" || subtype === "Popup") return "";
  if (subtype === "Widget") return describeField(annotation);
  const text = contentsObj?.str.trim();
  if (subtype === "FreeText") return placeholder("Text box", text);
  const mark = MARKS.get(subtype);
  const comment = text && placeholder("Comment", titleObj?.str ? `${titleObj.str}: ${text}` : text);
  return [mark && placeholder(mark, overlaidText), comment].filter(Boolean).join(" ");
}

/** Text on the same line is nearer than any other, since that is where a label usually stands. */
function distance({ x, y, width }: Piece, [left, bottom, right, top]: Annotation["rect"]): number {
  const across = Math.max(0, left - x - width, x - right);
  const up = Math.max(0, bottom - y - 3, y - top);
  return across + up * 20;
}

/** Puts each annotation beside the nearest text. It has its field's name too, since that text may not be its label. */
export function withAnnotations(pieces: readonly Piece[], annotations: readonly Annotation[]): Piece[] {
  const [before, after] = [new Map<Piece | undefined, string[]>(), new Map<Piece | undefined, string[]>()];
  const visible = pieces.filter(({ text }) => text.trim() !== "");
  for (const annotation of annotations) {
    const text = describe(annotation);
    if (text === "") continue;
    const { rect } = annotation;
    const nearest = visible.reduce<Piece | undefined>(
      (best, piece) => (best && distance(best, rect) <= distance(piece, rect) ? best : piece),
      undefined,
    );
    addTo(nearest && nearest.x >= rect[2] - 1 ? before : after, nearest, text);
  }
  const alone = (after.get(undefined) ?? []).map((text) => ({ text, x: 0, y: 0, width: 0, endsLine: true }));
  return pieces
    .flatMap((piece) => {
      const plain = { ...piece, script: undefined, endsLine: false };
      return [
        ...(before.get(piece) ?? []).map((text) => ({ ...plain, text: `${text} ` })),
        { ...piece, endsLine: false },
        { ...plain, text: (after.get(piece) ?? []).map((text) => ` ${text}`).join(""), endsLine: piece.endsLine },
      ];
    })
    .concat(alone);
}
