import Parser, { type Token } from "markdown-it";
import { type ComponentChild, Fragment, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";

const parser = new Parser({ html: false });
const lineParser = new Parser("zero").enable(["backticks", "emphasis", "escape"]);

const PLAIN_TAGS = new Set("p ul li blockquote em strong s table thead tbody tr th td".split(" "));
const ADDRESS = /^(https?|mailto):/i;

/** An agent wrote the address, so only one on the web becomes a link, and nothing is ever loaded from it. */
function link(address: string, children: ComponentChild): VNode {
  if (!ADDRESS.test(address)) return <span title={address}>{children}</span>;
  return (
    <a class="link" href={address} title={address} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

function container(token: Token, children: ComponentChild[]): VNode {
  const { tag, hidden } = token;
  if (tag === "a") return link(String(token.attrGet("href")), children);
  if (tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  // The page's own headings take the first three levels.
  if (token.type === "heading_open") return h(tag <= "h2" ? "h4" : "h5", null, children);
  return PLAIN_TAGS.has(tag) && !hidden ? h(tag, null, children) : h(Fragment, null, children);
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case "inline":
      return elementsOf(token.children ?? []);
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <pre>{token.content}</pre>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      return link(String(token.attrGet("src")), token.content || "image");
    default:
      return token.content;
  }
}

function elementsOf(tokens: readonly Token[]): ComponentChild[] {
  const outer: { token: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      outer.push({ token, siblings: children });
      children = [];
      continue;
    }
    const opened = token.nesting === -1 ? outer.pop() : undefined;
    const element = opened ? container(opened.token, children) : leaf(token);
    children = opened?.siblings ?? children;
    children.push(element);
  }
  return children;
}

/** Markdown as elements. No HTML is made from it, and any that it holds stays text. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{elementsOf(parser.parse(text, {}))}</div>, [text]);
}

/** Only code and emphasis, for a heading or the inside of a link. */
export function InlineMarkdown({ text }: { text: string }): VNode {
  return useMemo(() => <>{elementsOf(lineParser.parseInline(text, {}))}</>, [text]);
}
