import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, it } from "vitest";
import { type Heading, headingsOf } from "../../../src/files/syntax/markdown.js";
import { findSection, outlineLines, outlineOf } from "../../../src/files/syntax/syntax.js";

const GUIDE =
  "---\ntitle: x\n---\n# Guide\n\n## Setup ##\nRun:\n```sh\n# comment\n```\n### `npm`\n\nUse\n---\ntext\n# Other\n## Setup\nlast";
const bodyOf = async (heading: string, text = GUIDE) => {
  const { bodyStart, end } = await findSection("a.md", text, heading);
  return text.slice(bodyStart, end);
};

it("outlines headings, but not front matter or code", async () => {
  expect(outlineLines((await outlineOf("a.md", GUIDE)).declarations)).toEqual([
    "4-15 # Guide",
    "  6-12 ## Setup",
    "    11-12 ### `npm`",
    "  13-15 ## Use",
    "16-18 # Other",
    "  17-18 ## Setup",
  ]);
});

it("finds a section by its title, marks, parents or line", async () => {
  expect(await bodyOf("Guide > Setup")).toBe("Run:\n```sh\n# comment\n```\n### `npm`\n\n");
  expect(await bodyOf("Setup@17")).toBe("last");
  expect(await bodyOf("NPM")).toBe("\n");
  expect(await bodyOf("## Use", GUIDE.replaceAll("\n", "\r\n"))).toBe("text\r\n");
});

it("never guesses a section", async () => {
  await expect(bodyOf("Setup")).rejects.toMatchObject({
    code: "AMBIGUOUS_MATCH",
    details: { choices: ["Guide > Setup@6", "Other > Setup@17"] },
  });
  await expect(bodyOf("Giude")).rejects.toMatchObject({
    code: "NO_MATCH",
    message: expect.stringContaining("Guide (line 4)"),
  });
});

it("agrees with a CommonMark parser on where the headings are", () => {
  const line = fc.constantFrom(
    "",
    "text",
    "# a",
    "### b #",
    "#no",
    "===",
    "---",
    "***",
    "```",
    "````js",
    "~~~",
    "    # code",
    "> # quoted",
    "- item",
    "- ```",
    "<!--",
    "-->",
    "<!-- x -->",
  );
  const flat = (headings: readonly Heading[]): number[][] =>
    headings.flatMap((heading) => [[heading.startLine, heading.level], ...flat(heading.children)]);
  const property = fc.property(fc.array(line, { maxLength: 10 }), (lines) => {
    const text = `\n${lines.join("\n")}`;
    const expected = fromMarkdown(text).children.flatMap((node) =>
      node.type === "heading" ? [[node.position!.start.line, node.depth]] : [],
    );
    expect(flat(headingsOf(text))).toEqual(expected);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
