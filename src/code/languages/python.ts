import { dirname, join } from "node:path";
import type { CodeSettings } from "../settings.js";
import type { Language } from "./language.js";
import { exists, findModules, foldersOf } from "./node-package.js";

const SERVER = "pyright/langserver.index.js";
const PROJECT_FILE = /(^|\/)(pyrightconfig\.json|pyproject\.toml)$/;
const OWN_INTERPRETERS = [".venv", "venv"].flatMap((name) => [`${name}/bin/python`, `${name}/Scripts/python.exe`]);

export function python({ config, trustWorkspace, hostEnvironment: environment }: CodeSettings): Language {
  const { home, interpreter } = config.languageServers.python;
  return {
    name: "python",
    extensions: { ".py": "python", ".pyi": "python" },
    install: "npm install --global pyright",
    isBuildFile: (path) => PROJECT_FILE.test(path),
    async find() {
      const modules = await findModules([SERVER], { home, program: "pyright-langserver", environment });
      if (modules === undefined) return undefined;
      return {
        location: join(modules, SERVER),
        async launch({ root, files }) {
          // Pyright runs the interpreter to find its packages, and one in the workspace is the project's code.
          const own = interpreter === undefined ? await ownInterpreter(root) : undefined;
          const isPassedOver = own !== undefined && !trustWorkspace;
          return {
            command: process.execPath,
            args: [join(modules, SERVER), "--stdio"],
            readable: [modules, ...(interpreter === undefined ? [] : [dirname(dirname(interpreter))])],
            settings: {
              python: { pythonPath: isPassedOver ? undefined : (interpreter ?? own), analysis: { autoSearchPaths: true } },
            },
            notes: isPassedOver
              ? ["The project's virtual environment is not used without TRUST_WORKSPACE, so its packages are unknown."]
              : [],
            attach: () => ({
              loadsOnOpen: true,
              organizeImportsCommand: "pyright.organizeimports",
              projects: async () => foldersOf(root, files, PROJECT_FILE),
            }),
          };
        },
      };
    },
  };
}

async function ownInterpreter(root: string): Promise<string | undefined> {
  for (const name of OWN_INTERPRETERS) {
    if (await exists(join(root, name))) return join(root, name);
  }
  return undefined;
}
