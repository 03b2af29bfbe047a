import type { Command } from "commander";
import { invalid } from "../../base/errors.js";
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
        const text = words.join(" ").trim();
        if (text === "") throw invalid("The answer is empty.", "Give it after the question's id.");
        await pipeline.invoke("update_plan", { answers: [{ id, text }] }, AS_OWNER);
        print(`Answered ${id}. Whoever asked hears it with the next reply, or at once if it is waiting.`);
      }),
    );
}
