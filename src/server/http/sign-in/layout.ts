import { hash } from "node:crypto";

/** Text that is already HTML. Anything else is escaped when it enters a template. */
export class Html {
  constructor(readonly source: string) {}
}

type HtmlValue = string | number | Html | readonly Html[] | false | undefined;

function render(part: HtmlValue): string {
  if (part instanceof Html) return part.source;
  if (typeof part === "object") return part.map(render).join("");
  if (part === false || part === undefined) return "";
  return String(part).replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(fixed: TemplateStringsArray, ...parts: HtmlValue[]): Html {
  return new Html(fixed.map((text, index) => text + render(parts[index])).join(""));
}

const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f4f1; --card: #fff; --ink: #1b1d21; --soft: #5a606b; --line: #d9dbe0; --edge: #8a909b;
  --accent: #2450c8; --on-accent: #fff; --tint: #eef2fd; --bad: #a3231a; --bad-tint: #fdf0ee;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #121316; --card: #1c1e23; --ink: #eceef2; --soft: #a3a9b5; --line: #353943; --edge: #6f7684;
    --accent: #8fadff; --on-accent: #0f1729; --tint: #232b40; --bad: #ffa79e; --bad-tint: #38211f;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; padding: clamp(1rem, 7vh, 4rem) 1rem 2rem; background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
header, main { max-width: 29rem; margin: 0 auto; }
header { display: flex; gap: .5rem; align-items: center; padding: 0 .25rem .75rem; font-weight: 650; }
main { padding: clamp(1.1rem, 5vw, 2rem); background: var(--card); border: 1px solid var(--line); border-radius: .9rem; }
h1 { margin: 0 0 1rem; font-size: 1.35rem; line-height: 1.3; }
p { margin: .75rem 0 0; }
small { display: block; color: var(--soft); font-size: .875rem; font-weight: 400; }
code { font: .92em ui-monospace, monospace; white-space: nowrap; }
dl { margin: 0; border: 1px solid var(--line); border-radius: .6rem; }
dl div { padding: .6rem .85rem; }
dl div + div { border-top: 1px solid var(--line); }
dt { color: var(--soft); font-size: .8rem; }
dd { margin: 0; font-weight: 600; }
fieldset { min-width: 0; margin: 1.25rem 0 0; padding: 0; border: 0; }
legend, label[for] { display: block; margin: 1.25rem 0 .35rem; padding: 0; font-weight: 600; }
input[id], .project input, .project select {
  width: 100%; margin-bottom: .35rem; padding: .65rem .75rem; border: 1px solid var(--edge); border-radius: .5rem;
  background: none; color: inherit; font: inherit;
}
.choice {
  display: flex; gap: .7rem; align-items: baseline; margin-bottom: .45rem; padding: .6rem .85rem;
  border: 1px solid var(--line); border-radius: .6rem; font-weight: 600; cursor: pointer;
}
.choice:has(:checked) { border-color: var(--accent); background: var(--tint); }
.choice input { flex: none; margin: 0; accent-color: var(--accent); }
.project { display: grid; grid-template-columns: 1fr 9rem; gap: 0 .6rem; align-items: baseline; margin-bottom: .7rem; }
.project select { background: var(--card); }
.project input { grid-column: 1 / -1; }
.project:has([value=""]:checked) input { display: none; }
.buttons { display: flex; flex-direction: row-reverse; gap: .6rem; margin-top: 1.5rem; }
button {
  flex: 1; min-height: 2.9rem; border: 1px solid var(--edge); border-radius: .5rem; background: none; color: inherit;
  font: inherit; font-weight: 600; cursor: pointer;
}
button:first-child { flex: 2; border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
[role="alert"] { padding: .65rem .85rem; border-radius: .5rem; background: var(--bad-tint); color: var(--bad); }
`;

/** Sends a form once, which spares the wait that the server has to make before it repeats an answer. */
const SCRIPT = `
let isSent = false;
addEventListener("pageshow", () => (isSent = false));
addEventListener("submit", (event) => (isSent ? event.preventDefault() : (isSent = true)));
// The second half of a double click may land on the next page, whose button has not been read yet.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
`;

const INLINE_ELEMENTS = new Html(`<style>${STYLE}</style><script>${SCRIPT}</script>`);
const sourceOf = (inline: string): string => `'sha256-${hash("sha256", inline, "base64")}'`;

export const PAGE_HEADERS = {
  // No form-action: Chromium applies it to every redirect after Approve, and a client's callback may redirect anywhere.
  "Content-Security-Policy": `default-src 'none'; style-src ${sourceOf(STYLE)}; script-src ${sourceOf(SCRIPT)}; img-src data:; base-uri 'none'; frame-ancestors 'none'`,
  "X-Frame-Options": "DENY",
  // A client that opened the page in a pop-up must still know that window when it comes back.
  "Cross-Origin-Opener-Policy": "unsafe-none",
  // Under no-referrer, a browser posts a form with "Origin: null".
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/** A whole page. It loads nothing, and works without its script too. */
export function page(title: string, content: Html): string {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="robots" content="noindex" />
        <link rel="icon" href="data:," />
        <title>${title} · Baton</title>
        ${INLINE_ELEMENTS}
      </head>
      <body>
        <header>
          <svg width="26" height="26" viewBox="0 0 32 32" aria-hidden="true">
            <rect width="32" height="32" rx="8" fill="#2450c8" />
            <path d="M10 22 22 10" stroke="#fff" stroke-width="5.5" stroke-linecap="round" />
          </svg>
          Baton
        </header>
        <main>${content}</main>
      </body>
    </html>`.source;
}
