/** Text that is already HTML. Anything else is escaped when it enters a template. */
export class Html {
  constructor(readonly source: string) {}
}

type Part = string | number | Html | readonly Html[] | false | undefined;

function render(part: Part): string {
  if (part instanceof Html) return part.source;
  if (typeof part === "object") return part.map(render).join("");
  if (part === false || part === undefined) return "";
  return String(part).replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(fixed: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(fixed.map((text, index) => text + render(parts[index])).join(""));
}
