import { placeholder } from "../markdown.js";
import { descendants, type Element } from "./xml.js";

/** By the last word of the address that says what a drawing holds. */
const KINDS = new Map(Object.entries({ chart: "Chart", chartex: "Chart", diagram: "Diagram", ole: "Object" }));

/** Stands for a picture, chart, diagram or embedded file in Word or PowerPoint. */
export function describeGraphic(element: Element, notes: Set<string>): string {
  const type = descendants(element, "graphicData")[0]?.attributes.uri?.split("/").at(-1);
  const kind = element.name === "object" ? "Object" : KINDS.get(type ?? "");
  if (kind !== undefined) notes.add("The text and numbers in charts, diagrams and embedded objects are left out.");
  const [properties] = [...descendants(element, "docPr"), ...descendants(element, "cNvPr")];
  return placeholder(kind ?? "Picture", properties?.attributes.descr);
}
