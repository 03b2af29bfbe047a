import { SaxesParser } from "saxes";

/** Names have no namespace prefix: writers choose their own, and Strict and Transitional files differ only there. */
export interface Element {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: Element[];
  text: string;
}

/** By element name. Each gets the outermost elements of its name, whole, and they are then dropped. */
export type Visitors = Readonly<Record<string, (element: Element) => void>>;

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** A parser that holds only one visited element at a time, however long the XML is. It expands no entities. */
export function elementParser(visitors: Visitors): { write(xml: string): unknown; close(): unknown } {
  const parser = new SaxesParser();
  const open: Element[] = [];
  const addText = (text: string): void => {
    const current = open.at(-1);
    if (current) current.text += text;
  };
  parser.on("opentag", (tag) => {
    const name = localName(tag.name);
    if (open.length === 0 && !Object.hasOwn(visitors, name)) return;
    const attributes: Record<string, string> = {};
    for (const key in tag.attributes) {
      // A slide has both `id` and `r:id`, of which the second leads to its part.
      if (key.includes(":") || !Object.hasOwn(attributes, key)) attributes[localName(key)] = tag.attributes[key] ?? "";
    }
    const element = { name, attributes, children: [], text: "" };
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    const element = open.pop();
    if (element && open.length === 0) visitors[element.name]?.(element);
  });
  return parser;
}

/** Follows a path of names, taking the first child of each. */
export function child(element: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((current, name) => current?.children.find((candidate) => candidate.name === name), element);
}

/** The outermost elements of a name, at any depth. */
export function descendants(element: Element | undefined, name: string): Element[] {
  return element?.children.flatMap((inner) => (inner.name === name ? [inner] : descendants(inner, name))) ?? [];
}

export function valueOf(element: Element | undefined, ...path: string[]): string | undefined {
  return child(element, ...path)?.attributes.val;
}

export function wholeNumber(value: string | undefined): number | undefined {
  return value !== undefined && /^\d{1,9}$/.test(value) ? Number(value) : undefined;
}

/** A switch such as `<w:vanish/>` is on unless its value says otherwise. */
export function isOn(element: Element | undefined): boolean {
  return element !== undefined && !["0", "false", "off"].includes(element.attributes.val ?? "");
}

export const isTrue = (attribute: string | undefined): boolean => attribute === "1" || attribute === "true";
