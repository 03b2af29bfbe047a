import assert from "node:assert/strict";
import type { StdioClient } from "../clients/stdio-client.js";
import { peerProgram, sourceTree } from "../downloads.js";
import { spread } from "../race.js";
import { atMost, type Row } from "../report.js";
import { batonOverStdio, peerOverStdio } from "../servers/servers.js";

const STARTS = 15;

interface Start {
  readonly replyMs: number;
  readonly readyMs: number;
  readonly peakMb: number;
}

async function timeStart(connect: () => Promise<StdioClient>, tool: string): Promise<Start> {
  const started = performance.now();
  const client = await connect();
  const replyMs = performance.now() - started;
  await client.request("tools/list");
  assert.match((await client.call<{ content: string }>(tool, { path: "lodash/package.json" })).content, /"lodash"/);
  const measured = { replyMs, readyMs: performance.now() - started, peakMb: client.program.peakMb() };
  await client.program.stop();
  return measured;
}

export const start: Row = async (stage) => {
  const [root, stateFolder] = [sourceTree(), stage.folder()];
  peerProgram("mcp-server-filesystem");
  const [ours, theirs]: [Start[], Start[]] = [[], []];
  for (let round = 0; round < STARTS; round++) {
    ours.push(await timeStart(() => batonOverStdio(stage, root, stateFolder), "read_file"));
    theirs.push(await timeStart(() => peerOverStdio(stage, root), "read_text_file"));
  }

  const moments = [
    ["replyMs", "first reply"],
    ["readyMs", "tools listed and a file read"],
  ] as const;
  const pairs = moments.map(([field, moment]) => {
    const figuresOf = (who: string, starts: readonly Start[]) => ({
      name: `${who}, ${moment}`,
      ...spread(starts.map((one) => one[field])),
      peakMb: Math.max(...starts.map(({ peakMb }) => peakMb)),
    });
    return { moment, baton: figuresOf("Baton", ours), peer: figuresOf("Peer", theirs) };
  });
  return {
    figures: pairs.flatMap(({ baton, peer }) => [baton, peer]),
    verdicts: pairs.map(({ moment, baton, peer }) =>
      atMost(`Time against the peer, ${moment}`, baton.medianMs / peer.medianMs, 1.5),
    ),
  };
};
