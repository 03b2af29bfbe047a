import { cp, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { builtFile } from "../../base/installation.js";
import { type Environment, essentialEnvironment } from "../../base/process/environment.js";
import { runProgram } from "../../base/process/run-program.js";
import { type Program, startProgram } from "../../base/process/start-program.js";

/** A real package that is always at hand, because Baton depends on it, and that needs no others to run. */
const PROJECT = dirname(createRequire(import.meta.url).resolve("picomatch/package.json"));

/** A temporary copy of a project, and a Baton process that serves it as it would for a user. */
export class DemoProject {
  private readonly root: string;
  private readonly environment: Environment;
  private readonly baton: string[];
  private server: Program | undefined;

  private constructor(private readonly folder: string) {
    this.root = join(folder, "project");
    this.environment = {
      ...essentialEnvironment(process.env),
      STATE_DIR: join(folder, "state"),
      WORKTREE_DIR: join(folder, "worktrees"),
      PORT: "0",
      PROJECT_CHECK: `"${process.execPath}" --test`,
      // Not every system has a sandbox, and this check runs only the demo's own code.
      RUN_SANDBOX: "off",
    };
    // An empty file of settings keeps the user's own out of the demo.
    this.baton = [builtFile("main.js"), "--root", this.root, "--env-file", join(folder, "empty.env")];
  }

  static async create(): Promise<DemoProject> {
    const project = new DemoProject(await realpath(await mkdtemp(join(tmpdir(), "baton-demo-"))));
    await writeFile(join(project.folder, "empty.env"), "");
    await cp(PROJECT, project.root, { recursive: true });
    return project;
  }

  /** Starts the server, after stopping the one before, and returns its address. */
  async restart(): Promise<URL> {
    await this.server?.stop();
    const { child, exited } = (this.server = startProgram(process.execPath, this.baton, {
      environment: this.environment,
    }));
    child.stderr.pipe(process.stderr, { end: false });
    return new Promise((resolve, reject) => {
      let banner = "";
      child.stdout.on("data", (chunk: Buffer) => {
        const address = /http:\/\/\S+\/mcp/.exec((banner += chunk.toString()))?.[0];
        if (address !== undefined) resolve(new URL(address));
      });
      exited.then(() => reject(failed("The server did not start.")), reject);
    });
  }

  async token(name: string, role: string): Promise<string> {
    return (await this.node([...this.baton, "token", "create", name, "--role", role])).trim();
  }

  /** Has scripted builders do all that is ready, and returns what `baton build` printed. */
  build(): Promise<string> {
    const command = `"${process.execPath}" "${builtFile("cli/demo/builder.js")}"`;
    return this.node([...this.baton, "build", "--once", "--command", command]);
  }

  /** Runs Node in the project, and returns what it printed. */
  async node(args: readonly string[]): Promise<string> {
    const done = await runProgram(process.execPath, args, { environment: this.environment, cwd: this.root });
    if (done.exitCode !== 0) throw failed(`A step of the demo failed:\n${done.stdout.toString()}${done.stderr}`);
    return done.stdout.toString();
  }

  read(path: string): Promise<string> {
    return readFile(join(this.root, path), "utf8");
  }

  async remove(): Promise<void> {
    await this.server?.stop();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function failed(message: string): BatonError {
  return new BatonError("INTERNAL", message, "Run `baton doctor`.");
}
