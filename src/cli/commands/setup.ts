import { Argument, type Command } from "commander";
import { settingsOf } from "../open.js";
import { type SetupLanguage, LANGUAGES } from "../setup/installed.js";
import { setupFolderOf } from "../state/location.js";
import { stopSignal } from "../stop-signal.js";
import { print } from "../terminal.js";

export function addSetup(program: Command): void {
  const command = program
    .command("setup")
    .description("install a language's server and test tools for the toolsets code and run")
    .addArgument(new Argument("<language>", "typescript also serves JavaScript").choices(LANGUAGES))
    .option("--no-conda", "get the Java tools from their makers, even where there is a conda")
    .action(async (language: SetupLanguage, { conda }: { conda: boolean }) => {
      const [{ install }, { TOOLCHAINS }, { nextSteps }, { withTrustedPath }] = await Promise.all([
        import("../setup/install.js"),
        import("../setup/toolchains.js"),
        import("../setup/next-steps.js"),
        import("../doctor/programs.js"),
      ]);
      const settings = await withTrustedPath(settingsOf(command));
      const { folder, isNew } = await install({
        setupFolder: setupFolderOf(settings),
        language,
        toolchain: TOOLCHAINS[language],
        mayUseConda: conda,
        environment: settings.hostEnvironment,
        signal: stopSignal(),
      });
      print(`${isNew ? "Installed" : "Already installed"} in ${folder}.\n`);
      print(await nextSteps(language, settings, process.cwd()));
    });
}
