import type { Command } from "commander";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("watch a planner hand a project to two builders, in a temporary folder")
    .action(async () => {
      const { runDemo } = await import("../demo/demo.js");
      await runDemo(process.cwd());
    });
}
