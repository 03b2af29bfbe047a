import assert from "node:assert/strict";
import type { HttpClient } from "../clients/http-client.js";
import { sourceTree } from "../downloads.js";
import { type Job, race, repeat, spread } from "../race.js";
import { atLeast, atMost, type Row } from "../report.js";
import { batonOverHttp, bridgedPeer } from "../servers/servers.js";

const IDLE_SESSIONS = 50_000;

function opening(client: HttpClient): Job {
  return async () => {
    const before = client.session;
    await client.connect();
    assert.ok(client.session !== undefined && client.session !== before);
  };
}

export const sessions: Row = async (stage) => {
  const root = sourceTree();
  const [baton, peer] = await Promise.all([batonOverHttp(stage, root), bridgedPeer(stage, root)]);
  const figures = await race([
    { name: "Baton", program: baton.program, jobs: (await baton.clients(16)).map(opening) },
    { name: "Bridged peer", program: peer.program, jobs: (await peer.clients(16)).map(opening) },
  ]);
  return { figures, verdicts: [atLeast("Rate against the bridged peer", figures[0].rate / figures[1].rate, 1)] };
};

export const idleSessions: Row = async (stage) => {
  const baton = await batonOverHttp(stage, sourceTree());
  const oldest = await baton.client();
  let opened = 0;
  const times = await repeat((await baton.clients(16)).map(opening), () => ++opened < IDLE_SESSIONS);
  await oldest.request("ping");
  return {
    figures: [{ name: "Baton, opening them", ...spread(times), peakMb: baton.program.peakMb() }],
    verdicts: [atMost("Memory with 50,000 sessions", baton.program.memoryMb(), 150, " MB")],
  };
};
