import { readdir, realpath } from "node:fs/promises";
import { delimiter, dirname, join, posix } from "node:path";
import type { FullDocumentDiagnosticReport } from "vscode-languageserver-protocol";
import { exists } from "../../../base/host-files.js";
import type { Environment } from "../../../base/process/environment.js";
import { findToolchains } from "../../sandbox/toolchains.js";
import type { CodeSettings } from "../parts.js";
import { PUBLISHED_PROBLEMS } from "../servers/capabilities.js";
import type { LspConnection } from "../servers/connection.js";
import type { SourceFile } from "../sources/source.js";
import { importedNames } from "./python-imports.js";
import type { Dialect, ServerLanguage } from "./language.js";
import { findModules, foldersOf } from "./node-package.js";

const SERVER = "pyright/langserver.index.js";
const PROJECT_FILE = /(^|\/)(pyrightconfig\.json|pyproject\.toml)$/;
const OVERLOAD = /@(?:\w+\.)?overload\b.*\s+(?:@.*\s+){0,5}(?:async +)?def +(\p{ID_Continue}+)/gu;
const KEYWORD =
  /^(False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)$/;
const OWN_ENVIRONMENTS = [".venv", "venv"];

export function python({ config, trustWorkspace, hostEnvironment: environment }: CodeSettings): ServerLanguage {
  const { home, interpreter } = config.languageServers.python;
  return {
    name: "python",
    extensions: { ".py": "python", ".pyi": "python" },
    install: "baton setup python",
    isBuildFile: (path) => PROJECT_FILE.test(path),
    isReserved: (name) => KEYWORD.test(name) || /[$#]/.test(name),
    importsFrom,
    async find() {
      const modules = await findModules([SERVER], { home, program: "pyright-langserver", environment });
      if (modules === undefined) return undefined;
      return {
        location: join(modules, SERVER),
        async launch({ root, files }) {
          // Pyright runs the interpreter to find its packages, and one in the workspace is the project's code.
          const own = interpreter === undefined ? await ownEnvironment(root) : undefined;
          return {
            command: process.execPath,
            args: [join(modules, SERVER), "--stdio"],
            readable: [modules, ...(interpreter === undefined ? [] : await installationsOf(interpreter, environment))],
            settings: {
              python: {
                pythonPath: trustWorkspace ? (interpreter ?? own?.interpreter) : interpreter,
                // extraPaths works without the interpreter, which may be a link to a place that the sandbox lacks.
                analysis: { autoSearchPaths: true, extraPaths: own?.packages },
              },
            },
            // Pyright tags unused code only with the first, and serves pull diagnostics only with the second.
            capabilities: { ...PUBLISHED_PROBLEMS, diagnostic: { dynamicRegistration: true } },
            attach: (connection) => dialect(connection, foldersOf(root, files, PROJECT_FILE)),
          };
        },
      };
    },
  };
}

function importsFrom(file: SourceFile, path: string, name: string): boolean {
  const module = posix.basename(path.replace(/(\/__init__)?\.pyi?$/, ""));
  const qualified = `${module}.${name}`;
  const isThatName = (dotted: string): boolean => `.${dotted}.`.includes(`.${qualified}.`);
  return [...importedNames(file.path, file.text), ...(file.text.match(/[\p{ID_Continue}.]+/gu) ?? [])].some(isThatName);
}

function dialect(connection: LspConnection, projects: string[]): Dialect {
  return {
    loadsOnOpen: true,
    // It leaves out the files that its `include` does not name.
    renamesPartly: true,
    projects: async () => projects,
    organizeImports: (uri) => ({ command: "pyright.organizeimports", args: [uri] }),
    overloadsIn: (text, name) =>
      [...text.matchAll(OVERLOAD)]
        .filter((match) => match[1] === name)
        .map((match) => match.index + match[0].length - name.length),
    async diagnose(uri, signal) {
      const params = { textDocument: { uri } };
      return (await connection.request<FullDocumentDiagnosticReport>("textDocument/diagnostic", params, signal)).items;
    },
  };
}

async function ownEnvironment(root: string): Promise<{ interpreter: string; packages: string[] } | undefined> {
  for (const folder of OWN_ENVIRONMENTS.map((name) => join(root, name))) {
    if (!(await exists(join(folder, "pyvenv.cfg")))) continue;
    if (process.platform === "win32") {
      return { interpreter: join(folder, "Scripts/python.exe"), packages: [join(folder, "Lib/site-packages")] };
    }
    const versions = await readdir(join(folder, "lib")).catch(() => []);
    const packages = versions.map((version) => join(folder, "lib", version, "site-packages"));
    return { interpreter: join(folder, "bin/python"), packages };
  }
  return undefined;
}

/** Only folders that are an installation: above `~/bin/python` lies the home folder. */
async function installationsOf(interpreter: string, { HOME }: Environment): Promise<string[]> {
  const programs = [interpreter, await realpath(interpreter).catch(() => interpreter)];
  return [
    interpreter,
    ...(await findToolchains({ PATH: programs.map((program) => dirname(program)).join(delimiter), HOME })),
  ];
}
