import type { Command } from "commander";
import { AS_OWNER, withBaton } from "../open.js";
import { print } from "../terminal.js";

export function addAnswer(program: Command): void {
  const command = program
    .command("answer")
    .description("answer an agent's question")
    .argument("<id>", "the question, such as Q1, as `baton status` lists it")
    .argument("<text...>", "the answer")
    .action((id: string, words: string[]) =>
      withBaton(command, async ({ pipeline }) => {
        await pipeline.invoke("update_plan", { answers: [{ id, text: words.join(" ") }] }, AS_OWNER);
        print(`Answered ${id}. Whoever asked hears it with the next reply, or at once if it is waiting.`);
      }),
    );
}
