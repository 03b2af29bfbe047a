import { startProgram } from "../../base/process/start-program.js";
import { programEnvironment } from "./environment.js";
import type { ConfinedProgram, Confinement, Sandbox, SandboxParts } from "./sandbox.js";

/** Used where the operator has switched the sandbox off. It filters the environment variables and confines nothing. */
export class Unconfined implements Sandbox {
  readonly confines = false;
  private readonly running = new Set<ConfinedProgram>();

  constructor(private readonly parts: SandboxParts) {}

  async obstacle(): Promise<undefined> {
    return undefined;
  }

  async start(command: string, args: readonly string[], confinement: Confinement = {}): Promise<ConfinedProgram> {
    const started = startProgram(command, args, {
      cwd: confinement.cwd?.real ?? this.parts.workspace.root,
      environment: { ...programEnvironment(this.parts.settings), ...confinement.environment },
      signal: confinement.signal,
    });
    const program = { ...started, overran: () => false };
    const forget = (): boolean => this.running.delete(program);
    this.running.add(program);
    program.exited.then(forget, forget);
    program.child.once("exit", () => void program.stop());
    return program;
  }

  async close(): Promise<void> {
    await Promise.all([...this.running].map((program) => program.stop()));
  }
}
