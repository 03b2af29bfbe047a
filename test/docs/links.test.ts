import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import MarkdownIt, { type Token } from "markdown-it";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../src/base/installation.js";

const markdownIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md") && name !== "DEMO_TRANSCRIPT.md")
    .map((name) => join(folder, name));

const manual = markdownIn(join(PACKAGE_ROOT, "docs"));
const pages = new Map([...markdownIn(PACKAGE_ROOT), ...manual].map((file) => [file, readPage(file)]));

function readPage(file: string) {
  const tokens = new MarkdownIt({ html: true }).parse(readFileSync(file, "utf8"), {});
  const headings = tokens.filter((_, index) => tokens[index - 1]?.type === "heading_open");
  const links = tokens
    .flatMap((token) => token.children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .map(String)
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#").map(decodeURIComponent);
      return { link, anchor, target: path ? resolve(dirname(file), path) : file };
    });
  return { anchors: anchorsOf(headings), links };
}

/** As GitHub makes them: lower case, no punctuation, a hyphen for each space, and a number on a repeat. */
function anchorsOf(headings: Token[]) {
  const plain = headings.map((heading) =>
    (heading.children ?? [])
      .map(({ content }) => content.toLowerCase())
      .join("")
      .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return plain.map((anchor, index) => {
    const repeats = plain.slice(0, index).filter((earlier) => earlier === anchor).length;
    return repeats === 0 ? anchor : `${anchor}-${repeats}`;
  });
}

/** In this very letter case, since GitHub does not forgive another where macOS and Windows do. */
const existsAsSpelt = (path: string) => existsSync(path) && readdirSync(dirname(path)).includes(basename(path));

test.each([...pages].map(([file, { links }]) => [relative(PACKAGE_ROOT, file), links] as const))(
  "every relative link and anchor in %s resolves",
  (_, links) => {
    const broken = links.filter(
      ({ target, anchor }) => !existsAsSpelt(target) || (anchor && !pages.get(target)?.anchors.includes(anchor)),
    );
    expect(broken.map(({ link }) => link)).toEqual([]);
  },
);

test("the README leads to every page of the manual", () => {
  const linked = pages.get(join(PACKAGE_ROOT, "README.md"))!.links.map(({ target }) => target);
  expect(manual.length).toBeGreaterThan(0);
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});
