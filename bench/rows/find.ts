import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { run, sourceTree } from "../downloads.js";
import { QUERY } from "../jobs.js";
import { type Contender, type Measured, race, timed } from "../race.js";
import { atLeast, atMost, type Outcome, type Row } from "../report.js";
import { ownChildrenCpuMs } from "../servers/program.js";
import { batonOverHttp, bridgedPeer } from "../servers/servers.js";

const linesIn = (text: string): number => text.split("\n").filter(Boolean).length;

/** A program that is run directly, and the lines that it prints. */
function floor(name: string, cwd: string, command: string, args: string[]): Contender & { lines: number } {
  const lines = linesIn(run(cwd, command, ...args));
  const job = async (): Promise<void> => {
    const { stdout } = await promisify(execFile)(command, args, { cwd, maxBuffer: Infinity });
    assert.equal(linesIn(stdout), lines);
  };
  return { name, lines, jobs: [job], program: { cpuMs: ownChildrenCpuMs } };
}

function nearFloor([baton, bare]: readonly [Measured, Measured], firstMs: number): Outcome {
  return {
    figures: [baton, bare, { name: "Baton, first call", medianMs: firstMs }],
    verdicts: [atMost(`Median, within 1.3× ${bare.name} + 10 ms`, baton.medianMs, 1.3 * bare.medianMs + 10, " ms")],
  };
}

export const search: Row = async (stage) => {
  const root = sourceTree();
  const options = ["--no-config", "--fixed-strings", "--ignore-case", "--line-number", "--hidden", "--glob=!.git"];
  const bare = floor("ripgrep", root, rgPath, [...options, QUERY, "."]);
  const baton = await batonOverHttp(stage, root);
  const client = await baton.client();
  const job = async (): Promise<void> => {
    const found = await client.call<{ totalMatches: number; matches: unknown[] }>("search_files", { query: QUERY });
    assert.deepEqual([found.totalMatches, found.matches.length], [bare.lines, 20]);
  };
  const firstMs = await timed(job);
  return nearFloor(await race([{ name: "Baton", program: baton.program, jobs: [job] }, bare]), firstMs);
};

export const gitStatus: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  for (const name of ["a.ts", "b.ts", "c.ts"]) add(name, "export {};\n");
  const bare = floor("git", root, "git", ["status", "--porcelain", "--untracked-files=all"]);
  const baton = await batonOverHttp(stage, root);
  const client = await baton.client();
  const job = async (): Promise<void> => {
    assert.equal((await client.call<{ files: unknown[] }>("git_status")).files.length, bare.lines);
  };
  const firstMs = await timed(job);
  return nearFloor(await race([{ name: "Baton", program: baton.program, jobs: [job] }, bare]), firstMs);
};

export const names: Row = async (stage) => {
  const root = sourceTree();
  const pattern = "**/*debounce*.js";
  const expected = linesIn(run(root, "git", "ls-files", `:(glob)${pattern}`));
  const [baton, peer] = await Promise.all([batonOverHttp(stage, root), bridgedPeer(stage, root)]);
  const [ours, theirs] = await Promise.all([baton.client(), peer.client()]);
  const askBaton = async (): Promise<void> => {
    const args = { query: pattern, mode: "names", caseSensitive: true, maxMatches: 500 };
    assert.equal((await ours.call<{ matches: unknown[] }>("search_files", args)).matches.length, expected);
  };
  const askPeer = async (): Promise<void> => {
    const { content } = await theirs.call<{ content: string }>("search_files", { path: root, pattern });
    assert.equal(linesIn(content), expected);
  };

  const firstMs = await timed(askBaton);
  const figures = await race([
    { name: "Baton", program: baton.program, jobs: [askBaton] },
    { name: "Bridged peer", program: peer.program, jobs: [askPeer] },
  ]);
  return {
    figures: [...figures, { name: "Baton, first call", medianMs: firstMs }],
    verdicts: [atLeast("Speed against the peer", figures[1].medianMs / figures[0].medianMs, 10)],
  };
};
