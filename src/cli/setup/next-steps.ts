import { existsSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../base/process/find-program.js";
import { IS_WINDOWS } from "../../base/process/windows.js";
import type { Settings } from "../settings/settings.js";
import { ownCommand, quoted } from "../terminal.js";
import type { SetupLanguage } from "./installed.js";

const BUILD_FILES: Readonly<Record<SetupLanguage, readonly string[]>> = {
  java: ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  typescript: ["package.json", "tsconfig.json"],
  python: ["pyproject.toml", "setup.py", "requirements.txt"],
};

/** The command that starts Baton with a language's tools, and what to know before running it. */
export async function nextSteps(language: SetupLanguage, settings: Settings, here: string): Promise<string> {
  const isConfined = settings.runSandbox === "on";
  const canRun = process.platform === "linux" || !isConfined;
  const isJava = language === "java";
  const variables = [["TOOLSETS", canRun ? "+run,code" : "+code"], ...(isJava ? [["TRUST_WORKSPACE", "true"]] : [])]
    .map(([name, value]) => (IS_WINDOWS ? `$env:${name} = "${value}";` : `${name}=${value}`))
    .join(" ");
  const isNamed = settings.provenance.WORKSPACE_ROOT?.origin !== "default";
  const isHere = BUILD_FILES[language].some((name) => existsSync(join(here, name)));
  const folder = isNamed ? settings.root : isHere ? here : "FOLDER";
  const lacksSandbox = canRun && isConfined && (await findProgram("bwrap", settings.hostEnvironment)) === undefined;
  return [
    "Start Baton with these tools, or restart it:",
    "",
    `  ${variables} ${ownCommand()} ${quoted(folder)}`,
    "",
    isJava && "TRUST_WORKSPACE lets the language server run the project's build, which agents can edit.",
    isJava && canRun && isConfined && "Builds run offline, and can read your Maven repository for what they need.",
    !canRun && "Tests and commands need the sandbox, which needs Linux or WSL 2. See docs/run.md.",
    lacksSandbox && "Tests and commands need the sandbox: install your system's package bubblewrap first.",
    "To check that the project's build will work:",
    "",
    `  ${variables} ${ownCommand()} doctor --root ${quoted(folder)}`,
  ]
    .filter((line) => line !== false)
    .join("\n");
}
