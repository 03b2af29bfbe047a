import { createInterface } from "node:readline";
import type { Program } from "../servers/program.js";
import { Client, type Message } from "./client.js";

export class StdioClient extends Client {
  private readonly waiting = new Map<unknown, (answer: Message) => void>();

  constructor(readonly program: Program) {
    super();
    createInterface(program.child.stdout).on("line", (line) => {
      const answer = JSON.parse(line) as Message;
      this.waiting.get(answer.id)?.(answer);
      this.waiting.delete(answer.id);
    });
    void program.ended.then((message) => this.waiting.forEach((answer) => answer({ error: { message } })));
  }

  protected async send(message: { id?: number }): Promise<Message | undefined> {
    this.program.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    return message.id === undefined ? undefined : new Promise((resolve) => this.waiting.set(message.id, resolve));
  }
}
