import { type Command, Option } from "commander";
import { type Role, ROLES } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { count, formatBytes } from "../../base/wording.js";
import type { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { settingsOf } from "../open.js";
import { columns, print } from "../terminal.js";
import { catalogueFor } from "../wiring/toolsets.js";

const MORE_HELP = `
TOOLSETS and READ_ONLY choose the tools. To hide one or reword it, name a file with --config:
  { "tools": { "hide": ["delete_file"], "descriptions": { "search_files": "Searches our contracts." } } }`;

export function addTools(program: Command): void {
  const tools = program
    .command("tools")
    .description("list the tools that agents get with these settings, or describe one")
    .argument("[name]", "the tool to describe")
    .addOption(new Option("--role <role>", "as this role sees them").choices(ROLES).default("owner"))
    .option("--json", "print what tools/list answers")
    .addHelpText("after", MORE_HELP)
    .action(async (name: string | undefined, { role, json }: { role: Role; json?: boolean }) => {
      const catalogue = await catalogueFor(settingsOf(tools));
      const listed = catalogue.listFor({ name: role, role });
      const entries = catalogue.entries.filter(({ listing }) => listed.includes(listing));
      const one = name === undefined ? undefined : demand(name, entries);
      if (json) return print(JSON.stringify(one?.listing ?? listed, undefined, 2));
      if (one !== undefined) return print(describe(one));
      const rows = entries.map(({ tool, toolset }) => [tool.name, toolset?.name ?? "", tool.needs, tool.title]);
      const size = formatBytes(Buffer.byteLength(JSON.stringify(listed)));
      print(columns([["TOOL", "TOOLSET", "NEEDS", "TITLE"], ...rows]));
      print(`\n${count(rows.length, "tool")}, which add ${size} to every chat.`);
    });
}

function demand(name: string, entries: readonly CatalogueEntry[]): CatalogueEntry {
  const entry = entries.find(({ tool }) => tool.name === name);
  if (entry !== undefined) return entry;
  const near = nearest(
    name,
    entries.map(({ tool }) => tool.name),
  );
  const suggestion = near === undefined ? "Run `baton tools` to see those that are." : `Did you mean ${near}?`;
  throw new BatonError("NOT_FOUND", `No tool ${name} is offered with these settings.`, suggestion);
}

function describe({ tool, listing }: CatalogueEntry): string {
  const { properties = {}, required = [] } = listing.inputSchema;
  const rows = Object.entries(properties).map(([name, schema]) => [
    required.includes(name) ? name : `${name}?`,
    schema.type ?? "",
    [schema.enum?.join(" | "), schema.description].filter(Boolean).join(": "),
  ]);
  return [`${tool.name}: ${tool.title}`, tool.description, columns(rows, "  "), `Returns: ${tool.returns}`].join(
    "\n\n",
  );
}
