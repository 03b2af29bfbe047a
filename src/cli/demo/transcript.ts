import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { print } from "../terminal.js";

export interface RecordedCall {
  readonly agent: string;
  readonly protocol: string;
  readonly tool: string;
  readonly arguments: object;
  readonly text: string;
  readonly result: unknown;
  readonly isError: boolean;
}

interface DemoScene {
  readonly title: string;
  readonly calls: RecordedCall[];
  readonly exhibits: { readonly name: string; readonly text: string }[];
}

/** What happened in the demo, shown as it happens and saved at the end. */
export class Transcript {
  private readonly scenes: DemoScene[] = [];

  scene(title: string): void {
    this.scenes.push({ title, calls: [], exhibits: [] });
    print(`\n${title}`);
  }

  call(call: RecordedCall): void {
    this.scenes.at(-1)?.calls.push(call);
    print(`  ${call.agent.padEnd(10)} ${call.tool.padEnd(17)} ${call.text.split("\n", 1)[0]?.slice(0, 90)}`);
  }

  exhibit(name: string, text: string): void {
    this.scenes.at(-1)?.exhibits.push({ name, text });
  }

  /** Returns the path of the Markdown form. */
  async save(folder: string): Promise<string> {
    const stem = join(folder, "DEMO_TRANSCRIPT");
    const opening =
      "# Baton demo\n\nThe agents follow a script. The clients, the server, git and every reply are real.";
    await writeFile(`${stem}.json`, `${JSON.stringify({ scenes: this.scenes }, null, 2)}\n`);
    await writeFile(`${stem}.md`, `${[opening, ...this.scenes.flatMap(asMarkdown)].join("\n\n")}\n`);
    return `${stem}.md`;
  }
}

function asMarkdown({ title, calls, exhibits }: DemoScene): string[] {
  return [
    `## ${title}`,
    ...calls.flatMap((call) => [
      `### ${call.agent} calls \`${call.tool}\` (protocol ${call.protocol})`,
      fenced(JSON.stringify(call.arguments, null, 2), "json"),
      fenced(call.text, "text"),
    ]),
    ...exhibits.flatMap(({ name, text }) => [`### ${name}`, fenced(text, "text")]),
  ];
}

function fenced(text: string, language: string): string {
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
