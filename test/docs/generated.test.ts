// These pages are written from the source, so that they cannot drift from it. `npm run docs` writes them again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../src/base/installation.js";
import { LIMITS } from "../../src/base/limits.js";
import { SETTINGS } from "../../src/cli/settings/settings.js";
import type { CatalogueEntry, JsonSchema } from "../../src/tools/calls/catalogue.js";
import { TOOLSET_NAMES } from "../../src/tools/tool.js";
import { startBaton } from "../support/baton.js";

const MARK = "<!-- `npm run docs` writes the rest of this page from the source. -->";

const read = (path: string) => readFileSync(join(PACKAGE_ROOT, path), "utf8");
const plain = (text: string) => text.replaceAll(/`[^`]*`|[*<]/g, (part) => (part.length > 1 ? part : `\\${part}`));
const row = (cells: string[]) =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
const table = (head: string[], rows: string[][]) => [head, head.map(() => "---"), ...rows].map(row).join("\n");

/** What stands before the mark is written by hand. */
async function expectPage(path: string, generated: string) {
  const filepath = join(PACKAGE_ROOT, path);
  const page = `${read(path).split(MARK)[0]}${MARK}\n\n${generated}`;
  await expect(await format(page, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(filepath);
}

function argumentRows({ properties = {}, required = [] }: JsonSchema, prefix = ""): string[][] {
  return Object.entries(properties)
    .filter(([name]) => prefix + name !== "agent")
    .flatMap(([name, schema]) => {
      const type = schema.enum?.join(", ") ?? (schema.items ? `list of ${schema.items.type}s` : `${schema.type}`);
      const given = schema.default === undefined ? "" : `\`${JSON.stringify(schema.default)}\``;
      const own = [
        `\`${prefix}${name}\``,
        type,
        required.includes(name) ? "required" : given,
        plain(schema.description ?? ""),
      ];
      return [own, ...argumentRows(schema.items ?? schema, `${prefix}${name}${schema.items ? "[]" : ""}.`)];
    });
}

function describeTool({ tool, listing }: CatalogueEntry) {
  const rows = argumentRows(listing.inputSchema);
  return [
    `### \`${tool.name}\``,
    plain(tool.description),
    rows.length === 0 ? "" : table(["Argument", "Type", "Default", "Meaning"], rows),
    `**Returns** ${tool.returns}`,
    `**Role** ${tool.needs}${tool.hints.readOnly ? "; also served read-only" : ""}.`,
  ].join("\n\n");
}

const withEveryTool = () => startBaton({ env: { TOOLSETS: TOOLSET_NAMES.join(",") } });

test("docs/tools.md describes every tool", async () => {
  const { entries } = (await withEveryTool()).inside.pipeline.catalogue;
  const sections = TOOLSET_NAMES.flatMap((name) => [
    `## Toolset \`${name}\``,
    ...entries.filter(({ toolset }) => toolset?.name === name).map(describeTool),
  ]);
  await expectPage("docs/tools.md", sections.join("\n\n"));
});

test("docs/limits.md lists every limit", async () => {
  const commented = [...read("src/base/limits.ts").matchAll(/^ {2}\/\*\* (.*) \*\/\n {2}(\w+):/gm)];
  expect(commented.map(([, , name]) => name)).toEqual(Object.keys(LIMITS));
  const shown = (value: number) => (value % 2 ** 20 === 0 ? `${value / 2 ** 20} Mi` : value.toLocaleString("en"));
  const rows = commented.map(([, about, name]) => [shown((LIMITS as any)[name!]), plain(about!)]);
  await expectPage("docs/limits.md", table(["Limit", "What"], rows));
});

test("docs/settings.md and .env.example list every setting", async () => {
  const settings = Object.values(SETTINGS);
  const rows = settings.map((s) => [`\`${s.variable}\``, s.fallback ? `\`${s.fallback}\`` : "", plain(s.about)]);
  await expectPage("docs/settings.md", table(["Variable", "Default", "Meaning"], rows));

  const opening =
    "# Copy this to .env in Baton's own folder, or name it with --env-file. The values shown are the defaults.";
  const entries = settings.map(({ variable, fallback = "", about }) => `# ${about}\n#${variable}=${fallback}`);
  await expect(`${[opening, ...entries].join("\n\n")}\n`).toMatchFileSnapshot(join(PACKAGE_ROOT, ".env.example"));
});

test("tools/list is what programs were written against", async () => {
  const { tools } = await (await (await withEveryTool()).connect()).sdk.listTools();
  await expect(`${JSON.stringify(tools, null, 2)}\n`).toMatchFileSnapshot("./tools-list.snapshot.json");
});
