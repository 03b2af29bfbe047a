import { type Command, Option } from "commander";
import { type ProjectRights, ROLES } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { DIALECTS } from "../connect/dialects.js";
import { endpointsOf } from "../connect/endpoints.js";
import { type Endpoints, type Recipe, RECIPES } from "../connect/recipes.js";
import { npxPackage } from "../npx.js";
import { settingsOf, withBaton, withServerState } from "../open.js";
import { columns, ownCommand, print, quoted } from "../terminal.js";
import { lastAddress } from "../wiring/last-address.js";
import { collect } from "./options.js";

interface ConnectOptions extends Partial<ProjectRights> {
  readonly install?: boolean;
  readonly remove?: boolean;
}

export function addConnect(program: Command): void {
  program
    .command("connect")
    .description("print the steps that connect a client, or with --install take them")
    .argument("[client]", Object.keys(RECIPES).join(", "))
    .option("--install", "add Baton, its hooks and a token to the client's settings for this folder")
    .addOption(new Option("--remove", "take that out again").conflicts(["install", "role", "paths"]))
    .addOption(
      new Option("--role <role>", "of the token; by default builder").choices(ROLES).implies({ install: true }),
    )
    .addOption(
      new Option("--paths <glob>", "narrow the token to these paths").argParser(collect).implies({ install: true }),
    )
    .action(async (client: string | undefined, options: ConnectOptions) => {
      if (options.install || options.remove) return changeSettings(program, client, options);
      if (client === undefined) {
        const rows = Object.entries(RECIPES).map(([name, { title }]) => [title, `${ownCommand()} connect ${name}`]);
        return print(`For the steps that connect a client, run:\n${columns(rows, "  ")}`);
      }
      const [name, recipe] = named(RECIPES, client, `There are no steps for ${client}.`);
      await withServerState(settingsOf(program), ({ settings, store, location }) => {
        const { root } = location.project;
        const code = `the code from \`${ownCommand()} pair\``;
        print(describe(recipe, endpointsOf(settings, root, lastAddress(store), code), root));
      });
      if (name in DIALECTS)
        print(
          `\nOr, so that its own edits are guarded and can be undone too: ${ownCommand()} connect ${name} --install`,
        );
    });
}

/** "VS Code", "vs-code" and "vscode" are one client. */
function named<T>(clients: Readonly<Record<string, T>>, client: string, problem: string): [name: string, T] {
  const letters = (name: string): string => name.toLowerCase().replaceAll(/[^a-z]/g, "");
  const found = Object.entries(clients).find(([name]) => letters(name) === letters(client));
  if (found !== undefined) return found;
  throw new BatonError("NOT_FOUND", problem, `Name one of ${Object.keys(clients).join(", ")}.`);
}

async function changeSettings(program: Command, client = "", { remove, role, paths }: ConnectOptions): Promise<void> {
  const [{ SETUPS }, { ClientSettings }] = await Promise.all([
    import("../connect/setups.js"),
    import("../connect/install.js"),
  ]);
  const [name, setupFor] = named(
    SETUPS,
    client,
    `Baton cannot change the settings of ${client || "an unnamed client"}.`,
  );
  const title = RECIPES[name]?.title ?? name;
  await withBaton(program, async (baton) => {
    const { workspace } = baton.project.workingCopy;
    const settings = await ClientSettings.open(baton, name, setupFor);
    if (remove)
      return print(
        (await settings.remove()).join("\n") || `${title} has nothing of Baton's to remove for ${workspace.root}.`,
      );

    const done = await settings.install({ role, paths: paths?.map((glob) => workspace.normalizeGlob(glob)) });
    const steps = [
      `Keep Baton running: ${ownCommand()} ${quoted(baton.list.all()[0]?.root ?? "")}`,
      ...settings.setup.steps,
    ];
    const parts = [
      done.join("\n") || "Nothing needed to change.",
      `To use ${title} with ${workspace.root}:\n${steps.map((step, index) => `${index + 1}. ${step}`).join("\n")}`,
      ...(name in DIALECTS
        ? []
        : [
            `${title}'s own edits are not guarded: only what it does through Baton's tools keeps to claims and can be undone.`,
          ]),
      ...(npxPackage() === undefined
        ? []
        : ["These settings lead into npx's cache. If npm clears that, run this again."]),
    ];
    print(parts.join("\n\n"));
  });
}

function describe(recipe: Recipe, endpoints: Endpoints, root: string): string {
  const steps = recipe.steps(endpoints).map((step, index) => {
    const [sentence, ...toPaste] = step.split("\n");
    const block = toPaste.map((line) => `     ${line}\n`).join("");
    return `${index + 1}. ${sentence}\n${block && `\n${block}\n`}`;
  });
  return `To connect ${recipe.title} to ${root}:\n\n${steps.join("").trimEnd()}`;
}
